from collections.abc import Collection, Iterator

from kubesim.kube.taints import UNSCHEDULABLE, Taint, is_tolerated
from kubesim.scheduler.arrays import Mask
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Rejection
from kubesim.scheduler.pod_info import PodInfo

CORDON = Taint(UNSCHEDULABLE, "", "NoSchedule")


def _is_cordoned(node: NodeInfo) -> bool:
    return node.unschedulable


def _cordoned(table: NodeTable) -> Mask:
    return table.numbers(_is_cordoned) > 0


class NodeUnschedulable(SteadyPlugin):
    name = "NodeUnschedulable"
    retry_on = (Trigger.NODE_TAINTS,)

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return EVERY_POINT

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        cordoned = nodes.table.remember(_cordoned)
        if not is_tolerated(CORDON, cycle.pod.spec.get("tolerations", ())):
            yield Rejection("node(s) were unschedulable", nodes.take(cordoned), detail=lambda _: "it is cordoned")
