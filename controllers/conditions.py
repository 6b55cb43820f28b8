"""Shorthands for reading and writing conditions."""

from kubesim.kube.objects import Object, condition_of


def status_of(obj: Object, condition_type: str) -> str | None:
    """One of "True", "False" and "Unknown", or None without such a condition."""
    condition = condition_of(obj, condition_type)
    return condition["status"] if condition else None
