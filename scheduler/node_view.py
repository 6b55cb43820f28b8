"""What a plugin sees: some of the table's rows, perhaps with pods added or removed.

Each node of a view is judged **as though only its own pods had changed**. That is how kube-scheduler tries victims and
holds room for nominated pods, and it lets one call answer for every candidate. A rule that spans nodes therefore takes
its domain's sum from `table.placed`, and adds `change(tally)`.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np

from kubesim.scheduler.arrays import Ints, Mask, zeros
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import BelowPriority, FromPriority, Tally

Column = TypeVar("Column", Ints, Mask)


class Adjustment(Protocol):
    def change(self, view: "NodeView", tally: Tally) -> Ints: ...

    def apply(self, view: "NodeView", position: int, pods: list[PodInfo]) -> list[PodInfo]: ...


class NodeView:
    """Every array that goes in or out has one entry for each node of the view, apart from the table's own."""

    __slots__ = ("adjustments", "rows", "table")

    def __init__(self, table: NodeTable, rows: Ints | None = None, adjustments: tuple[Adjustment, ...] = ()) -> None:
        self.table = table
        self.rows = rows  # None for the whole table
        self.adjustments = adjustments

    def __len__(self) -> int:
        return len(self.table.nodes) if self.rows is None else len(self.rows)

    def adjusted(self, adjustment: Adjustment) -> "NodeView":
        return NodeView(self.table, self.rows, (*self.adjustments, adjustment))

    def take(self, column: Column) -> Column:
        """This view's part of one of the table's columns."""
        return column if self.rows is None else column.take(self.rows)

    def allocatable(self, resource: str) -> Ints:
        return self.take(self.table.allocatable(resource))

    def totals(self, tally: Tally) -> Ints:
        totals = self.table.placed.totals(tally)
        if self.rows is not None:
            totals = totals.take(self.rows)
        return totals + self.change(tally) if self.adjustments else totals

    def change(self, tally: Tally) -> Ints:
        """How much each node's total differs from the table's. Do not change the result."""
        change = None
        for adjustment in self.adjustments:
            more = adjustment.change(self, tally)
            change = more if change is None else change + more
        return zeros(len(self)) if change is None else change

    def node(self, position: int) -> NodeInfo:
        return self.table.nodes[position if self.rows is None else self.rows[position]]

    def pods(self, position: int) -> list[PodInfo]:
        """For explanations and for plugins that go node by node; too slow for every node of every attempt."""
        pods = list(self.table.placed.on(self.node(position).name))
        for adjustment in self.adjustments:
            pods = adjustment.apply(self, position, pods)
        return pods


@dataclass(frozen=True)
class WithNominees:
    """Adds the nominated pods of at least this priority."""

    priority: int

    def change(self, view: NodeView, tally: Tally) -> Ints:
        return view.take(view.table.nominated.totals(FromPriority(tally, self.priority)))

    def apply(self, view: NodeView, position: int, pods: list[PodInfo]) -> list[PodInfo]:
        nominees = view.table.nominated.on(view.node(position).name)
        return [*pods, *(pod for pod in nominees if pod.priority >= self.priority)]


@dataclass(frozen=True)
class WithoutLowerPriority:
    priority: int

    def change(self, view: NodeView, tally: Tally) -> Ints:
        return -view.take(view.table.placed.totals(BelowPriority(tally, self.priority)))

    def apply(self, view: NodeView, position: int, pods: list[PodInfo]) -> list[PodInfo]:
        return [pod for pod in pods if pod.priority >= self.priority]


@dataclass
class Without:
    """Removes `pods[i]` from the view's node at `positions[i]` wherever `absent[i]`, which may change between uses."""

    pods: Sequence[PodInfo]
    positions: Ints
    absent: Mask
    _weights: dict[Hashable, Ints] = field(default_factory=dict)

    def change(self, view: NodeView, tally: Tally) -> Ints:
        if (weights := self._weights.get(tally.identity)) is None:
            weights = self._weights[tally.identity] = np.array([tally.weigh(pod) for pod in self.pods], np.int64)
        change = zeros(len(view))
        np.subtract.at(change, self.positions, weights * self.absent)
        return change

    def apply(self, view: NodeView, position: int, pods: list[PodInfo]) -> list[PodInfo]:
        gone = {self.pods[index].uid for index in np.flatnonzero(self.absent & (self.positions == position)).tolist()}
        return [pod for pod in pods if pod.uid not in gone]
