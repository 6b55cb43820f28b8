"""A pod's conditions, from its containers' statuses."""

from collections.abc import Iterator

from kubesim.controllers.conditions import status_of
from kubesim.kube.objects import Object, condition_of
from kubesim.kube.pod_resources import is_sidecar

NODE_NOT_READY = "NodeNotReady"
_UNREADY = "ContainersNotReady"
_GATED = "ReadinessGatesNotReady"
_ENDINGS = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}


def conditions_for(pod: Object, status: Object, now: str) -> list[Object]:
    """`status` is the one that the pod is about to get."""
    conditions = {each["type"]: each for each in pod["status"].get("conditions", ())}
    ending = _ENDINGS.get(status["phase"])
    containers = _false(ending) if ending else _containers_ready(pod, status)
    ready = _gates_ready(pod) if containers["status"] == "True" else containers
    reported: dict[str, Object] = {
        "PodReadyToStartContainers": {"status": "False" if ending else "True"},
        "Initialized": {"status": "True", **({"reason": ending} if status["phase"] == "Succeeded" else {})},
        "Ready": ready,
        "ContainersReady": containers,
        "PodScheduled": {"status": "True"},
    }
    result = []
    generation = {"observedGeneration": status["observedGeneration"]} if "observedGeneration" in status else {}
    for kind, fields in reported.items():
        old = conditions.pop(kind, None)
        if old and kind == "Ready" and not ending and _was_set_by_user(pod, old):
            result.append(old)
        else:
            since = old.get("lastTransitionTime") if old and old["status"] == fields["status"] else now
            result.append({"type": kind, **generation, **fields, "lastProbeTime": None, "lastTransitionTime": since})
    return [*conditions.values(), *result]


def _was_set_by_user(pod: Object, ready: Object) -> bool:
    """True for a Ready condition that the kubelet would not have given the containers' last statuses."""
    containers_were_ready: bool = _containers_ready(pod, pod["status"])["status"] == "True"
    if ready["status"] == "True":
        gates = pod["spec"].get("readinessGates", ())
        return not containers_were_ready or not all(condition_of(pod, each["conditionType"]) for each in gates)
    reason = ready.get("reason")
    if reason == _UNREADY:
        return containers_were_ready
    return reason != NODE_NOT_READY and not (reason == _GATED and "readinessGates" in pod["spec"])


def _false(reason: str, message: str = "") -> Object:
    return {"status": "False", "reason": reason, **({"message": message} if message else {})}


def _containers_ready(pod: Object, status: Object) -> Object:
    spec = pod["spec"]
    statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    ready = {each["name"] for each in statuses if each["ready"]}
    lasting = (*filter(is_sidecar, spec.get("initContainers", ())), *spec["containers"])
    if unready := [each["name"] for each in lasting if each["name"] not in ready]:
        return _false(_UNREADY, f"containers with unready status: [{' '.join(unready)}]")
    return {"status": "True"}


def _gates_ready(pod: Object) -> Object:
    closed = ", ".join(_closed_gates(pod)) if "readinessGates" in pod["spec"] else ""
    return _false(_GATED, closed) if closed else {"status": "True"}


def _closed_gates(pod: Object) -> Iterator[str]:
    for gate in pod["spec"]["readinessGates"]:
        kind = gate["conditionType"]
        if (value := status_of(pod, kind)) is None:
            yield f'corresponding condition of pod readiness gate "{kind}" does not exist.'
        elif value != "True":
            yield f'the status of pod readiness gate "{kind}" is not "True", but {value}'
