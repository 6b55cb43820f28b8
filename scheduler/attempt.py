"""The record of one attempt to schedule one pod, in arrays. `explain` turns it into text."""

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


class Attempt:
    def __init__(self, time: float, profile: str, node_names: tuple[str, ...]) -> None:
        self.time = time
        self.profile = profile
        self.node_names = node_names  # by row, as the table then was
        self.is_trial = False  # made for an explanation, so that it must leave no trace
        # By extension point, then plugin: "success", "skip", "wait" or a message. Filter and score are in the arrays.
        self.steps: dict[str, dict[str, str]] = {}
        self.only_nodes: dict[str, list[str]] = {}  # what PreFilter plugins narrowed the search to
        self.filters: list[str] = []
        self.verdicts: Verdicts | None = None  # of every row, examined or not
        self.examined = NO_ROWS  # rows, in the order visited
        self.feasible = NO_ROWS  # those of them that passed
        self.scores: list[PluginScores] = []
        self.totals = NO_ROWS
        self.permit_timeouts: dict[str, float] = {}
        self.extender_replies: dict[str, dict[str, object]] = {}  # by verb, then by URL prefix
        self.timings: list[Timing] = []
        self.node = ""  # the one selected
        self.remedy: Remedy | None = None
        self.remedied_by = ""
        # Set when it fails, as in the PodScheduled condition.
        self.reason = ""
        self.message = ""
        self.rejected_by: tuple[str, ...] = ()

    def note(self, point: str, plugin: str, outcome: str) -> None:
        self.steps.setdefault(point, {})[plugin] = outcome

    def reject(self, message: str, plugins: tuple[str, ...]) -> None:
        self.reason, self.message, self.rejected_by = "Unschedulable", message, plugins

    def fail(self, message: str) -> None:
        self.reason, self.message, self.rejected_by = "SchedulerError", message, ()
