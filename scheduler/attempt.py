"""The record of one attempt to schedule one pod, in arrays. `explain` turns it into text."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.explain.durations import Timing
from kubesim.scheduler.plugin import Remedy
from kubesim.scheduler.verdicts import Verdicts

NO_ROWS = zeros(0)


class PluginScores(NamedTuple):
    """Each array follows `Attempt.feasible`."""

    plugin: str
    weight: int
    raw: Ints
    normalized: Ints


@dataclass(slots=True)
class Attempt:
    time: float
    profile: str
    node_names: tuple[str, ...]  # by row, as the table then was
    is_trial: bool = False  # made for an explanation, so that it must leave no trace
    # By extension point, then plugin: "success", "skip", "wait" or a message. Filter and score are in the arrays.
    steps: dict[str, dict[str, str]] = field(default_factory=dict)
    only_nodes: dict[str, list[str]] = field(default_factory=dict)  # what PreFilter plugins narrowed the search to
    filters: list[str] = field(default_factory=list)
    verdicts: Verdicts | None = None  # of every row, examined or not
    examined: Ints = field(default_factory=lambda: NO_ROWS)  # rows, in the order visited
    feasible: Ints = field(default_factory=lambda: NO_ROWS)  # those of them that passed
    scores: list[PluginScores] = field(default_factory=list)
    totals: Ints = field(default_factory=lambda: NO_ROWS)
    permit_timeouts: dict[str, float] = field(default_factory=dict)
    extender_replies: dict[str, dict[str, object]] = field(default_factory=dict)  # by verb, then by URL prefix
    timings: list[Timing] = field(default_factory=list)
    node: str = ""  # the one selected
    remedy: Remedy | None = None
    remedied_by: str = ""
    # Set when it fails, as in the PodScheduled condition.
    reason: str = ""
    message: str = ""
    rejected_by: tuple[str, ...] = ()

    def note(self, point: str, plugin: str, outcome: str) -> None:
        self.steps.setdefault(point, {})[plugin] = outcome

    def reject(self, message: str, plugins: tuple[str, ...]) -> None:
        self.reason, self.message, self.rejected_by = "Unschedulable", message, plugins

    def fail(self, message: str) -> None:
        self.reason, self.message, self.rejected_by = "SchedulerError", message, ()
