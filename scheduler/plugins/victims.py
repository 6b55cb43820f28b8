"""Which pods must leave each candidate node for a preemptor to fit. All the nodes are tried together."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import Object
from kubesim.kube.selectors import Selector, selector_from
from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView, Without
from kubesim.scheduler.pod_info import PodInfo


class Candidate(NamedTuple):
    node: str
    victims: list[PodInfo]  # the most important first
    violations: int  # victims whose disruption budget does not allow it

    def cost(self) -> tuple[float, ...]:
        top = self.victims[0]
        # The offset makes every victim count, even one of negative priority.
        burden = sum(victim.priority + 2**31 for victim in self.victims)
        return self.violations, top.priority, burden, len(self.victims), -_start_time(top)


def _start_time(pod: PodInfo) -> float:
    started = pod.obj["status"].get("startTime")
    return parse_timestamp(started) if started else math.inf


def _importance(pod: PodInfo) -> tuple[int, float]:
    return -pod.priority, _start_time(pod)


def _protected(pods: Sequence[PodInfo], budgets: Sequence[tuple[Object, Selector]]) -> list[bool]:
    """Whether each pod's eviction would break a budget, were they evicted in this order."""
    spent: Counter[int] = Counter()
    protected = [False] * len(pods)
    for position, pod in enumerate(pods):
        for number, (budget, selector) in enumerate(budgets):
            covered = pod.labels and budget["metadata"]["namespace"] == pod.namespace and selector.matches(pod.labels)
            if covered and pod.name not in budget["status"].get("disruptedPods", ()):
                spent[number] += 1
                protected[position] |= spent[number] > budget["status"]["disruptionsAllowed"]
    return protected


def choose_victims(cycle: Cycle, rows: Ints, budgets: Sequence[Object]) -> list[Candidate]:
    """The pod must fit each of these nodes once all its pods of lower priority have gone.

    They are then put back one by one, protected and important ones first; those that break the fit are the victims.
    """
    table = cycle.table
    selectors = [(budget, selector_from(budget["spec"].get("selector"))) for budget in budgets]
    selectors = [(budget, selector) for budget, selector in selectors if selector.requirements]
    pods: list[PodInfo] = []
    places: list[tuple[int, int, bool]] = []  # each pod's node, its turn to be put back, and whether it is protected
    for position, row in enumerate(rows.tolist()):
        on_node = table.placed.on(table.nodes[row].name)
        lower = sorted((pod for pod in on_node if pod.priority < cycle.pod.priority), key=_importance)
        flagged = sorted(zip(lower, _protected(lower, selectors), strict=True), key=lambda pair: not pair[1])
        pods += (pod for pod, _ in flagged)
        places += ((position, turn, protected) for turn, (_, protected) in enumerate(flagged))
    positions, turns, _ = np.array(places, np.int64).T

    removal = Without(pods, positions, np.ones(len(pods), np.bool_))
    view = NodeView(table, rows).adjusted(removal)
    for turn in range(int(turns.max()) + 1):
        returning = turns == turn
        removal.absent[returning] = False
        removal.absent[returning] = ~cycle.run_filters(view).feasible[positions[returning]]

    victims: dict[int, list[int]] = {}
    for index in np.flatnonzero(removal.absent).tolist():
        victims.setdefault(places[index][0], []).append(index)
    return [
        Candidate(
            view.node(position).name,
            sorted((pods[i] for i in chosen), key=_importance),
            sum(places[i][2] for i in chosen),
        )
        for position, chosen in victims.items()
    ]
