"""What the filters said about the nodes of a view."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kubesim.scheduler.arrays import Mask
from kubesim.scheduler.plugin import Rejection


class Objection(NamedTuple):
    plugin: str
    rejection: Rejection


class Verdicts:
    """Every filter judges every node, but as in Kubernetes only the first to reject a node speaks for it."""

    def __init__(self, size: int) -> None:
        self.feasible: Mask = ~np.zeros(size, np.bool_)  # quicker than np.ones
        self.objections: list[Objection] = []  # in the order the filters ran; each rejects at least one node

    def add(self, plugin: str, rejection: Rejection) -> None:
        if np.count_nonzero(rejection.nodes):
            self.objections.append(Objection(plugin, rejection))
            self.feasible = self.feasible & ~rejection.nodes

    def decisive(self, among: Mask | None = None) -> Iterator[Objection]:
        """The objections, each cut down to the nodes that no earlier plugin rejected."""
        undecided = np.ones_like(self.feasible) if among is None else among
        open_to_plugin, speaking = undecided, None
        for plugin, rejection in self.objections:
            if plugin != speaking:
                open_to_plugin, speaking = undecided, plugin
            nodes = rejection.nodes & open_to_plugin
            undecided = undecided & ~nodes
            if nodes.any():
                yield Objection(plugin, rejection._replace(nodes=nodes))

    def reasons(self, among: Mask | None = None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for _, rejection in self.decisive(among):
            counts[rejection.reason] += int(np.count_nonzero(rejection.nodes))
        return counts

    def resolvable(self) -> Mask:
        """The rejected nodes on which preemption might help."""
        hopeful = ~self.feasible
        for _, rejection in self.decisive():
            hopeful &= ~rejection.nodes | rejection.resolvable
        return hopeful


def unavailable_message(nodes: int, reasons: Counter[str]) -> str:
    counted = sorted(f"{count} {reason}" for reason, count in reasons.items() if count)
    return f"0/{nodes} nodes are available:" + (f" {', '.join(counted)}." if counted else "")
