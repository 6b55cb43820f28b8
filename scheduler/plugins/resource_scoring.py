"""How full a node would be with the pod on it, and the strategies that turn that into a score."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import ASSUMED_REQUESTS, Amounts
from kubesim.scheduler.arrays import Ints, Mask, lowest, zeros
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE
from kubesim.scheduler.tallies import Requested, ScoredRequests, Tally

ALWAYS_SCORED = ("cpu", "memory", "ephemeral-storage")
MAX_SHAPE_SCORE = 10
# NumPy takes a third less time over an array than over a Python number.
_ZERO, _HUNDRED = np.array(0), np.array(MAX_NODE_SCORE)


class Usage(NamedTuple):
    weight: int
    requested: Ints
    allocatable: Ints
    divisor: Ints  # the allocatable, but never 0
    present: Mask | None  # None if every node has some. One that has none is scored on the other resources alone.


Strategy = Callable[[Sequence[Usage], int], Ints]


@lru_cache(maxsize=256)
def _tally_of(resource: str, assume_missing: bool) -> Tally:
    return ScoredRequests(resource) if assume_missing and resource in ASSUMED_REQUESTS else Requested(resource)


def capacity(table: NodeTable, resource: str) -> tuple[Ints, int]:
    """The allocatable by row, and the least of them."""
    allocatable = table.allocatable(resource)
    return allocatable, lowest(allocatable) if len(allocatable) else 0


def usages(nodes: NodeView, resources: Sequence[Object], requests: Amounts, *, assume_missing: bool) -> list[Usage]:
    used = []
    for resource in resources:
        name = resource["name"]
        if (asked := requests.get(name, 0)) or name in ALWAYS_SCORED:
            by_row, least = nodes.table.remember(capacity, name)
            requested, allocatable = nodes.totals(_tally_of(name, assume_missing)) + asked, nodes.take(by_row)
            if least > 0 or np.count_nonzero(allocatable) == len(allocatable):
                used.append(Usage(resource["weight"], requested, allocatable, allocatable, None))
            else:
                divisor = np.maximum(allocatable, 1)
                used.append(Usage(resource["weight"], requested, allocatable, divisor, allocatable > 0))
    return used


def _percent(part: Ints, usage: Usage) -> Ints:
    """Takes `part` for its own."""
    part *= _HUNDRED
    part //= usage.divisor
    return part


def _weighted_mean(used: Sequence[Usage], size: int, score: Callable[[Usage], Ints]) -> Ints:
    total: Ints | None = None
    weights: Ints | int = 0
    for usage in used:
        # Each resource's score is truncated before averaging, as in kube-scheduler: rounding decides ties.
        weighted = score(usage) if usage.weight == 1 else score(usage) * usage.weight
        total = weighted if total is None else total + weighted
        weights = weights + (usage.weight if usage.present is None else usage.present * usage.weight)
    if total is None:
        return zeros(size)
    return total // (max(weights, 1) if isinstance(weights, int) else np.maximum(weights, 1))


def least_allocated(used: Sequence[Usage], size: int) -> Ints:
    return _weighted_mean(used, size, _free_share)


def _free_share(usage: Usage) -> Ints:
    return _percent(np.maximum(usage.allocatable - usage.requested, _ZERO), usage)


def _utilization(usage: Usage) -> Ints:
    return _percent(np.minimum(usage.requested, usage.allocatable), usage)


def most_allocated(used: Sequence[Usage], size: int) -> Ints:
    return _weighted_mean(used, size, _utilization)


def shape_curve(shape: Sequence[Object]) -> Ints:
    """The score at each utilization from 0 to 100, on the straight lines between the shape's points."""
    points = [(each.get("utilization", 0), each.get("score", 0) * MAX_NODE_SCORE // MAX_SHAPE_SCORE) for each in shape]
    curve = np.full(101, points[-1][1], np.int64)
    curve[: points[0][0] + 1] = points[0][1]
    for (left, low), (right, high) in pairwise(points):
        for at in range(left + 1, right + 1):
            curve[at] = low + int((high - low) * (at - left) / (right - left))
    return curve


def requested_to_capacity_ratio(shape: Sequence[Object]) -> Strategy:
    curve = shape_curve(shape)

    def strategy(used: Sequence[Usage], size: int) -> Ints:
        total, weights = zeros(size), zeros(size)
        for usage in used:
            scores = curve[np.maximum(_utilization(usage), 0)] * (usage.allocatable > 0)
            total += scores * usage.weight
            weights += (scores > 0) * usage.weight
        rounded_half_up: Ints = (2 * total + weights) // np.maximum(2 * weights, 1)
        return rounded_half_up

    return strategy
