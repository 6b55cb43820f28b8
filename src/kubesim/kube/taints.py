"""Taints and the tolerations that answer them."""

from collections.abc import Iterable
from typing import NamedTuple

from kubesim.kube.objects import Object

UNSCHEDULABLE = "node.kubernetes.io/unschedulable"
NOT_READY = "node.kubernetes.io/not-ready"
UNREACHABLE = "node.kubernetes.io/unreachable"


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


def taints_of(node: Object) -> tuple[Taint, ...]:
    return tuple(Taint(each["key"], each.get("value", ""), each["effect"]) for each in node["spec"].get("taints", ()))


def tolerates(toleration: Object, taint: Taint) -> bool:
    if toleration.get("effect", taint.effect) != taint.effect or toleration.get("key", taint.key) != taint.key:
        return False
    operator = toleration.get("operator", "Equal")
    return bool(operator == "Exists" or (operator == "Equal" and toleration.get("value", "") == taint.value))


def is_tolerated(taint: Taint, tolerations: Iterable[Object]) -> bool:
    return any(tolerates(toleration, taint) for toleration in tolerations)
