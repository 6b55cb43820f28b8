"""Shorthands for reading and writing conditions."""

from kubesim.kube import writes
from kubesim.kube.clock import timestamp
from kubesim.kube.objects import Object, condition_of
from kubesim.kube.resources import PODS
from kubesim.kube.writes import Write


def status_of(obj: Object, condition_type: str) -> str | None:
    """One of "True", "False" and "Unknown", or None without such a condition."""
    condition = condition_of(obj, condition_type)
    return condition["status"] if condition else None


def disruption(reason: str, message: str) -> Object:
    return {"type": "DisruptionTarget", "status": "True", "reason": reason, "message": message}


def set_pod_condition(pod: Object, condition: Object, now: float, **status: str) -> Write:
    """Merges by type, because the cache may hold only some of the pod's conditions."""
    conditions = [{"message": None, **condition, "lastTransitionTime": timestamp(now)}]
    return writes.patch(PODS, pod, {"status": {**status, "conditions": conditions}}, "status", strategic=True)
