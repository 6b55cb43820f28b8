"""The life of one container, as steps from one status to the next.

    running -> ready -> terminated -> (back-off) -> running ...

All that a step needs is in the status, so a restart of the controllers loses nothing.
"""

from dataclasses import dataclass, field
from hashlib import sha256

from kubesim.controllers.controller import LookAgain
from kubesim.controllers.kubelet.lifetime import Lifetime
from kubesim.kube.clock import parse_timestamp, timestamp
from kubesim.kube.objects import Object, dig

RUNTIME = "kubesim://"
CRASH_LOOP = "CrashLoopBackOff"
KILLED = 137
FIRST_BACK_OFF_SECONDS = 10
LONGEST_BACK_OFF_SECONDS = 300
STABLE_SECONDS = 600  # A run this long clears the back-off.


@dataclass(slots=True)
class Turn:
    """One look at one pod."""

    pod: Object
    lifetime: Lifetime
    now: float
    # Timestamps hold whole seconds. This is what they dropped from the pod's latest step, where that is known.
    stepped_at: float | None
    reminders: list[LookAgain] = field(default_factory=list)

    def has_passed(self, seconds: float, since: str | None, *, finishing: bool) -> bool:
        """If not, the pod is looked at again when they have."""
        start = parse_timestamp(since) if since else 0
        if self.stepped_at is not None and int(self.stepped_at) == start:
            start = self.stepped_at
        if start + seconds > self.now:
            self.reminders.append(LookAgain(start + seconds, finishing))
        return start + seconds <= self.now


def is_simulated(status: Object) -> bool:
    """False for one that an import or a user reported."""
    return bool(status.get("containerID", "").startswith(RUNTIME))


def started(turn: Turn, container: Object, *, ready: bool, restarts: int = 0) -> Object:
    name, image = container["name"], container.get("image", "")
    identity = sha256(f"{turn.pod['metadata']['uid']}/{name}/{restarts}".encode()).hexdigest()
    return {
        "name": name,
        "state": {"running": {"startedAt": timestamp(turn.now)}},
        "lastState": {},
        "ready": ready,
        "restartCount": restarts,
        "image": image,
        "imageID": RUNTIME + image,
        "containerID": RUNTIME + identity,
        "started": ready,
        **allocation(container),
    }


def allocation(container: Object) -> Object:
    resources = container["resources"]
    amounts = {side: resources[side] for side in ("limits", "requests") if side in resources}
    if "requests" in amounts:
        return {"allocatedResources": amounts["requests"], "resources": amounts}
    return {"resources": amounts}


def ended(turn: Turn, status: Object, exit_code: int) -> Object:
    now = timestamp(turn.now)
    state = {
        "exitCode": exit_code,
        "reason": "Error" if exit_code else "Completed",
        "startedAt": dig(status, "state", "running", "startedAt") or now,
        "finishedAt": now,
        "containerID": status.get("containerID", ""),
    }
    return {**status, "state": {"terminated": state}, "ready": False, "started": False}


def stopped(turn: Turn, status: Object, exit_code: int) -> Object:
    """Ends it if it has not ended already."""
    if "running" in status["state"]:
        return ended(turn, status, exit_code)
    return {**status, "state": status["lastState"], "lastState": {}} if _is_backing_off(status) else status


def restarted(turn: Turn, container: Object, status: Object) -> Object:
    """Keeps the resources it had: only a resize changes those."""
    last = stopped(turn, status, 0)["state"]
    fresh = started(turn, container, ready=not turn.lifetime.start_delay, restarts=status["restartCount"] + 1)
    kept: Object = {key: status[key] for key in ("allocatedResources", "resources") if key in status}
    return {**fresh, **kept, "lastState": last if "terminated" in last else {}}


def has_new_image(pod: Object, container: Object, status: Object) -> bool:
    asked, running = container.get("image", ""), status["image"]
    if is_simulated(status):
        return bool(asked != running)
    if pod["metadata"].get("generation", 0) <= pod["status"].get("observedGeneration", 0):
        return False
    # A real runtime reports the name in full, or only a digest.
    comparable = "@" not in asked and not running.startswith("sha256:")
    return comparable and not f"/{running}".endswith((f"/{asked}", f"/{asked}:latest"))


def advanced(turn: Turn, container: Object, status: Object, lifetime: Lifetime) -> Object:
    """The status after its next step, if that is due."""
    if _is_backing_off(status) and is_simulated(status):
        since = dig(status, "lastState", "terminated", "finishedAt")
        if not turn.has_passed(_back_off(status), since, finishing=False):
            return status
        return restarted(turn, container, status)
    if "running" not in status["state"]:
        return status
    since, restarts = status["state"]["running"].get("startedAt"), status["restartCount"]
    # Settling follows a failing container as far as its first back-off, and no further.
    finishing = lifetime.end_is_awaited and restarts < 2
    if lifetime.run_for is not None and turn.has_passed(lifetime.run_for, since, finishing=finishing):
        status = ended(turn, status, lifetime.exit_code)
        policy = turn.pod["spec"].get("restartPolicy", "Always")
        if policy == "Never" or (policy == "OnFailure" and not lifetime.exit_code):
            return status
        if lifetime.run_for >= STABLE_SECONDS or not restarts:
            return restarted(turn, container, status)
        return _backing_off(turn, status)
    # One that has started and is not ready was marked so by a user.
    waits = not status["ready"] and is_simulated(status) and not status.get("started")
    if waits and turn.has_passed(lifetime.start_delay, since, finishing=lifetime.start_is_awaited and not restarts):
        return {**status, "ready": True, "started": True}
    return status


def _is_backing_off(status: Object) -> bool:
    return dig(status, "state", "waiting", "reason") == CRASH_LOOP and "terminated" in status.get("lastState", ())


def _back_off(status: Object) -> int:
    doublings: int = min(max(status["restartCount"] - 1, 0), 10)
    return min(FIRST_BACK_OFF_SECONDS << doublings, LONGEST_BACK_OFF_SECONDS)


def _backing_off(turn: Turn, status: Object) -> Object:
    metadata, (minutes, seconds) = turn.pod["metadata"], divmod(_back_off(status), 60)
    wait = f"{minutes}m{seconds}s" if minutes else f"{seconds}s"
    subject = f"container={status['name']} pod={metadata['name']}_{metadata['namespace']}({metadata['uid']})"
    waiting = {"reason": CRASH_LOOP, "message": f"back-off {wait} restarting failed {subject}"}
    identity = status["containerID"] if is_simulated(status) else RUNTIME + metadata["uid"]
    return {**status, "state": {"waiting": waiting}, "lastState": status["state"], "containerID": identity}
