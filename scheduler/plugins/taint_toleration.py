from collections.abc import Iterator

from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Plugin, Rejection, scale_to_best
from kubesim.scheduler.plugins.node_matching import HARD_EFFECTS, untolerated, untolerated_counts


class TaintToleration(Plugin):
    name = "TaintToleration"
    retry_on = (Trigger.NODE_TAINTS,)

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        spec = cycle.pod.spec

        def detail(position: int) -> str:
            taints = untolerated(nodes.node(position).taints, spec, HARD_EFFECTS)
            return f"untolerated taint {', '.join(map(str, taints))}"

        tainted = nodes.take(untolerated_counts(nodes.table, spec, HARD_EFFECTS)) > 0
        yield Rejection("node(s) had untolerated taint(s)", tainted, detail=detail)

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> None:
        """Present because configurations may list the plugin at this point."""

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        return nodes.take(untolerated_counts(nodes.table, cycle.pod.spec, ("PreferNoSchedule",)))

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        return scale_to_best(scores, reverse=True)
