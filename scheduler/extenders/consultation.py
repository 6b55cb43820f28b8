"""An attempt in which extenders have a say.

As in kube-scheduler, no other pod is tried while they think. The cluster does go on changing, so their advice is kept
by node name, and applied only after the filters have judged the cluster as it is when the advice arrives.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import partial

import numpy as np

from kubesim.kube.component import Client
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.attempt import PluginScores
from kubesim.scheduler.cycle import PRE_FILTER, Cycle
from kubesim.scheduler.extenders.extender import Extender, Filtered, Victims
from kubesim.scheduler.extenders.rounds import Advice, ask_about_nodes, ask_about_victims
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.node_view import NodeView, Without
from kubesim.scheduler.placement import DeadEnd, Placer
from kubesim.scheduler.plugin import MAX_NODE_SCORE, Rejection
from kubesim.scheduler.plugins.victims import Candidate
from kubesim.scheduler.verdicts import Verdicts, unavailable_message

MAX_EXTENDER_SCORE = 10
LEFT_OUT = "node(s) were left out by an extender, without a reason"
NOT_EXAMINED = "node(s) were not examined"


class Progress(Enum):
    WAITING = auto()
    DECIDED = auto()  # The attempt has a node or a reason.
    OVERTAKEN = auto()  # The cluster changed so that the advice decides nothing: the pod must start again.


class _Interruption(AttemptError):
    """Leaves PostFilter half way."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress


