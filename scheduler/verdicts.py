"""What the filters said about the nodes of a view."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from kubesim.scheduler.arrays import Mask
from kubesim.scheduler.plugin import Rejection


class Objection(NamedTuple):
    plugin: str
    rejection: Rejection


class Verdicts:
    """Every filter judges every node, but as in Kubernetes only the first to reject a node speaks for it."""

    __slots__ = ("_decisive", "_rejected", "_size", "objections")

    def __init__(self, size: int) -> None:
        self.objections: list[Objection] = []  # in the order the filters ran; each rejects at least one node
        self._size = size
        self._rejected: Mask | None = None
        self._decisive: list[Objection] | None = None

    @property
    def feasible(self) -> Mask:
        return ~self.rejected

    @property
    def rejected(self) -> Mask:
        """Do not change it."""
        return np.zeros(self._size, np.bool_) if self._rejected is None else self._rejected

    def add(self, plugin: str, rejection: Rejection) -> None:
        if np.count_nonzero(nodes := rejection.nodes):
            self.objections.append(Objection(plugin, rejection))
            self._rejected, self._decisive = nodes if self._rejected is None else self._rejected | nodes, None

    def decisive(self, among: Mask | None = None) -> list[Objection]:
        """The objections, each cut down to the nodes that no earlier plugin rejected."""
        if among is not None:
            return list(self._cut_down(among))
        if self._decisive is None:
            self._decisive = list(self._cut_down(None) if self.objections[1:] else self.objections)
        return self._decisive

    def _cut_down(self, undecided: Mask | None) -> Iterator[Objection]:
        open_to_plugin, speaking = undecided, None
        for plugin, (reason, nodes, resolvable, detail) in self.objections:
            if plugin != speaking:
                open_to_plugin, speaking = undecided, plugin
            if open_to_plugin is not None:
                nodes = nodes & open_to_plugin
            if np.count_nonzero(nodes):
                undecided = ~nodes if undecided is None else undecided & ~nodes
                yield Objection(plugin, Rejection(reason, nodes, resolvable, detail))

    def reasons(self, among: Mask | None = None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for _, rejection in self.decisive(among):
            counts[rejection.reason] += int(np.count_nonzero(rejection.nodes))
        return counts

    def resolvable(self) -> Mask:
        """The rejected nodes on which preemption might help."""
        hopeful = self.rejected.copy()
        for _, (_, nodes, resolvable, _) in self.decisive():
            if resolvable is not True:
                hopeful &= ~nodes if resolvable is False else ~nodes | resolvable
        return hopeful


def unavailable_message(nodes: int, reasons: Mapping[str, int]) -> str:
    counted = sorted(f"{count} {reason}" for reason, count in reasons.items() if count)
    return f"0/{nodes} nodes are available:" + (f" {', '.join(counted)}." if counted else "")
