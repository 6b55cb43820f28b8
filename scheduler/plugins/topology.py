"""The domains into which a node label divides the table."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from kubesim.kube.objects import Object, labels_of
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.tallies import Tally

PODS_NAMED = 3


class Topology:
    """Valid until a node changes. The nodes that lack the label share a code too, so check `labelled`."""

    def __init__(self, table: NodeTable, key: str) -> None:
        column = table.label(key)
        self.key = key
        self.values = column.values
        self.codes = column.codes.copy()
        self.labelled: Mask = ~column.among((None,))

    def sums(self, by_row: Ints) -> Ints:
        """By code."""
        return np.bincount(self.codes, by_row, len(self.values)).astype(np.int64)

    def around(self, nodes: NodeView, tally: Tally) -> Ints:
        """The tally over each node's domain, and 0 for a node that is in none."""
        totals = self.sums(nodes.table.placed.totals(tally)).take(nodes.take(self.codes))
        return (totals + nodes.change(tally) if nodes.adjustments else totals) * nodes.take(self.labelled)

    def domain(self, code: int) -> str:
        return f"{self.key}={self.values[code]}"

    def name_pods(self, nodes: NodeView, position: int, tally: Tally) -> str:
        """The first few pods that a tally counts in one node's domain, for an explanation."""
        found = list(islice(self._pods_around(nodes, position, tally), PODS_NAMED + 1))
        return ", ".join(found[:PODS_NAMED]) + (" and more" if len(found) > PODS_NAMED else "")

    def _pods_around(self, nodes: NodeView, position: int, tally: Tally) -> Iterator[str]:
        table, own = nodes.table, nodes.node(position)
        yield from (f"{pod} on {own.name}" for pod in nodes.pods(position) if tally.weigh(pod))
        if (code := table.label(self.key).code_of.get(own.labels.get(self.key))) is not None:
            for row in np.flatnonzero((table.label(self.key).codes == code) & (table.placed.totals(tally) > 0)):
                if (node := table.nodes[row]) is not own:
                    yield from (f"{pod} on {node.name}" for pod in table.placed.on(node.name) if tally.weigh(pod))


def topology_of(table: NodeTable, key: str) -> Topology:
    return table.remember((Topology, key), lambda: Topology(table, key))


def label_differs(old: Object | None, new: Object | None, key: str) -> bool:
    return (old and labels_of(old).get(key)) != (new and labels_of(new).get(key))