class Consultation:
    def __init__(
        self, new_cycle: Callable[[], Cycle], placer: Placer, client: Client, changes: Callable[[], int]
    ) -> None:
        """`changes` counts the changes to the cluster that the scheduler has seen."""
        self._new_cycle, self._placer, self._client, self._changes = new_cycle, placer, client, changes
        self.cycle = new_cycle()
        self._extenders = self.cycle.profile.extenders
        self._began = self._judged_at = changes()
        self._next_step: Callable[[], Progress] | None = self._search
        self._try_nominated = True
        self._dead_end: DeadEnd | None = None
        self._on_nodes = Advice()
        self._passed_filters: set[str] = set()
        self._offered: list[str] = []
        self._examined: list[str] = []

    @property
    def saw_changes(self) -> bool:
        return self._changes() != self._began

    def advance(self) -> Progress:
        step, self._next_step = self._next_step, None
        try:
            return step() if step else Progress.WAITING
        except _Interruption as interruption:
            return interruption.progress
        except AttemptError as error:
            self.cycle.attempt.fail(str(error))
            return Progress.DECIDED

    def _ask(self, call: Callable[[], Advice], then: Callable[[Advice], Progress]) -> Progress:
        def arrived(advice: Advice) -> None:
            self._next_step = partial(then, advice)

        self._client.offload(call, arrived)
        return Progress.WAITING

    def _wanted(self, *verbs: str) -> bool:
        return any(each.handles(verb, self.cycle.pod.obj) for each in self._extenders for verb in verbs)

    def _search(self) -> Progress:
        cycle, attempt = self.cycle, self.cycle.attempt
        self._dead_end = self._placer.search(cycle, try_nominated=self._try_nominated)
        self._offered, self._examined = self._names(attempt.feasible), self._names(attempt.examined)
        self._passed_filters = self._feasible_names()
        if self._dead_end or not self._wanted("filter", *(("prioritize",) if self._offered[1:] else ())):
            return self._decide()
        nodes = {(node := cycle.table.nodes[row]).name: node.obj for row in attempt.feasible.tolist()}
        return self._ask(partial(ask_about_nodes, self._extenders, cycle.pod.obj, nodes), self._nodes_advised)

    def _nodes_advised(self, advice: Advice) -> Progress:
        self._on_nodes = advice
        shifted = self._catch_up()
        self.cycle.attempt.extender_replies.update(advice.replies)
        if advice.error:
            raise AttemptError(advice.error)
        self._apply_filters()
        if self._dead_end and shifted:
            return Progress.OVERTAKEN
        if self._dead_end and self._try_nominated and self._examined == [self.cycle.nominated_node]:
            self.cycle, self._on_nodes, self._try_nominated = self._new_cycle(), Advice(), False
            return self._search()
        return self._decide()

    def _decide(self) -> Progress:
        cycle = self.cycle
        if self._dead_end:
            if self._wanted("preempt"):
                cycle.review_candidates = self._propose_victims
            self._placer.give_up(cycle, self._dead_end)
            return Progress.DECIDED
        self._placer.score(cycle)
        attempt, names = cycle.attempt, self._names(cycle.attempt.feasible)
        for extender, scores in self._on_nodes.scores if names[1:] else ():
            raw = np.array([scores.get(name, 0) for name in names], np.int64)
            scaled = raw * (MAX_NODE_SCORE // MAX_EXTENDER_SCORE)
            attempt.scores.append(PluginScores(extender.name, extender.weight, raw, scaled))
            attempt.totals += scaled * extender.weight
        self._placer.select(cycle)
        return Progress.DECIDED

    def _catch_up(self) -> bool:
        """Judges the nodes again if anything has changed. True if other nodes pass the filters now."""
        if self._judged_at == self._changes():
            return False
        self._judged_at, earlier = self._changes(), self.cycle.attempt
        cycle = self.cycle = self._new_cycle()
        attempt = cycle.attempt
        attempt.timings += earlier.timings
        if not cycle.table.nodes or cycle.run_pre_filters():
            raise _Interruption(Progress.OVERTAKEN)
        feasible = (verdicts := cycle.run_filters(NodeView(cycle.table))).feasible
        offered, examined = self._rows(self._offered), self._rows(self._examined)
        attempt.verdicts, attempt.feasible = verdicts, offered[feasible[offered]]
        attempt.examined = examined[~feasible[examined] | self._mask(self._offered)[examined]]
        return self._feasible_names() != self._passed_filters

    def _apply_filters(self) -> None:
        attempt, table = self.cycle.attempt, self.cycle.table
        assert attempt.verdicts
        for extender, result in self._on_nodes.filtered:
            self._apply_filter(attempt.verdicts, extender, result)
        if len(attempt.feasible):
            return
        # The search may have stopped early, and preemption must look only at the nodes that it reached.
        verdicts, unseen = Verdicts(len(table)), np.ones(len(table), np.bool_)
        unseen[attempt.examined] = False
        if self.cycle.allowed is not None:
            unseen &= self.cycle.allowed
        verdicts.add(PRE_FILTER, Rejection(NOT_EXAMINED, unseen))
        for plugin, rejection in attempt.verdicts.objections:
            verdicts.add(plugin, rejection._replace(nodes=rejection.nodes & ~unseen))
        reasons = verdicts.reasons()
        del reasons[NOT_EXAMINED], reasons[LEFT_OUT]  # kube-scheduler's message does not count these.
        self._dead_end = DeadEnd(verdicts, unavailable_message(len(table), reasons))

    def _apply_filter(self, verdicts: Verdicts, extender: Extender, result: Filtered) -> None:
        attempt, kept = self.cycle.attempt, set(result.kept)
        rejected: dict[tuple[str, bool], list[str]] = {}
        for name in self._names(attempt.feasible):
            if name not in kept:
                resolvable = name in result.failed and name not in result.hopeless
                reason = result.hopeless.get(name) or result.failed.get(name) or LEFT_OUT
                rejected.setdefault((reason, resolvable), []).append(name)
        for (reason, resolvable), names in rejected.items():
            verdicts.add(extender.name, Rejection(reason, self._mask(names), resolvable))
        attempt.feasible = attempt.feasible[verdicts.feasible[attempt.feasible]]

    def _propose_victims(self, find: Callable[[], list[Candidate]]) -> list[Candidate]:
        if not (candidates := find()):
            return []
        proposed = {each.node: Victims([pod.uid for pod in each.victims], each.violations) for each in candidates}
        pods_on = {node: {pod.uid: pod.obj for pod in self.cycle.table.placed.on(node)} for node in proposed}
        call = partial(ask_about_victims, self._extenders, self.cycle.pod.obj, proposed, pods_on)
        raise _Interruption(self._ask(call, self._victims_advised))

    def _victims_advised(self, advice: Advice) -> Progress:
        stale = self._judged_at != self._changes()
        if self._catch_up():
            return Progress.OVERTAKEN
        if stale:
            self._apply_filters()
        cycle, dead_end = self.cycle, self._dead_end
        assert dead_end
        cycle.attempt.extender_replies.update({**self._on_nodes.replies, **advice.replies})
        if advice.error:
            message = f"{dead_end.message} preemption: {advice.error}"
            cycle.attempt.reject(message, cycle.rejecting_plugins(dead_end.verdicts))
            return Progress.DECIDED
        found = (self._candidate(node, victims, check_fit=stale) for node, victims in advice.victims.items())
        if not (candidates := [each for each in found if each]) and advice.victims:
            return Progress.OVERTAKEN
        cycle.review_candidates = lambda _: candidates or None
        self._placer.give_up(cycle, dead_end)
        return Progress.DECIDED

    def _candidate(self, node: str, victims: Victims, *, check_fit: bool) -> Candidate | None:
        table = self.cycle.table
        present = {pod.uid: pod for pod in table.placed.on(node)}
        pods = sorted((present[uid] for uid in victims.uids if uid in present), key=lambda pod: -pod.priority)
        if node not in table.rows or not pods:
            return None
        removal = Without(pods, np.zeros(len(pods), np.int64), np.ones(len(pods), np.bool_))
        if check_fit and not self.cycle.run_filters(NodeView(table, self._rows([node])).adjusted(removal)).feasible[0]:
            return None
        return Candidate(node, pods, victims.violations)

    def _names(self, rows: Ints) -> list[str]:
        names = self.cycle.attempt.node_names
        return [names[row] for row in rows.tolist()]

    def _feasible_names(self) -> set[str]:
        verdicts = self.cycle.attempt.verdicts
        return set(self._names(np.flatnonzero(verdicts.feasible))) if verdicts else set()

    def _rows(self, names: Iterable[str]) -> Ints:
        rows = self.cycle.table.rows
        return np.array([rows[name] for name in names if name in rows], np.int64)

    def _mask(self, names: Sequence[str]) -> Mask:
        mask = np.zeros(len(self.cycle.table), np.bool_)
        mask[self._rows(names)] = True
        return mask
