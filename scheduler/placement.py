"""The scheduling cycle: find the feasible nodes, score them and pick one, or say why there is none."""

from random import Random
from typing import NamedTuple

import numpy as np

from kubesim.scheduler.arrays import Ints, Mask, zeros
from kubesim.scheduler.attempt import PluginScores
from kubesim.scheduler.cycle import Cycle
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
        if row is not None and verdicts.feasible[row]:
            attempt.examined = attempt.feasible = np.array([row], np.int64)
        else:
            self._visit(cycle, verdicts.feasible)
        if len(attempt.feasible):
            return None
        return DeadEnd(verdicts, unavailable_message(len(table), verdicts.reasons()))

    def _visit(self, cycle: Cycle, feasible: Mask) -> None:
        """Picks out the nodes that kube-scheduler, with one worker, would have looked at."""
        order = cycle.table.search_order
        if cycle.allowed is not None:
            order = order[cycle.allowed[order]]
        if not len(order):
            return
        start = self.next_start % len(order)
        wanted = nodes_to_find(len(order), cycle.profile.percentage_of_nodes) if cycle.profile.compares_nodes else 1
        nearby = order[start : start + 2 * wanted]  # In a large cluster with room, the search ends among these.
        if len(passed := feasible.take(nearby).nonzero()[0]) > wanted:
            order = nearby
        else:
            order = np.concatenate((order[start:], order[:start]))
            passed = feasible.take(order).nonzero()[0]
        # It stops on meeting one feasible node too many, and does not count that one.
        visited = int(passed[wanted]) if len(passed) > wanted else len(order)
        cycle.attempt.examined, cycle.attempt.feasible = order[:visited].copy(), order.take(passed[:wanted])
        self.next_start = (self.next_start + visited) % len(cycle.table)

    def give_up(self, cycle: Cycle, dead_end: DeadEnd) -> None:
        verdicts, message = dead_end
        if not cycle.table.nodes:
            return cycle.attempt.reject(message, ())
        remedy = cycle.attempt.remedy = _run_post_filters(cycle, verdicts)
        cycle.attempt.reject(f"{message} {remedy.message}".rstrip(), cycle.rejecting_plugins(verdicts))

    def score(self, cycle: Cycle) -> None:
        attempt = cycle.attempt
        if len(attempt.feasible) == 1:
            return
        nodes = NodeView(cycle.table, attempt.feasible)
        outcomes = attempt.steps["preScore"] = {}
        for plugin in cycle.profile.at["preScore"]:
            skipped = cycle.call("PreScore", plugin, plugin.pre_score, cycle, nodes) is SKIP
            outcomes[plugin.name] = "skip" if skipped else "success"
        attempt.totals = zeros(len(nodes))
        for plugin in cycle.profile.at["score"]:
            if outcomes.get(plugin.name) != "skip":
                raw, normalized = cycle.call("Score", plugin, _scores_of, plugin, cycle, nodes)
                weight = cycle.profile.weights[plugin.name]
                attempt.scores.append(PluginScores(plugin.name, weight, raw, normalized))
                attempt.totals += normalized if weight == 1 else normalized * weight

    def select(self, cycle: Cycle) -> None:
        attempt, position = cycle.attempt, 0
        if len(attempt.feasible) > 1:
            best = (attempt.totals == attempt.totals.max()).nonzero()[0]
            position = best[self.ties.randrange(len(best))]
        attempt.node = attempt.node_names[attempt.feasible[position]]


def _scores_of(plugin: Plugin, cycle: Cycle, nodes: NodeView) -> tuple[Ints, Ints]:
    raw = np.asarray(plugin.score(cycle, nodes), np.int64)
    normalized = np.asarray(plugin.normalize_score(cycle, nodes, raw), np.int64)
    if raw.shape != (len(nodes),) or normalized.shape != raw.shape:
        raise ValueError(f"it must return one score for each of the {len(nodes)} nodes")
    if np.count_nonzero(normalized.view(np.uint64) > MAX_NODE_SCORE):  # Unsigned, a negative score is a huge one.
        wrong = normalized.max() if normalized.max() > MAX_NODE_SCORE else normalized.min()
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
