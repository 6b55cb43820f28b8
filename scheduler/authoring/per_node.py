"""The simple way to write a plugin: one node at a time."""

from collections.abc import Iterator, Mapping

import numpy as np

from kubesim.kube.objects import Object
from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Plugin, Refusal, Rejection
from kubesim.scheduler.pod_info import PodInfo


class Node:
    """A node as it would be for this pod: without a preemption's victims, or with the pods nominated for it."""

    __slots__ = ("_position", "_view", "allocatable", "labels", "name", "obj")

    def __init__(self, view: NodeView, position: int) -> None:
        self._view, self._position = view, position
        info = view.node(position)
        self.name: str = info.name
        self.labels: Mapping[str, str] = info.labels
        self.allocatable: Mapping[str, int] = info.allocatable
        self.obj: Object = info.obj

    @property
    def pods(self) -> list[PodInfo]:
        return self._view.pods(self._position)

    def requested(self, resource: str) -> int:
        return sum(pod.requests.get(resource, 0) for pod in self.pods)


def node_named(nodes: NodeView, name: str) -> Node:
    """For the steps from Reserve on, which get a node's name. Raises KeyError if the view has no such node."""
    row = nodes.table.rows[name]
    if nodes.rows is None:
        return Node(nodes, row)
    if not len(positions := np.flatnonzero(nodes.rows == row)):
        raise KeyError(name)
    return Node(nodes, int(positions[0]))


class NodePlugin(Plugin):
    """Override `filter_node`, `score_node` or both. They cost a Python call for each node of each attempt."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for method, adapter in (("filter", _filter_each), ("score", _score_each)):
            overridden = getattr(cls, f"{method}_node") is not getattr(NodePlugin, f"{method}_node")
            if overridden and getattr(cls, method) is getattr(Plugin, method):
                setattr(cls, method, adapter)

    def filter_node(self, cycle: Cycle, node: Node) -> Refusal | None:
        return None

    def score_node(self, cycle: Cycle, node: Node) -> int:
        raise NotImplementedError


def _filter_each(plugin: NodePlugin, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
    positions: dict[Refusal, list[int]] = {}
    for position in range(len(nodes)):
        if (refusal := plugin.filter_node(cycle, Node(nodes, position))) is not None:
            if not isinstance(refusal, Refusal):
                raise TypeError(f"it must return a Refusal or None, not {refusal!r}")
            positions.setdefault(refusal, []).append(position)
    for refusal, refused in positions.items():
        mask = np.zeros(len(nodes), np.bool_)
        mask[refused] = True
        yield Rejection(refusal.message, mask, refusal.resolvable)


def _score_each(plugin: NodePlugin, cycle: Cycle, nodes: NodeView) -> Ints:
    return np.array([plugin.score_node(cycle, Node(nodes, position)) for position in range(len(nodes))])
