"""What the scheduler remembers: a summary of every pod's latest attempts, and whole tables within a budget."""

import sys
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.attempt import Attempt, PluginScores
from kubesim.scheduler.explain.durations import Timing
from kubesim.scheduler.plugin import Rejection
from kubesim.scheduler.verdicts import Objection

RESULTS = {"": "scheduled", "Unschedulable": "unschedulable", "SchedulerError": "error"}  # by the reason of failure
KEPT_ATTEMPTS = 5  # of each pod; attempts in a row that end alike count as one
TABLE_BUDGET = 32 * 2**20
# Allowances for the objects around a table's arrays.
TABLE_BYTES, ARRAY_BYTES, TIMING_BYTES = 1200, 220, 160


class Summary(NamedTuple):
    time: float
    profile: str
    node: str
    reason: str
    message: str
    nominated: str
    repeats: int


class Victim(NamedTuple):
    namespace: str
    name: str
    node: str
    priority: int


class Table(NamedTuple):
    """An attempt's arrays. One that is kept has no `detail`, which would hold on to views, pods and plugins."""

    node_names: tuple[str, ...]
    filters: Sequence[str]
    objections: Sequence[Objection]
    examined: Ints
    feasible: Ints
    scores: Sequence[PluginScores]
    totals: Ints
    timings: Sequence[Timing]
    was_nominated: bool = False

    @classmethod
    def of(cls, attempt: Attempt, objections: Sequence[Objection], *, was_nominated: bool = False) -> "Table":
        return cls(
            attempt.node_names,
            attempt.filters,
            objections,
            attempt.examined,
            attempt.feasible,
            attempt.scores,
            attempt.totals,
            attempt.timings,
            was_nominated,
        )

    def size(self) -> int:
        """At most: tables share some of their arrays."""
        arrays = 2
        for each in self.scores:
            arrays += 1 if each.raw is each.normalized else 2
        scored = arrays * (8 * len(self.feasible) + ARRAY_BYTES)
        masks = len(self.objections) * (len(self.node_names) + 2 * ARRAY_BYTES)
        return TABLE_BYTES + 8 * len(self.examined) + scored + masks + TIMING_BYTES * len(self.timings)


class History:
    """Everything is by the pod's UID."""

    def __init__(self, budget: int = TABLE_BUDGET) -> None:
        self.budget = budget
        self._summaries: dict[str, tuple[Summary, ...]] = {}
        self._victims: dict[str, tuple[Victim, ...]] = {}
        self._tables: OrderedDict[str, tuple[Table, int]] = OrderedDict()
        self._bytes = 0
        self._names: tuple[str, ...] = ()

    def attempts(self, uid: str) -> tuple[Summary, ...]:
        """Oldest first."""
        return self._summaries.get(uid, ())

    def victims(self, uid: str) -> tuple[Victim, ...]:
        return self._victims.get(uid, ())

    def table(self, uid: str) -> Table | None:
        kept = self._tables.get(uid)
        return kept[0] if kept else None

    def summarise(self, uid: str, attempt: Attempt) -> None:
        """Once for each attempt, when it has ended."""
        remedy = attempt.remedy
        nominated = (remedy.nominated or "") if remedy else ""
        message = sys.intern(attempt.message)  # A workload's pods fail with the same words.
        summary = Summary(attempt.time, attempt.profile, attempt.node, attempt.reason, message, nominated, 1)
        if earlier := self._summaries.get(uid, ()):
            if earlier[-1][1:-1] == summary[1:-1]:
                earlier, summary = earlier[:-1], summary._replace(repeats=earlier[-1].repeats + 1)
            earlier = earlier[1 - KEPT_ATTEMPTS :]
        self._summaries[uid] = (*earlier, summary)
        if remedy and remedy.victims:
            victims = (Victim(*each.key, nominated, each.priority) for each in remedy.victims)
            self._victims[uid] = tuple(dict.fromkeys((*self.victims(uid), *victims)))
        if attempt.reason:
            self._drop_table(uid)
            if attempt.extender_replies and not attempt.node:  # What an extender said cannot be worked out again.
                self.keep_table(uid, attempt, was_nominated=False)

    def keep_table(self, uid: str, attempt: Attempt, *, was_nominated: bool) -> None:
        found = attempt.verdicts.objections if attempt.verdicts else ()
        bare = [Objection(plugin, Rejection(each.reason, each.nodes)) for plugin, each in found] if found else ()
        table = Table.of(attempt, bare, was_nominated=was_nominated)
        size = table.size()
        if attempt.node_names is not self._names:  # Tables share the names and the search order until the nodes change.
            self._names = attempt.node_names
            size += 24 * len(self._names)
        self._drop_table(uid)
        self._tables[uid] = table, size
        self._bytes += size
        while self._bytes > self.budget:
            self._bytes -= self._tables.popitem(last=False)[1][1]

    def forget(self, uid: str) -> None:
        self._summaries.pop(uid, None)
        self._victims.pop(uid, None)
        self._drop_table(uid)

    def _drop_table(self, uid: str) -> None:
        if kept := self._tables.pop(uid, None):
            self._bytes -= kept[1]
