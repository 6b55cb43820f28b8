import numpy as np
from numpy.typing import NDArray

from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Plugin, Skip
from kubesim.scheduler.plugins.resource_scoring import usages

Floats = NDArray[np.float64]


class NodeResourcesBalancedAllocation(Plugin):
    """Prefers the node whose resources would be most evenly used."""

    name = "NodeResourcesBalancedAllocation"

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return None if any(cycle.pod.requests.get(each["name"]) for each in self.args["resources"]) else SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        used = list(usages(nodes, self.args["resources"], cycle.pod.requests, assume_missing=False))
        fractions = [np.minimum(each.requested / each.divisor, 1.0) for each in used]
        if len(used) < 2:
            deviation = np.zeros(len(nodes))
        elif len(used) == 2 and used[0].present is used[1].present is None:
            deviation = np.abs(fractions[0] - fractions[1]) / 2
        else:
            deviation = _deviation(np.array(fractions), np.array([each.allocatable > 0 for each in used]))
        scores: Ints = ((1 - deviation) * MAX_NODE_SCORE).astype(np.int64)
        return scores


def _deviation(fractions: Floats, present: NDArray[np.bool_]) -> Floats:
    """Over the resources that each node has, in kube-scheduler's order of operations, so that it rounds alike."""
    count = present.sum(axis=0)
    mean = sum(fractions * present) / np.maximum(count, 1)
    general = np.sqrt(sum((fractions - mean) ** 2 * present) / np.maximum(count, 1))
    spread = np.where(present, fractions, 0).max(axis=0) - np.where(present, fractions, 1).min(axis=0)
    deviation: Floats = np.where(count == 2, spread / 2, general)
    return deviation
