import numpy as np
from numpy.typing import NDArray

from kubesim.kube.pod_resources import Amounts
from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Plugin, Skip
from kubesim.scheduler.plugins.kept_scores import kept_scores
from kubesim.scheduler.plugins.resource_scoring import usages

Floats = NDArray[np.float64]

_HALF, _ONE, _HUNDRED = np.array(0.5), np.array(1.0), np.array(float(MAX_NODE_SCORE))


class NodeResourcesBalancedAllocation(Plugin):
    """Prefers the node whose resources would be most evenly used."""

    name = "NodeResourcesBalancedAllocation"

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        for resource in self.args["resources"]:
            if cycle.pod.requests.get(resource["name"]):
                return None
        return SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        return kept_scores(self._balance, nodes, cycle.pod.requests)

    def _balance(self, nodes: NodeView, requests: Amounts) -> Ints:
        used = usages(nodes, self.args["resources"], requests, assume_missing=False)
        fractions = [np.minimum(each.requested / each.divisor, _ONE) for each in used]
        if len(used) < 2:
            deviation = np.zeros(len(nodes))
        elif len(used) == 2 and used[0].present is used[1].present is None:
            deviation = np.abs(fractions[0] - fractions[1]) * _HALF
        else:
            deviation = _deviation(np.array(fractions), np.array([each.allocatable > 0 for each in used]))
        scores: Ints = ((_ONE - deviation) * _HUNDRED).astype(np.int64)
        return scores


def _deviation(fractions: Floats, present: NDArray[np.bool_]) -> Floats:
    """Over the resources that each node has, in kube-scheduler's order of operations, so that it rounds alike."""
    count = present.sum(axis=0)
    mean = sum(fractions * present) / np.maximum(count, 1)
    general = np.sqrt(sum((fractions - mean) ** 2 * present) / np.maximum(count, 1))
    spread = np.where(present, fractions, 0).max(axis=0) - np.where(present, fractions, 1).min(axis=0)
    deviation: Floats = np.where(count == 2, spread / 2, general)
    return deviation
