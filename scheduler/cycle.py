"""One pod's passage through the extension points, and the filter phase that several of them share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from kubesim.scheduler.arrays import Mask
from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.foresight import NOTHING_FORESEEN
from kubesim.scheduler.invocation import Invoker
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView, WithNominees
from kubesim.scheduler.plugin import SKIP, OnlyNodes, Plugin, Refusal, Rejection
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Profile
from kubesim.scheduler.verdicts import Verdicts

if TYPE_CHECKING:
    from kubesim.scheduler.plugins.victims import Candidate

T = TypeVar("T")
_UNKNOWN = object()
FindCandidates = Callable[[], list["Candidate"]]


class Cycle:
    def __init__(self, pod: PodInfo, profile: Profile, table: NodeTable, now: float) -> None:
        self.pod = pod
        self.profile = profile
        self.table = table
        self.attempt = Attempt(now, profile.name, table.names)
        self.call = Invoker(self.attempt.timings.append).call
        self.foresight = NOTHING_FORESEEN
        self.nominated_node = ""  # the node held for this pod by an earlier preemption
        self.allowed: Mask | None = None  # the rows that PreFilter left, if it narrowed them
        # Set when extenders have a say in preemption: stands in for the search, with None if they allow no candidate.
        self.review_candidates: Callable[[FindCandidates], list[Candidate] | None] | None = None
        self._filters = profile.at["filter"]
        self._state: dict[object, Any] = {}

    def once(self, compute: Callable[["Cycle"], T]) -> T:
        """A plugin's state for this pod: `compute(cycle)` on first use, the same result after that."""
        state: T = self._state.get(compute, _UNKNOWN)
        if state is _UNKNOWN:
            state = self._state[compute] = compute(self)
        return state

    def run_pre_filters(self) -> tuple[Plugin, Refusal] | None:
        """Settles which filters run and on which nodes, or returns the plugin that turned the pod down."""
        outcomes = self.attempt.steps["preFilter"] = {}
        refused: tuple[Plugin, Refusal] | None = None
        names: set[str] | None = None
        foreseen, passing = self.foresight.pre_filter, self.foresight.passing
        for plugin in self.profile.at["preFilter"]:
            if (name := plugin.name) in foreseen:
                outcomes[name] = foreseen[name]
                continue
            result = self.call("PreFilter", plugin, plugin.pre_filter, self)
            if result is SKIP or result is None:
                outcomes[name] = "success" if result is None else "skip"
                continue
            if isinstance(result, OnlyNodes):
                names = set(result.names) if names is None else names.intersection(result.names)
                self.attempt.only_nodes[plugin.name] = sorted(result.names)
                if not names:
                    result = Refusal(_no_common_node(sorted(self.attempt.only_nodes)))
            outcomes[name] = result.message if isinstance(result, Refusal) else "success"
            if isinstance(result, Refusal):
                refused = plugin, result
                if not result.resolvable:
                    break
        filters, self._filters = self._filters, []
        for plugin in filters:
            if outcomes.get(name := plugin.name) != "skip":
                self.attempt.filters.append(name)
                if name not in passing:
                    self._filters.append(plugin)
        if names is not None:
            self.allowed = np.zeros(len(self.table), np.bool_)
            self.allowed[[self.table.rows[name] for name in names if name in self.table.rows]] = True
        return refused

    @property
    def asks_only_room(self) -> bool:
        """Whether other pods matter to the filters only by the room that they take on a node."""
        return all(plugin.name in self.foresight.simple for plugin in self._filters)

    def run_filters(self, nodes: NodeView) -> Verdicts:
        """Where pods are nominated, the pod must fit both with them and without: they may never arrive."""
        if not self.table.nominated:
            return self._judge(nodes)
        verdicts = self._judge(nodes.adjusted(WithNominees(self.pod.priority)))
        if self.asks_only_room:
            return verdicts
        passed = verdicts.feasible
        for plugin, each in self._judge(nodes).objections if np.count_nonzero(passed) else ():
            verdicts.add(plugin, Rejection(each.reason, each.nodes & passed, each.resolvable, each.detail))
        return verdicts

    def _judge(self, nodes: NodeView) -> Verdicts:
        verdicts = Verdicts(len(nodes))
        if self.allowed is not None:
            narrowers = sorted(self.attempt.only_nodes)
            reason = f"node(s) didn't satisfy plugin(s) [{' '.join(narrowers)}]"
            verdicts.add(PRE_FILTER, Rejection(reason, ~nodes.take(self.allowed)))
        for plugin in self._filters:
            self.call("Filter", plugin, self._filter, plugin, nodes, verdicts)
        return verdicts

    def _filter(self, plugin: Plugin, nodes: NodeView, verdicts: Verdicts) -> None:
        for rejection in plugin.filter(self, nodes):
            verdicts.add(plugin.name, rejection)

    def rejecting_plugins(self, verdicts: Verdicts) -> tuple[str, ...]:
        names: dict[str, None] = {}
        for plugin, _ in verdicts.decisive():
            names |= dict.fromkeys(self.attempt.only_nodes if plugin == PRE_FILTER else (plugin,))
        return tuple(names)


# Stands for a plugin's name on the nodes that PreFilter ruled out.
PRE_FILTER = "PreFilter"


def _no_common_node(plugins: list[str]) -> str:
    if len(plugins) == 1:
        return f"node(s) didn't satisfy plugin {plugins[0]}"
    return f"node(s) didn't satisfy plugin(s) [{' '.join(plugins)}] simultaneously"
