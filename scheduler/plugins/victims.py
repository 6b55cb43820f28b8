"""Which pods must leave each candidate node for a preemptor to fit. All the nodes are tried together."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import Amounts
from kubesim.kube.selectors import Selector, selector_from
from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView, Without
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Profile


@dataclass
class Candidate:
    node: str
    victims: list[PodInfo]  # the most important first
    violations: int  # victims whose disruption budget does not allow it
    cost: tuple[float, ...] = field(init=False)

    def __post_init__(self) -> None:
        top, burden = self.victims[0], 0
        for victim in self.victims:
            burden += victim.priority + 2**31  # The offset makes every victim count, even one of negative priority.
        self.cost = self.violations, top.priority, burden, len(self.victims), -_start_time(top)


def _start_time(pod: PodInfo) -> float:
    started = pod.obj["status"].get("startTime")
    return parse_timestamp(started) if started else math.inf


def _importance(pod: PodInfo) -> tuple[int, str]:
    return -pod.priority, pod.obj["status"].get("startTime") or "not yet"  # Times sort as text, and before words.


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


class _Question:
    """What the latest preemptor asked. A node's answer holds for the next that asks the same."""

    def __init__(self, table: NodeTable, profile: Profile) -> None:
        self.asked: tuple[int, Amounts] | None = None


def choose_victims(cycle: Cycle, rows: Ints, budgets: Sequence[Object]) -> list[Candidate]:
    """The pod must fit each of these nodes once all its pods of lower priority have gone."""
    if budgets or not cycle.asks_only_room:
        return _choose_afresh(cycle, rows, budgets)
    table, asked = cycle.table, (cycle.pod.priority, cycle.pod.requests)
    if (question := table.remember(_Question, cycle.profile)).asked != asked:
        question.asked = asked  # A new object, so that no earlier note is about it.
    asked, notes, all_names = question.asked, table.placed.notes, table.names
    names, stamps = [all_names[row] for row in rows.tolist()], table.nominated.stamps.take(rows).tolist()
    # A note has the question, the stamp of the node's nominees, and the answer.
    unknown = {
        name: stamp
        for name, stamp in zip(names, stamps, strict=True)
        if (note := notes.get(name)) is None or note[0] is not asked or note[1] != stamp
    }
    if unknown:
        found = {each.node: each for each in _choose_afresh(cycle, np.array([*map(table.rows.get, unknown)]), ())}
        notes.update({name: (asked, stamp, found.get(name)) for name, stamp in unknown.items()})
    return [candidate for name in names if (candidate := notes[name][2])]


def _choose_afresh(cycle: Cycle, rows: Ints, budgets: Sequence[Object]) -> list[Candidate]:
    """The pods are put back one by one, protected and important ones first; those that break the fit are victims."""
    table = cycle.table
    selectors = [(budget, selector_from(budget["spec"].get("selector"))) for budget in budgets]
    selectors = [(budget, selector) for budget, selector in selectors if selector.requirements]
    priority, names = cycle.pod.priority, [table.nodes[row].name for row in rows.tolist()]
    lower = [[pod for pod in table.placed.on(name) if pod.priority < priority] for name in names]
    for on_node in lower:
        on_node.sort(key=_importance)
    pods, counts = list(chain.from_iterable(lower)), np.fromiter(map(len, lower), np.int64, len(lower))
    positions, firsts = np.repeat(np.arange(len(lower)), counts), np.repeat(np.cumsum(counts) - counts, counts)
    turns, protected = np.arange(len(pods)) - firsts, np.zeros(len(pods), np.bool_)
    if selectors:
        protected[:] = [flag for on_node in lower for flag in _protected(on_node, selectors)]
        turns[np.lexsort((~protected, positions))] = turns.copy()

    removal = Without(pods, positions, np.ones(len(pods), np.bool_))
    view = NodeView(table, rows).adjusted(removal)
    for turn in range(int(counts.max())):
        returning = turns == turn
        removal.absent[returning] = False
        removal.absent[returning] = cycle.run_filters(view).rejected[positions[returning]]

    victims: list[list[PodInfo]] = [[] for _ in names]
    for index, position in zip(removal.absent.nonzero()[0].tolist(), positions[removal.absent].tolist(), strict=True):
        victims[position].append(pods[index])
    violations = np.bincount(positions[removal.absent & protected], minlength=len(names)).tolist()
    return [Candidate(*each) for each in zip(names, victims, violations, strict=True) if each[1]]
