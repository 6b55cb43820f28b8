"""The scheduling cycle: find the feasible nodes, score them and pick one, or say why there is none."""

from random import Random
from typing import NamedTuple

import numpy as np

from kubesim.scheduler.arrays import Ints, highest, lowest, zeros
from kubesim.scheduler.attempt import PluginScores
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import foresee
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Plugin, Rejection, Remedy
from kubesim.scheduler.verdicts import Verdicts, unavailable_message

MIN_NODES_TO_FIND = 100
MIN_PERCENTAGE = 5


class DeadEnd(NamedTuple):
    verdicts: Verdicts
    message: str


def nodes_to_find(nodes: int, percentage: int) -> int:
    """How many feasible nodes end the search."""
    if nodes < MIN_NODES_TO_FIND:
        return nodes
    percentage = percentage or max(50 - nodes // 125, MIN_PERCENTAGE)
    return max(nodes * percentage // 100, MIN_NODES_TO_FIND)


class Placer:
    def __init__(self, ties: Random) -> None:
        self.ties = ties
        self.next_start = 0  # Each search goes on where the last one stopped.

    def place(self, cycle: Cycle) -> None:
        """Gives the attempt its node, or its reason. Raises AttemptError."""
        cycle.foresight = foresee(cycle)
        if dead_end := self.search(cycle):
            return self.give_up(cycle, dead_end)
        self.score(cycle)
        self.select(cycle)

    def search(self, cycle: Cycle, *, try_nominated: bool = True) -> DeadEnd | None:
        """Fills in the attempt's examined and feasible rows."""
        attempt, table = cycle.attempt, cycle.table
        if not table.nodes:
            return DeadEnd(Verdicts(0), "no nodes available to schedule pods")
        if refused := cycle.run_pre_filters():
            plugin, refusal = refused
            verdicts = Verdicts(len(table))
            verdicts.add(plugin.name, Rejection(refusal.message, verdicts.feasible, refusal.resolvable))
            return DeadEnd(verdicts, f"0/{len(table)} nodes are available: {refusal.message}.")
        verdicts = attempt.verdicts = cycle.run_filters(NodeView(table))
        row = table.rows.get(cycle.nominated_node) if try_nominated else None
        if row is not None and not verdicts.rejected[row]:
            attempt.examined = attempt.feasible = np.array([row], np.int64)
        else:
            self._visit(cycle, verdicts)
        if len(attempt.feasible):
            return None
        return DeadEnd(verdicts, unavailable_message(len(table), verdicts.reasons()))

    def _visit(self, cycle: Cycle, verdicts: Verdicts) -> None:
        """Picks out the nodes that kube-scheduler, with one worker, would have looked at."""
        attempt, ring = cycle.attempt, cycle.table.search_ring
        if cycle.allowed is not None:
            ring = ring[cycle.allowed[ring]]
        if not (size := len(ring) // 2):
            return
        start = self.next_start % size
        wanted = nodes_to_find(size, cycle.profile.percentage_of_nodes) if cycle.profile.compares_nodes else 1
        if not verdicts.objections:
            attempt.examined = attempt.feasible = ring[start : start + min(wanted, size)]
        elif np.count_nonzero(feasible := verdicts.feasible):
            order = ring[start : start + size]
            passed = feasible.take(order[: 4 * wanted]).nonzero()[0]  # With room, the search ends among these.
            if len(passed) <= wanted and 4 * wanted < size:
                passed = feasible.take(order).nonzero()[0]
            # It stops on meeting one feasible node too many, and does not count that one.
            attempt.examined = order[: passed[wanted]] if len(passed) > wanted else order
            attempt.feasible = order.take(passed[:wanted])
        else:
            attempt.examined = ring[start : start + size]
        self.next_start = (self.next_start + len(attempt.examined)) % len(cycle.table.nodes)

    def give_up(self, cycle: Cycle, dead_end: DeadEnd) -> None:
        verdicts, message = dead_end
        if not cycle.table.nodes:
            return cycle.attempt.reject(message, ())
        remedy = cycle.attempt.remedy = _run_post_filters(cycle, verdicts)
        cycle.attempt.reject(f"{message} {remedy.message}".rstrip(), cycle.rejecting_plugins(verdicts))

    def score(self, cycle: Cycle) -> None:
        attempt, profile, foresight = cycle.attempt, cycle.profile, cycle.foresight
        if (size := len(attempt.feasible)) == 1:
            return
        nodes = NodeView(cycle.table, attempt.feasible)
        outcomes = attempt.steps["preScore"] = {}
        for plugin in profile.at["preScore"]:
            outcomes[plugin.name] = foresight.pre_score.get(plugin.name) or (
                "skip" if cycle.call("PreScore", plugin, plugin.pre_score, cycle, nodes) is SKIP else "success"
            )
        even_total, weighted = 0, []
        for plugin in profile.at["score"]:
            if outcomes.get(name := plugin.name) == "skip":
                continue
            if even := foresight.scores.get(name):
                attempt.scores.append(even.of(size))
                even_total += even.weighted
            else:
                raw, normalized = cycle.call("Score", plugin, _scores_of, plugin, cycle, nodes)
                weight = profile.weights[name]
                attempt.scores.append(PluginScores(name, weight, raw, normalized))
                weighted.append(normalized if weight == 1 else normalized * weight)
        attempt.totals = (weighted.pop() if weighted else zeros(size)) + even_total
        for each in weighted:
            attempt.totals += each

    def select(self, cycle: Cycle) -> None:
        attempt, position = cycle.attempt, 0
        if len(attempt.feasible) > 1:
            best = (attempt.totals == highest(attempt.totals)).nonzero()[0]
            position = best[self.ties.randrange(len(best))]
        attempt.node = attempt.node_names[attempt.feasible[position]]


def _scores_of(plugin: Plugin, cycle: Cycle, nodes: NodeView) -> tuple[Ints, Ints]:
    """The types and lengths are right: `guard` has seen to that for a plugin that is not built in."""
    raw = plugin.score(cycle, nodes)
    normalized = plugin.normalize_score(cycle, nodes, raw)
    if (wrong := highest(normalized)) > MAX_NODE_SCORE or (wrong := lowest(normalized)) < 0:
        raise AttemptError(
            f'plugin "{plugin.name}" returns an invalid score {wrong}, '
            f"it should in the range of [0, {MAX_NODE_SCORE}] after normalizing"
        )
    return raw, normalized


def _run_post_filters(cycle: Cycle, verdicts: Verdicts) -> Remedy:
    messages, nominated = [], None
    for plugin in cycle.profile.at["postFilter"]:
        remedy = cycle.call("PostFilter", plugin, plugin.post_filter, cycle, verdicts)
        if remedy.nominated or remedy.final:
            cycle.attempt.remedied_by = plugin.name
            return remedy
        messages.append(remedy.message)
        nominated = nominated if remedy.nominated is None else remedy.nominated
    return Remedy(", ".join(filter(None, messages)), nominated)
