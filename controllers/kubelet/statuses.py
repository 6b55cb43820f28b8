"""The status that a pod on a working node should have next."""

from collections.abc import Iterator

from kubesim.controllers.kubelet import containers, resizing
from kubesim.controllers.kubelet.containers import Turn
from kubesim.controllers.kubelet.lifetime import ENDLESS
from kubesim.kube.clock import timestamp
from kubesim.kube.objects import Object, dig
from kubesim.kube.pod_resources import is_sidecar

DEADLINE_EXCEEDED = "DeadlineExceeded"
DEADLINE_MESSAGE = "Pod was active on the node longer than the specified deadline"
_REPORTED_IN = {
    "containers": "containerStatuses",
    "initContainers": "initContainerStatuses",
    "ephemeralContainers": "ephemeralContainerStatuses",
}


def starting(turn: Turn) -> Object:
    """Init containers take no time."""
    spec, ready = turn.pod["spec"], not turn.lifetime.start_delay
    status = {
        "phase": "Running",
        "startTime": turn.pod["status"].get("startTime") or timestamp(turn.now),
        "containerStatuses": [containers.started(turn, each, ready=ready) for each in spec["containers"]],
    }
    if "initContainers" in spec:
        status["initContainerStatuses"] = [_initialised(turn, each) for each in spec["initContainers"]]
    return status


def running(turn: Turn, *, may_resize: bool) -> Object:
    spec, old = turn.pod["spec"], turn.pod["status"]
    status: Object = {"phase": "Running"}
    for listing, reporting in _REPORTED_IN.items():
        if listing in spec:
            status[reporting] = list(_stepped(turn, listing, old.get(reporting, []), may_resize))
    exits = [dig(each, "state", "terminated", "exitCode") for each in status["containerStatuses"]]
    policy, deadline = spec.get("restartPolicy", "Always"), spec.get("activeDeadlineSeconds")
    if None not in exits and (policy == "Never" or (policy == "OnFailure" and not any(exits))):
        return _finished(turn, status, "Failed" if any(exits) else "Succeeded", 0)
    if deadline and "startTime" in old and turn.has_passed(deadline, old["startTime"], finishing=False):
        return {**killed(turn, status), "reason": DEADLINE_EXCEEDED, "message": DEADLINE_MESSAGE}
    return status


def killed(turn: Turn, status: Object) -> Object:
    return _finished(turn, status, "Failed", containers.KILLED)


def _initialised(turn: Turn, container: Object) -> Object:
    status = containers.started(turn, container, ready=True)
    return status if is_sidecar(container) else {**containers.ended(turn, status, 0), "ready": True}


def _stepped(turn: Turn, listing: str, statuses: list[Object], may_resize: bool) -> Iterator[Object]:
    specs = {each["name"]: each for each in turn.pod["spec"][listing]}
    for status in statuses:
        if (container := specs.pop(status["name"], None)) is None or listing == "ephemeralContainers":
            yield status
        elif "terminated" not in status["state"] and containers.has_new_image(turn.pod, container, status):
            yield containers.restarted(turn, container, status)
        else:
            current = resizing.resized(turn, container, status) if may_resize else status
            yield containers.advanced(turn, container, current, turn.lifetime if listing == "containers" else ENDLESS)
    for container in specs.values():
        if listing == "initContainers":
            yield _initialised(turn, container)
        else:
            yield containers.started(turn, container, ready=listing == "containers")


def _finished(turn: Turn, status: Object, phase: str, exit_code: int) -> Object:
    """Whatever still runs, such as a sidecar, is stopped."""
    lists = {key: value for key, value in status.items() if key in _REPORTED_IN.values()}
    stopped = {key: [containers.stopped(turn, each, exit_code) for each in value] for key, value in lists.items()}
    return {**stopped, "phase": phase}
