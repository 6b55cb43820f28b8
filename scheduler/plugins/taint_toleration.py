from collections.abc import Collection, Iterator

from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Rejection, scale_to_best
from kubesim.scheduler.plugins.node_matching import (
    HARD_EFFECTS,
    nodes_untolerated,
    tolerations_of,
    untolerated,
    untolerated_counts,
)
from kubesim.scheduler.pod_info import PodInfo


class TaintToleration(SteadyPlugin):
    name = "TaintToleration"
    retry_on = (Trigger.NODE_TAINTS,)

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return EVERY_POINT

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        spec = cycle.pod.spec

        def detail(position: int) -> str:
            taints = untolerated(nodes.node(position).taints, spec, HARD_EFFECTS)
            return f"untolerated taint {', '.join(map(str, taints))}"

        tainted = nodes.take(nodes.table.remember(nodes_untolerated, cycle.pod.by_shape(tolerations_of)))
        yield Rejection("node(s) had untolerated taint(s)", tainted, detail=detail)

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> None:
        """Present because configurations may list the plugin at this point."""

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        tolerations = cycle.pod.by_shape(tolerations_of)
        return nodes.take(nodes.table.remember(untolerated_counts, tolerations, ("PreferNoSchedule",)))

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        return scale_to_best(scores, reverse=True)
