from collections.abc import Collection, Iterator

from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Rejection
from kubesim.scheduler.plugins.node_matching import nodes_named
from kubesim.scheduler.pod_info import PodInfo


class NodeName(SteadyPlugin):
    name = "NodeName"
    retry_on = ()

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return EVERY_POINT  # No pod in the queue names its node.

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        if wanted := cycle.pod.spec.get("nodeName"):
            others = ~nodes.take(nodes_named(nodes.table, [wanted]))
            yield Rejection(
                "node(s) didn't match the requested node name", others, detail=lambda _: f"it is not {wanted}"
            )
