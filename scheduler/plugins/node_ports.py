from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass

from kubesim.kube.pod_resources import is_sidecar
from kubesim.scheduler.arrays import zeros
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import SteadyPlugin
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, Rejection, Skip
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Tag, Tally

ANY_ADDRESS = "0.0.0.0"


@dataclass(frozen=True)
class HostPort(Tally):
    """A port that a pod wants. As a tally, it counts the pods that are in its way."""

    address: str
    protocol: str
    number: int

    def weigh(self, pod: PodInfo) -> int:
        return any(
            (other.protocol, other.number) == (self.protocol, self.number)
            and (other.address == self.address or ANY_ADDRESS in (other.address, self.address))
            for other in host_ports(pod)
        )

    def tag(self) -> Tag:
        return _port_numbers, self.number


def host_ports(pod: PodInfo) -> list[HostPort]:
    return pod.by_shape(_read_ports)


def _read_ports(pod: PodInfo) -> list[HostPort]:
    lasting = (*filter(is_sidecar, pod.spec.get("initContainers", ())), *(pod.spec["containers"] or ()))
    return [
        HostPort(port.get("hostIP", ANY_ADDRESS), port.get("protocol", "TCP"), port["hostPort"])
        for container in lasting
        for port in container.get("ports", ())
        if port.get("hostPort", 0) > 0
    ]


def _port_numbers(pod: PodInfo) -> Iterable[Hashable]:
    return dict.fromkeys(port.number for port in host_ports(pod))


class NodePorts(SteadyPlugin):
    name = "NodePorts"
    retry_on = (Trigger.POD_REMOVED,)

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return ("preFilter",)

    def pre_filter(self, cycle: Cycle) -> Skip | None:
        return None if host_ports(cycle.pod) else SKIP

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        wanted = host_ports(cycle.pod)

        def detail(position: int) -> str:
            clashes = ((port, pod) for port in wanted for pod in nodes.pods(position) if port.weigh(pod))
            return ", ".join(f"host port {port.number}/{port.protocol} is used by {pod}" for port, pod in clashes)

        taken = sum(map(nodes.totals, wanted), zeros(len(nodes))) > 0
        yield Rejection("node(s) didn't have free ports for the requested pod ports", taken, True, detail)
