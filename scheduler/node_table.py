"""The nodes as columns. Rows are dense, and a node's row changes only when another node is removed."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np

from kubesim.scheduler.arrays import Ints, Mask, with_room_for
from kubesim.scheduler.ledger import Ledger
from kubesim.scheduler.node_images import ImageIndex
from kubesim.scheduler.node_info import NodeInfo

T = TypeVar("T")
Value = TypeVar("Value", bound=Hashable)

MAX_REMEMBERED = 2048


class Categories(Generic[Value]):
    """A column of values that many nodes share, as codes: `values[codes[row]]` is a node's value."""

    def __init__(self, classify: Callable[[NodeInfo], Value], nodes: list[NodeInfo]) -> None:
        self._classify, self._nodes = classify, nodes
        self.values: list[Value] = []  # may hold some that no node has any more
        self.code_of: dict[Value, int] = {}
        self.array = np.fromiter(map(self.measure, nodes), np.int64, len(nodes))

    @property
    def codes(self) -> Ints:
        return self.array[: len(self._nodes)]

    def measure(self, node: NodeInfo) -> int:
        value = self._classify(node)
        if (code := self.code_of.setdefault(value, len(self.values))) == len(self.values):
            self.values.append(value)
        return code

    def where(self, test: Callable[[Value], bool]) -> Mask:
        """Runs the test once for each distinct value."""
        return np.fromiter(map(test, self.values), np.bool_, len(self.values))[self.codes]

    def map(self, weigh: Callable[[Value], int]) -> Ints:
        return np.fromiter(map(weigh, self.values), np.int64, len(self.values))[self.codes]

    def among(self, values: Iterable[Value]) -> Mask:
        chosen = np.zeros(len(self.values), np.bool_)
        chosen[[self.code_of[value] for value in values if value in self.code_of]] = True
        return chosen[self.codes]


class _Numbers:
    def __init__(self, measure: Callable[[NodeInfo], int], nodes: list[NodeInfo]) -> None:
        self.measure = measure
        self.array = np.fromiter(map(measure, nodes), np.int64, len(nodes))


