"""Which pods are on which node, and every tally over them."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from kubesim.scheduler.arrays import Ints, highest, with_room_for, zeros
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Tag, Tagger, Tally

Group = TypeVar("Group", bound=Hashable)
Item = TypeVar("Item", bound=Hashable)
Lister = Callable[[PodInfo], Iterable[tuple[Hashable, Item]]]  # yields what a pod holds, each under a heading

# Past this many, the tally used longest ago is dropped; it is counted again if it is ever asked for.
MAX_TALLIES = 4096
MAX_GROUPINGS = 4  # of each tally


class Grouping:
    """Puts each row in one of `size` groups, such as zones. Valid until a node changes."""

    __slots__ = ("codes", "size")

    def __init__(self, codes: Ints, size: int) -> None:
        self.codes, self.size = codes, size


class _Column:
    __slots__ = ("peak", "sums", "tag", "tally", "totals")

    def __init__(self, tally: Tally, tag: Tag | None, totals: Ints) -> None:
        self.tally, self.tag, self.totals = tally, tag, totals
        self.peak: int | None = None  # the highest total, while that is known
        self.sums: dict[Grouping, Ints] = {}


class Ledger:
    """A pod on a node that does not exist is kept, and counts as soon as the node does."""

    def __init__(self, rows: Mapping[str, int]) -> None:
        self._rows = rows  # the node table's, by node name
        # By node: what is worked out from its pods. It is dropped whenever one of them comes, goes or changes at all.
        self.notes: dict[str, Any] = {}
        self._entries: dict[str, tuple[PodInfo, str]] = {}
        self._by_node: dict[str, dict[str, PodInfo]] = {}
        self._by_tag: dict[Tagger, dict[Hashable, dict[str, PodInfo]]] = {}
        self._inventories: dict[Lister[Any], dict[Hashable, dict[Any, int]]] = {}
        self._stamps, self.last_stamp = zeros(0), 0
        self._columns: OrderedDict[Hashable, _Column] = OrderedDict()  # by the tally's identity
        self._summed: dict[_Column, None] = {}  # those that have sums
        self._columns_by_tag: dict[Tag | None, list[_Column]] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[PodInfo, str]]:
        return iter(self._entries.values())

    def get(self, uid: str) -> tuple[PodInfo, str] | None:
        return self._entries.get(uid)

    def on(self, node: str) -> Collection[PodInfo]:
        pods = self._by_node.get(node)
        return pods.values() if pods else ()

    def tagged(self, tagger: Tagger) -> Mapping[Hashable, Mapping[str, PodInfo]]:
        """Pods by tag, then by UID. Each tagger's index is built on first use, then kept."""
        if (index := self._by_tag.get(tagger)) is None:
            index = self._by_tag[tagger] = {}
            for pod, _ in self._entries.values():
                for tag in tagger(pod):
                    index.setdefault(tag, {})[pod.uid] = pod
        return index

    def inventory(self, lister: Lister[Item]) -> Mapping[Hashable, Mapping[Item, int]]:
        """The distinct items that pods hold, by heading, and how often each is held. Kept like an index of tags."""
        if (inventory := self._inventories.get(lister)) is None:
            inventory = self._inventories[lister] = {}
            for pod, _ in self._entries.values():
                _restock(inventory, lister(pod), 1)
        return inventory

    def totals(self, tally: Tally) -> Ints:
        """By row. The array is live: do not change it, or keep it past this attempt."""
        return self._column(tally).totals[: len(self._rows)]

    def peak(self, tally: Tally) -> int:
        """No row's total is higher."""
        column = self._column(tally)
        if column.peak is None:
            column.peak = max(highest(column.totals), 0) if len(column.totals) else 0
        return column.peak

    def sums(self, tally: Tally, grouping: Grouping) -> Ints:
        """By group. The array is live too."""
        column = self._column(tally)
        if (sums := column.sums.get(grouping)) is None:
            if len(column.sums) >= MAX_GROUPINGS:
                column.sums.clear()
            totals = column.totals[: len(self._rows)]
            sums = column.sums[grouping] = np.bincount(grouping.codes, totals, grouping.size).astype(np.int64)
            self._summed[column] = None
        return sums

    def forget_sums(self) -> None:
        for column in self._summed:
            column.sums.clear()
        self._summed.clear()

    @property
    def stamps(self) -> Ints:
        """By row, a positive number that is new whenever the row's node or pods are. For what no tally can sum."""
        return self._stamps[: len(self._rows)]

    def add(self, pod: PodInfo, node: str) -> None:
        self._entries[pod.uid] = pod, node
        self._by_node.setdefault(node, {})[pod.uid] = pod
        tags = self._tags_of(pod)
        for tagger, tag in tags:
            self._by_tag[tagger].setdefault(tag, {})[pod.uid] = pod
        for lister, inventory in self._inventories.items():
            _restock(inventory, lister(pod), 1)
        self._count(pod, tags, node, 1)

    def remove(self, uid: str) -> tuple[PodInfo, str] | None:
        if (entry := self._entries.pop(uid, None)) is None:
            return None
        pod, node = entry
        tags = self._tags_of(pod)
        self._count(pod, tags, node, -1)
        _discard(self._by_node, node, uid)
        for tagger, tag in tags:
            _discard(self._by_tag[tagger], tag, uid)
            if tag not in self._by_tag[tagger]:  # The last of a workload, whose tallies may never be asked for again.
                for column in list(self._columns_by_tag.get((tagger, tag), ())):
                    self._drop(column)
        for lister, inventory in self._inventories.items():
            _restock(inventory, lister(pod), -1)
        return entry

    def row_added(self, node: str) -> None:
        if len(self._stamps) < len(self._rows):  # Every column is as long as this one.
            self._stamps = with_room_for(self._stamps, len(self._rows))
            for column in self._columns.values():
                column.totals = with_room_for(column.totals, len(self._stamps))
        self._stamp(self._rows[node])
        for pod in self.on(node):
            self._count(pod, self._tags_of(pod), node, 1)

    def row_removed(self, row: int, last: int) -> None:
        """The last row has moved into the gap."""
        self._stamp(row)
        for column in self._columns.values():
            column.totals[row] = column.totals[last]
            column.totals[last] = 0

    def _stamp(self, row: int) -> None:
        self._stamps[row] = self.last_stamp = self.last_stamp + 1

    def _tags_of(self, pod: PodInfo) -> list[Tag]:
        return [(tagger, tag) for tagger in self._by_tag for tag in tagger(pod)] if self._by_tag else []

    def _count(self, pod: PodInfo, tags: list[Tag], node: str, sign: int) -> None:
        self.notes.pop(node, None)
        if (row := self._rows.get(node)) is None:
            return
        self._stamp(row)
        for tag in (None, *tags):
            for column in self._columns_by_tag.get(tag, ()):
                if weight := column.tally.weigh(pod):
                    column.totals[row] += sign * weight
                    if column.peak is not None:
                        column.peak = max(column.peak, column.totals.item(row)) if sign > 0 else None
                    if column.sums:
                        for grouping, sums in column.sums.items():
                            sums[grouping.codes[row]] += sign * weight

    def _column(self, tally: Tally) -> _Column:
        if (column := self._columns.get(tally.identity)) is None:
            return self._start(tally)
        self._columns.move_to_end(tally.identity)
        return column

    def _start(self, tally: Tally) -> _Column:
        tag, totals = tally.tag(), zeros(len(self._stamps))
        for uid in self.tagged(tag[0]).get(tag[1], ()) if tag else self._entries:
            pod, node = self._entries[uid]
            if (row := self._rows.get(node)) is not None and (weight := tally.weigh(pod)):
                totals[row] += weight
        column = self._columns[tally.identity] = _Column(tally, tag, totals)
        self._columns_by_tag.setdefault(tag, []).append(column)
        if len(self._columns) > MAX_TALLIES:
            self._drop(next(iter(self._columns.values())))
        return column

    def _drop(self, column: _Column) -> None:
        del self._columns[column.tally.identity]
        self._summed.pop(column, None)
        self._columns_by_tag[column.tag].remove(column)
        if not self._columns_by_tag[column.tag]:
            del self._columns_by_tag[column.tag]


def _discard(groups: dict[Group, dict[str, PodInfo]], group: Group, uid: str) -> None:
    del groups[group][uid]
    if not groups[group]:
        del groups[group]


def _restock(inventory: dict[Hashable, dict[Item, int]], items: Iterable[tuple[Hashable, Item]], sign: int) -> None:
    for heading, item in items:
        counts = inventory.setdefault(heading, {})
        counts[item] = counts.get(item, 0) + sign
        if not counts[item]:
            del counts[item]
            if not counts:
                del inventory[heading]
