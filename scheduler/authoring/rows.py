"""Several numbers for each node, from the node and its pods: for what no sum over pods can express."""

import itertools
import operator
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.authoring.columns import require_lasting
from kubesim.scheduler.authoring.per_node import Node
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.tallies import PodCount

Measure = Callable[..., Iterable[int]]

_versions = itertools.count(1)


def _new_version(_: NodeInfo) -> int:
    """As a column, this changes whenever a node does."""
    return next(_versions)


def _grown(matrix: Ints, height: int, width: int) -> Ints:
    missing = max(height - matrix.shape[0], 0), max(width - matrix.shape[1], 0)
    return np.pad(matrix, ((0, missing[0]), (0, missing[1]))) if any(missing) else matrix


def _with_row(matrix: Ints, row: int, numbers: Iterable[int]) -> Ints:
    values = [operator.index(each) for each in numbers]
    matrix = _grown(matrix, 0, len(values))
    matrix[row] = values + [0] * (matrix.shape[1] - len(values))
    return matrix


class _Rows:
    def __init__(self) -> None:
        self.matrix: Ints = np.zeros((0, 0), np.int64)
        self.measured_at: Ints = np.zeros((0, 2), np.int64)  # the pods' stamp and the node's version


class _AllRows(dict[Hashable, _Rows]):
    pass


def node_rows(nodes: NodeView, measure: Measure, *arguments: Hashable) -> Ints:
    """A matrix of `measure(node, *arguments)`, padded with zeros. It runs again only when a node or its pods change."""
    require_lasting(measure)
    table, size = nodes.table, len(nodes.table)
    kept = table.shared(_AllRows).setdefault((measure, arguments), _Rows())
    kept.matrix, kept.measured_at = _grown(kept.matrix, size, 0), _grown(kept.measured_at, size, 0)
    stamps, versions = table.placed.stamps, table.numbers(_new_version)
    stale = (stamps != kept.measured_at[:size, 0]) | (versions != kept.measured_at[:size, 1])
    for row in np.flatnonzero(stale).tolist():
        kept.matrix = _with_row(kept.matrix, row, measure(Node(NodeView(table), row), *arguments))
        kept.measured_at[row] = stamps[row], versions[row]
    # Stored by column, NumPy sums a few numbers for each of many nodes several times faster.
    matrix = np.array(kept.matrix[:size] if nodes.rows is None else kept.matrix.take(nodes.rows, axis=0), order="F")
    if nodes.adjustments:
        adjusted = np.any([each.change(nodes, PodCount()) for each in nodes.adjustments], axis=0)
        for position in np.flatnonzero(adjusted).tolist():
            matrix = _with_row(matrix, position, measure(Node(nodes, position), *arguments))
    return matrix
