"""One change to the pod, to a node, or to who else is running."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kubesim.kube.names import JOB_TRACKING
from kubesim.kube.objects import EMPTY, Object, controller_of, dig
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.pod_info import PodInfo

POD, NODE, DELETION = "pod", "node", "deletion"


@dataclass(frozen=True)
class Edit:
    target: str  # POD, NODE or DELETION
    text: str  # an order, in lower case, that no other edit shares
    cost: float  # how much it asks of the user
    change: Callable[[Object], object] | None = None  # alters a copy of the pod's spec, or of the node
    in_place: bool = False  # whether an existing pod may be changed so
    victim: PodInfo | None = None
    warning: str = ""


class Situation(NamedTuple):
    pod: PodInfo
    node: NodeInfo
    table: NodeTable
    plugin: Plugin | None


def deletion(victim: PodInfo, at: Situation) -> Iterator[Edit]:
    """A pod that is tied to its node would come back, and one with a finalizer would stay. Large ones cost least."""
    tied = (controller_of(victim.obj) or EMPTY).get("kind") in ("DaemonSet", "Node")
    if not tied and set(victim.obj["metadata"].get("finalizers", ())) <= {JOB_TRACKING}:
        size = max((min(victim.requests.get(name, 0) / n, 1) for name, n in at.pod.requests.items() if n), default=0)
        cost = 6 + (victim.priority > at.pod.priority) + (victim.priority >= at.pod.priority) - size / 2
        yield Edit(DELETION, f"delete the pod {victim}", cost, victim=victim)


def remove_field(path: tuple[str, ...], obj: Object) -> None:
    """With the maps that this leaves empty."""
    if len(path) > 1 and isinstance(obj.get(path[0]), dict):
        remove_field(path[1:], obj[path[0]])
    if len(path) == 1 or not obj.get(path[0]):
        obj.pop(path[0], None)


def remove_item(path: tuple[str, ...], item: Object, spec: Object) -> None:
    items = dig(spec, *path) or []
    items[:] = [each for each in items if each != item]
    if not items:
        remove_field(path, spec)
