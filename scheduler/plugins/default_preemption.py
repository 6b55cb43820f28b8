from collections import Counter
from functools import partial
from operator import attrgetter

import numpy as np

from kubesim.kube import writes
from kubesim.kube.clock import timestamp
from kubesim.kube.errors import ApiError
from kubesim.kube.events import reference_to
from kubesim.kube.marks import is_dormant
from kubesim.kube.names import PREEMPTED
from kubesim.kube.objects import EMPTY, Object, condition_of
from kubesim.kube.resources import DISRUPTION_BUDGETS, PODS
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView, WithoutLowerPriority
from kubesim.scheduler.plugin import Plugin, Refusal, Remedy
from kubesim.scheduler.plugins.victims import Candidate, choose_victims
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import POD_COUNT, BelowPriority
from kubesim.scheduler.verdicts import Verdicts, unavailable_message


class DefaultPreemption(Plugin):
    name = "DefaultPreemption"
    watches = (DISRUPTION_BUDGETS,)
    retry_on = ()

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        self._evictions: Counter[str] = Counter()  # unanswered deletions, by the preemptor's UID

    def pre_enqueue(self, pod: PodInfo) -> Refusal | None:
        """Tried again before its victims are seen to leave, the pod would choose more of them."""
        return Refusal("waiting for the preemption for this pod to be finished") if pod.uid in self._evictions else None

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> Remedy:
        hopeful = verdicts.resolvable()
        if why := self._ineligible(cycle, hopeful, verdicts):
            return Remedy(f"preemption: not eligible due to {why}.")
        priority, table = cycle.pod.priority, cycle.table
        has_victims, hopes = hopeful, int(np.count_nonzero(hopeful))
        if hopes:
            has_victims = hopeful & (table.placed.totals(BelowPriority(POD_COUNT, priority)) > 0)
        chances = int(np.count_nonzero(has_victims))
        reasons = {
            "Preemption is not helpful for scheduling": len(table) - hopes,
            "No preemption victims found for incoming pod": hopes - chances,
        }
        if chances:
            emptied = cycle.run_filters(NodeView(table).adjusted(WithoutLowerPriority(priority)))
            find = partial(self._candidates, cycle, hopeful, has_victims & emptied.feasible)
            candidates = cycle.review_candidates(find) if cycle.review_candidates else find()
            if candidates is None:
                return Remedy("preemption: no candidate node for preemption")
            if candidates:
                best = min(candidates, key=attrgetter("cost"))
                if is_dormant(cycle.pod.obj):  # An import must not delete running pods.
                    would = f"it would evict {', '.join(map(str, best.victims))} from node {best.node}"
                    return Remedy(f"preemption: held back for an imported pod; {would}.")
                self._evict(cycle, best)
                return Remedy(nominated=best.node, victims=tuple(best.victims))
            reasons = Counter(reasons) + emptied.reasons(has_victims)
        return Remedy(f"preemption: {unavailable_message(len(table), reasons)}", nominated="")

    def _ineligible(self, cycle: Cycle, hopeful: Mask, verdicts: Verdicts) -> str | None:
        if cycle.pod.spec.get("preemptionPolicy") == "Never":
            return "preemptionPolicy=Never"
        row = cycle.table.rows.get(cycle.nominated_node)
        possible = row is not None and (hopeful[row] or not verdicts.rejected[row])
        for pod in cycle.table.placed.on(cycle.nominated_node) if possible else ():
            mark = condition_of(pod.obj, "DisruptionTarget") or EMPTY
            preempted = mark.get("status") == "True" and mark.get("reason") == PREEMPTED
            if pod.terminating and preempted and pod.priority < cycle.pod.priority:
                return "a terminating pod on the nominated node"
        return None

    def _candidates(self, cycle: Cycle, hopeful: Mask, workable: Mask) -> list[Candidate]:
        """From a random start, until there are enough and one of them breaks no disruption budget."""
        order = cycle.table.search_order
        order = order[hopeful[order]]
        share = len(order) * self.args["minCandidateNodesPercentage"] // 100
        enough = max(share, self.args["minCandidateNodesAbsolute"], 1)
        first = self.handle.random.randrange(len(order))
        order = np.concatenate((order[first:], order[:first]))
        rows: Ints = order[workable[order]]
        budgets = list(self.handle.cache.all(DISRUPTION_BUDGETS).values())
        found: list[Candidate] = []
        for start in range(0, len(rows), enough):
            found += choose_victims(cycle, rows[start : start + enough], budgets)
            harmless = next((index for index, each in enumerate(found) if not each.violations), None)
            if harmless is not None and len(found) >= enough:
                return found[: max(enough, harmless + 1)]
        return found

    def _evict(self, cycle: Cycle, candidate: Candidate) -> None:
        handle, preemptor = self.handle, cycle.pod

        def answered(error: ApiError | None) -> None:
            self._evictions[preemptor.uid] -= 1
            if not self._evictions[preemptor.uid]:
                del self._evictions[preemptor.uid]
            if error and error.code != 404:
                handle.activate(preemptor)
            handle.recheck(preemptor)

        for victim in candidate.victims:
            if handle.is_waiting(victim):
                handle.reject(victim, "preempted")
            else:
                self._evictions[preemptor.uid] += 1
                changes = {"status": {"conditions": [self._mark(victim)]}}
                handle.client.send(writes.patch(PODS, victim.obj, changes, "status", strategic=True))
                handle.client.send(writes.delete(PODS, victim.obj), answered)
            message, related = (
                f"Preempted by pod {preemptor.uid} on node {candidate.node}",
                reference_to(PODS, preemptor.obj),
            )
            handle.client.send(
                handle.events.event(
                    handle.profile, PODS, victim.obj, "Preempted", message, action="Preempting", related=related
                )
            )
        for nominee in list(cycle.table.nominated.on(candidate.node)):
            if nominee.priority < preemptor.priority:
                handle.drop_nomination(nominee)

    def _mark(self, victim: PodInfo) -> Object:
        return {
            "type": "DisruptionTarget",
            "status": "True",
            "reason": PREEMPTED,
            "message": f"{self.handle.profile}: preempting to accommodate a higher priority pod",
            "lastTransitionTime": timestamp(self.handle.clock.now()),
            "observedGeneration": victim.obj["metadata"].get("generation"),
        }
