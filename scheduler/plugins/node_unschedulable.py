from collections.abc import Iterator

from kubesim.kube.taints import UNSCHEDULABLE, Taint, is_tolerated
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Plugin, Rejection

CORDON = Taint(UNSCHEDULABLE, "", "NoSchedule")


def _is_cordoned(node: NodeInfo) -> bool:
    return node.unschedulable


class NodeUnschedulable(Plugin):
    name = "NodeUnschedulable"
    retry_on = (Trigger.NODE_TAINTS,)

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        table = nodes.table
        cordoned = table.remember(_is_cordoned, lambda: table.numbers(_is_cordoned) > 0)
        if not is_tolerated(CORDON, cycle.pod.spec.get("tolerations", ())):
            yield Rejection("node(s) were unschedulable", nodes.take(cordoned), detail=lambda _: "it is cordoned")
