from collections.abc import Iterator

from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Plugin, Rejection
from kubesim.scheduler.plugins.node_matching import nodes_named


class NodeName(Plugin):
    name = "NodeName"
    retry_on = ()

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        if wanted := cycle.pod.spec.get("nodeName"):
            others = ~nodes.take(nodes_named(nodes.table, [wanted]))
            yield Rejection(
                "node(s) didn't match the requested node name", others, detail=lambda _: f"it is not {wanted}"
            )
