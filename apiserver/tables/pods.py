"""The columns of pods."""

from kubesim.apiserver.tables.columns import AGE, NAME, NONE, Column, Columns, age, column, field
from kubesim.kube.objects import Object, condition_of, dig, is_finished, is_terminating
from kubesim.kube.pod_resources import is_sidecar

_ENDINGS = {"Succeeded": "The pod has completed successfully.", "Failed": "The pod failed."}


class PodColumns(Columns):
    def row(self, obj: Object, now: float) -> Object:
        row = super().row(obj, now)
        if message := _ENDINGS.get(phase := obj["status"].get("phase")):
            row["conditions"] = [{"type": "Completed", "status": "True", "reason": phase, "message": message}]
        return row


def _holds(pod: Object, condition: str) -> bool:
    return bool(dig(condition_of(pod, condition), "status") == "True")


def _sidecars(pod: Object) -> set[str]:
    return {each["name"] for each in pod["spec"].get("initContainers", ()) if is_sidecar(each)}


def _start_up(pod: Object) -> tuple[list[Object], Object | None]:
    """The statuses of the init containers that are out of the way, and of the one that the pod waits for."""
    passed: list[Object] = []
    for status in pod["status"].get("initContainerStatuses", ()):
        serving = status.get("started") and status["name"] in _sidecars(pod)
        if not serving and dig(status, "state", "terminated", "exitCode") != 0:
            return passed, status
        passed.append(status)
    return passed, None


def _main_statuses(pod: Object) -> list[Object] | None:
    """None while the pod is initializing."""
    initializing = _start_up(pod)[1] and not _holds(pod, "Initialized")
    return None if initializing else pod["status"].get("containerStatuses", [])


def _is_serving(status: Object) -> bool:
    return bool(status.get("ready")) and "running" in status["state"]


def _ready(pod: Object) -> str:
    sidecars = [each for each in _start_up(pod)[0] if each.get("ready") and "terminated" not in each["state"]]
    ready = len(sidecars) + sum(map(_is_serving, _main_statuses(pod) or ()))
    return f"{ready}/{len(pod['spec']['containers'] or ()) + len(_sidecars(pod))}"


def _trouble(status: Object) -> str:
    if ended := status["state"].get("terminated"):
        how = f"Signal:{ended['signal']}" if "signal" in ended else f"ExitCode:{ended['exitCode']}"
        return str(ended.get("reason", how))
    return dig(status, "state", "waiting", "reason") or ""


def _status(pod: Object) -> str:
    status = pod["status"]
    if is_terminating(pod) and status.get("reason") == "NodeLost":
        return "Unknown"
    if is_terminating(pod) and not is_finished(pod):
        return "Terminating"
    reason: str = status.get("reason") or status.get("phase", "")
    if dig(condition_of(pod, "PodScheduled"), "reason") == "SchedulingGated":
        reason = "SchedulingGated"
    passed, awaited = _start_up(pod)
    if awaited:
        progress = f"{len(passed)}/{len(pod['spec'].get('initContainers', ()))}"
        reason = f"Init:{progress if _trouble(awaited) in ('', 'PodInitializing') else _trouble(awaited)}"
    containers = _main_statuses(pod) or []
    reason = next(filter(None, map(_trouble, containers)), reason)
    if reason == "Completed" and any(map(_is_serving, containers)):
        return "Running" if _holds(pod, "Ready") else "NotReady"
    return reason


def _restarts(pod: Object, now: float) -> str:
    passed, awaited = _start_up(pod)
    seen = [*passed, awaited] if awaited else passed
    if (containers := _main_statuses(pod)) is not None:
        seen = [*(each for each in seen if each["name"] in _sidecars(pod)), *containers]
    restarts = sum(each.get("restartCount", 0) for each in seen)
    latest = max((dig(each, "lastState", "terminated", "finishedAt") or "" for each in seen), default="")
    return f"{restarts} ({age(latest, now)} ago)" if restarts and latest else str(restarts)


def _gates(pod: Object) -> str:
    gates = pod["spec"].get("readinessGates")
    return f"{sum(_holds(pod, gate['conditionType']) for gate in gates)}/{len(gates)}" if gates else NONE


COLUMNS = [
    NAME,
    column("Ready", _ready),
    column("Status", _status),
    Column("Restarts", _restarts),
    AGE,
    field("IP", "status.podIP", NONE, wide=True),
    field("Node", "spec.nodeName", NONE, wide=True),
    field("Nominated Node", "status.nominatedNodeName", NONE, wide=True),
    column("Readiness Gates", _gates, wide=True),
]
