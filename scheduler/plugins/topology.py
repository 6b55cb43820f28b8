"""The domains into which a node label divides the table."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from kubesim.kube.objects import Object, labels_of
from kubesim.scheduler.arrays import Ints, Mask, highest
from kubesim.scheduler.ledger import Grouping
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
        self.covers_all = bool(self.labelled.all())
        self._grouping = Grouping(self.codes, len(self.values))
        self._one_node_each = np.bincount(self.codes[self.labelled]).max(initial=0) <= 1  # as with host names

    def around(self, nodes: NodeView, tally: Tally) -> Ints:
        """The tally over each node's domain, and 0 for a node that is in none. Do not change the result."""
        if self._one_node_each:
            totals = nodes.totals(tally)
        else:
            totals = nodes.table.placed.sums(tally, self._grouping).take(nodes.take(self.codes))
            if nodes.adjustments:
                totals += nodes.change(tally)
        return totals if self.covers_all else totals * nodes.take(self.labelled)

    def holds_any(self, table: NodeTable, tally: Tally) -> bool:
        """Whether the tally counts any pod that is in a domain."""
        totals = table.placed.totals(tally)
        return len(totals) > 0 and highest(totals if self.covers_all else totals * self.labelled) > 0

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
    return table.remember(Topology, key)


def label_differs(old: Object | None, new: Object | None, key: str) -> bool:
    return (old and labels_of(old).get(key)) != (new and labels_of(new).get(key))
