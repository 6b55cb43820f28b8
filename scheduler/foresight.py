"""Answers that are the same for all pods of one shape until a node changes, so that they are asked for only once.

Most plugins have nothing to say about most pods: they skip, pass every node, or give every node the same score.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kubesim.scheduler.arrays import highest, lowest
from kubesim.scheduler.attempt import PluginScores
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Plugin
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Profile
from kubesim.scheduler.shapes import Shape

if TYPE_CHECKING:
    from kubesim.scheduler.cycle import Cycle

# Up to this many nodes, every attempt calls every plugin, so that each explanation has the time of each.
MAX_NODES_WITHOUT = 100
ATTEMPTS_WITHOUT = 1  # Learning costs more than it saves if a shape has only one pod, as each of a DaemonSet's has.
BINDING_POINTS = ("reserve", "permit", "preBind")
EVERY_POINT = ("preFilter", "filter", "preScore", "score", "reserve", "preBind")


class SteadyPlugin(Plugin):
    """For built-in plugins only. A subclass must state `steady_at` again, or it is always called."""

    # Whether its filter goes only by the pod's requests and the node's own pods, and never fails for fewer of them.
    asks_only_room: ClassVar[bool] = False

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        """The points where, for this pod's Shape, the answer depends on nothing else but the nodes' facts.

        To name "reserve" or "preBind" is to say that the plugin does nothing there.
        """
        raise NotImplementedError


class EvenScores:
    """One plugin's score, where it is the same for every node."""

    def __init__(self, plugin: str, weight: int, raw: int, normalized: int) -> None:
        self.weighted = weight * normalized
        self._whole = PluginScores(plugin, weight, np.array([raw]), np.array([normalized]))
        self._latest = self._whole

    def of(self, nodes: int) -> PluginScores:
        if len(self._latest.raw) != nodes:
            plugin, weight, raw, normalized = self._whole
            self._latest = PluginScores(plugin, weight, raw.repeat(nodes), normalized.repeat(nodes))
        return self._latest


class Foresight:
    """Everything is by the plugin's name."""

    def __init__(self) -> None:
        self.attempts = 0
        self.pre_filter: dict[str, str] = {}  # "success" or "skip"
        self.pre_score: dict[str, str] = {}
        self.passing: set[str] = set()  # the filters that pass every node
        self.simple: set[str] = set()  # the filters that are steady, or ask only for room
        self.scores: dict[str, EvenScores] = {}
        self.binding: dict[str, dict[str, str]] | None = None  # the steps before Bind, if none of them does anything

    def learn(self, cycle: "Cycle") -> None:
        at, nodes, steady = cycle.profile.at, NodeView(cycle.table), set()
        for plugin in cycle.profile.plugins.values():
            if isinstance(plugin, SteadyPlugin) and "steady_at" in vars(type(plugin)):
                points = [each for each in plugin.steady_at(cycle.pod) if plugin in at[each]]
                steady.update([(point, plugin) for point in points])
                if "filter" in points or plugin.asks_only_room:
                    self.simple.add(plugin.name)
                with suppress(AttemptError):  # It fails again when its turn comes, if that does.
                    self._learn_filtering(cycle, nodes, plugin, points)
                    self._learn_scoring(cycle, nodes, plugin, points)
        if steady.issuperset((point, plugin) for point in BINDING_POINTS for plugin in at[point]):
            self.binding = {
                point: {each.name: "success" for each in at[point]} for point in BINDING_POINTS if at[point]
            }

    def _learn_filtering(self, cycle: "Cycle", nodes: NodeView, plugin: Plugin, points: list[str]) -> None:
        if "preFilter" in points:
            if (result := cycle.call("PreFilter", plugin, plugin.pre_filter, cycle)) in (None, SKIP):
                self.pre_filter[plugin.name] = "skip" if result is SKIP else "success"
            if result is not None:
                return
        if "filter" in points and cycle.call("Filter", plugin, _passes_all, plugin, cycle, nodes):
            self.passing.add(plugin.name)

    def _learn_scoring(self, cycle: "Cycle", nodes: NodeView, plugin: Plugin, points: list[str]) -> None:
        if "preScore" in points:
            skipped = cycle.call("PreScore", plugin, plugin.pre_score, cycle, nodes) is SKIP
            self.pre_score[plugin.name] = "skip" if skipped else "success"
            if skipped:
                return
        if "score" in points:
            raw = cycle.call("Score", plugin, plugin.score, cycle, nodes)
            if (score := lowest(raw)) == highest(raw):
                normalized = plugin.normalize_score(cycle, NodeView(cycle.table, np.array([0])), raw[:1]).item()
                if 0 <= normalized <= MAX_NODE_SCORE:
                    weight = cycle.profile.weights[plugin.name]
                    self.scores[plugin.name] = EvenScores(plugin.name, weight, score, normalized)


NOTHING_FORESEEN = Foresight()


def foresee(cycle: "Cycle") -> Foresight:
    """Not for an attempt that waits for extenders, during which a node may change."""
    if len(cycle.table.nodes) <= MAX_NODES_WITHOUT:
        return NOTHING_FORESEEN
    foresight = cycle.table.remember(_blank, cycle.profile, cycle.pod.shape)
    if foresight.attempts == ATTEMPTS_WITHOUT:
        foresight.learn(cycle)
    foresight.attempts += 1
    return foresight


def _blank(table: NodeTable, profile: Profile, shape: Shape) -> Foresight:
    return Foresight()


def _passes_all(plugin: Plugin, cycle: "Cycle", nodes: NodeView) -> bool:
    return not any(np.count_nonzero(rejection.nodes) for rejection in plugin.filter(cycle, nodes))
