"""Scores that depend only on a pod's requests and on each node's own pods, kept through a run of equal requests."""

from collections.abc import Callable

from kubesim.kube.pod_resources import Amounts
from kubesim.scheduler.arrays import Ints, highest
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView

Scorer = Callable[[NodeView, Amounts], Ints]

# Scoring the whole table costs as much as a few attempts do, so it waits for this many in a row that ask alike.
RUN_WORTH_KEEPING = 8


def kept_scores(score: Scorer, nodes: NodeView, requests: Amounts) -> Ints:
    """The same as `score(nodes, requests)`."""
    if nodes.rows is None or nodes.adjustments:
        return score(nodes, requests)
    run, placed = nodes.table.remember(_new_run, score), nodes.table.placed
    if requests != run.requests:
        run.requests, run.length, run.scores = requests, 0, None
    run.length += 1
    if run.length < RUN_WORTH_KEEPING:
        return score(nodes, requests)
    if run.scores is None:
        run.scores, run.stamp = score(NodeView(nodes.table), requests), placed.last_stamp
    elif highest(placed.stamps.take(nodes.rows)) > run.stamp:
        # Searches take the nodes in turn, so this comes about once for each time round the table.
        changed = (placed.stamps > run.stamp).nonzero()[0]
        run.scores[changed], run.stamp = score(NodeView(nodes.table, changed), requests), placed.last_stamp
    return run.scores.take(nodes.rows)


class _Run:
    def __init__(self) -> None:
        self.requests: Amounts = {}
        self.length = 0
        self.scores: Ints | None = None  # by row
        self.stamp = 0  # the ledger's last, when they were right


def _new_run(table: NodeTable, score: Scorer) -> _Run:
    return _Run()
