"""What workloads read from a pod."""

from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import Object, condition_of, is_finished, is_terminating


def is_active(pod: Object) -> bool:
    return not is_finished(pod) and not is_terminating(pod)


def ready_since(pod: Object) -> float | None:
    """None if it is not ready."""
    condition = condition_of(pod, "Ready")
    if not condition or condition["status"] != "True":
        return None
    return parse_timestamp(since) if (since := condition.get("lastTransitionTime")) else 0.0


def created_at(obj: Object) -> float:
    return parse_timestamp(moment) if (moment := obj["metadata"].get("creationTimestamp")) else 0.0


def container_statuses(pod: Object) -> list[Object]:
    return [*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ())]


def restarts(pod: Object) -> list[int]:
    return [each.get("restartCount", 0) for each in container_statuses(pod)]