class NodeTable:
    def __init__(self) -> None:
        self.nodes: list[NodeInfo] = []
        self.rows: dict[str, int] = {}  # iterates in the order the nodes arrived
        self.placed = Ledger(self.rows)  # bound pods, and those whose binding is under way
        self.nominated = Ledger(self.rows)  # pods waiting for their victims to leave
        self.images = ImageIndex(self.rows)
        self._columns: dict[Hashable, _Numbers | Categories[Any]] = {}
        self._remembered: dict[Hashable, Any] = {}
        self._shared: dict[Hashable, Any] = {}
        self._zones: dict[tuple[str, str], dict[str, int]] = {}  # the rows, by zone and name
        self._name_list: list[str] = []
        self._names: tuple[str, ...] | None = None
        self._ring: Ints | None = None

    def __len__(self) -> int:
        return len(self.nodes)

    def get(self, name: str) -> NodeInfo | None:
        row = self.rows.get(name)
        return None if row is None else self.nodes[row]

    @property
    def names(self) -> tuple[str, ...]:
        """By row. It never changes afterwards, so a record of an attempt may keep it."""
        if self._names is None:
            self._names = tuple(self._name_list)
        return self._names

    @property
    def search_order(self) -> Ints:
        """Rows as kube-scheduler visits them: one node of each zone in turn."""
        return self.search_ring[: len(self.nodes)]

    @property
    def search_ring(self) -> Ints:
        """The search order twice over, so that a search from any start is one slice. It never changes afterwards."""
        if self._ring is None:
            zones = self._zones.values()
            rows = np.fromiter(chain.from_iterable(map(dict.values, zones)), np.int64, len(self.nodes))
            sizes = np.fromiter(map(len, zones), np.int64, len(zones))
            turns = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
            self._ring = np.tile(rows[turns.argsort(kind="stable")], 2)
        return self._ring

    def numbers(self, measure: Callable[..., int], *arguments: Hashable) -> Ints:
        """The column of `measure(node, *arguments)`, kept up to date. Do not change it."""
        if (column := self._columns.get(key := (measure, arguments))) is None:
            column = self._columns[key] = _Numbers(lambda node: measure(node, *arguments), self.nodes)
        return column.array[: len(self.nodes)]

    def categories(self, classify: Callable[..., Value], *arguments: Hashable) -> Categories[Value]:
        column = self._columns.get(key := (classify, arguments))
        if not isinstance(column, Categories) or len(column.values) > 2 * len(self.nodes) + 100:
            if column:
                self._forget()  # Some of it may hold the old codes.
            column = self._columns[key] = Categories(lambda node: classify(node, *arguments), self.nodes)
        return column

    def allocatable(self, resource: str) -> Ints:
        return self.remember(_allocatable_column, resource)

    def label(self, key: str) -> Categories[str | None]:
        """None stands for a node without the label."""
        return self.categories(_label, key)

    def remember(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(table, *arguments)`, kept until a node changes. It may read the nodes' facts, but not their pods."""
        result: T | None = self._remembered.get(key := (compute, arguments))
        if result is None:
            result = compute(self, *arguments)
            if len(self._remembered) >= MAX_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
            self._remembered[key] = result
        return result

    def shared(self, make: Callable[[], T]) -> T:
        """The one `make()` of this scheduler: for state that all profiles share and a new configuration inherits."""
        if make not in self._shared:
            self._shared[make] = make()
        shared: T = self._shared[make]
        return shared

    def put(self, node: NodeInfo) -> NodeInfo | None:
        """Adds or updates a node, and returns the version it replaces."""
        old = self.get(node.name)
        row = self.rows.setdefault(node.name, len(self.nodes))
        if old is None:
            self._forget()
            self.nodes.append(node)
            self._name_list.append(node.name)
            self._names = None
            self.placed.row_added(node.name)
            self.nominated.row_added(node.name)
        else:
            self.nodes[row] = node
            if old.facts() == node.facts():
                return old
            self._forget()
        if old is None or old.images != node.images:
            if old:
                self.images.remove(old, row)
            self.images.add(node, row)
        if old is None or old.zone != node.zone:
            self._move_zone(node.name, old, node)
        for column in self._columns.values():
            column.array = with_room_for(column.array, row + 1)
            column.array[row] = column.measure(node)
        return old

    def remove(self, name: str) -> NodeInfo | None:
        if (row := self.rows.pop(name, None)) is None:
            return None
        old, moved = self.nodes[row], self.nodes.pop()
        last = len(self.nodes)
        self._forget()
        self._name_list.pop()
        self.images.remove(old, row)
        if moved is not old:
            self.nodes[row], self._name_list[row] = moved, moved.name
            self.rows[moved.name] = self._zones[moved.zone][moved.name] = row
            self.images.remove(moved, last)
            self.images.add(moved, row)
        for column in self._columns.values():
            column.array[row] = column.array[last]
        self.placed.row_removed(row, last)
        self.nominated.row_removed(row, last)
        self._move_zone(name, old, None)
        self._names = None
        return old

    def _forget(self) -> None:
        self._remembered.clear()
        self.placed.forget_sums()

    def _move_zone(self, name: str, old: NodeInfo | None, new: NodeInfo | None) -> None:
        if not (old and new):  # kube-scheduler notices a change of zone only when a node next comes or goes.
            self._ring = None
        if old:
            del self._zones[old.zone][name]
            if not self._zones[old.zone]:
                del self._zones[old.zone]
        if new:
            self._zones.setdefault(new.zone, {})[name] = self.rows[name]


def _allocatable_column(table: NodeTable, resource: str) -> Ints:
    return table.numbers(_allocatable, resource)


def _allocatable(node: NodeInfo, resource: str) -> int:
    return node.allocatable.get(resource, 0)


def _label(node: NodeInfo, key: str) -> str | None:
    return node.labels.get(key)
