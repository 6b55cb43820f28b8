"""Host ports: protocols, host addresses, hostNetwork, init containers and sidecars."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import Case, container

PORTS = [80, 443, 8080]


def random_port(case: Case, number: int, host_network: bool) -> Json:
    port: Json = {"containerPort": number}
    if not host_network and case.chance(0.9):
        port["hostPort"] = number
    if case.chance(0.3):
        port["protocol"] = case.pick("TCP", "UDP", "UDP", "SCTP")
    if case.chance(0.4):
        port["hostIP"] = case.pick("0.0.0.0", "127.0.0.1", "192.0.2.1", "::")
    return port


def add_ports(case: Case, pod: Json) -> None:
    spec = pod["spec"]
    if host_network := case.chance(0.15):
        spec["hostNetwork"] = True
    holder = spec["containers"][0]
    if case.chance(0.25):
        holder = {**container("listener"), **({"restartPolicy": "Always"} if case.chance(0.6) else {})}
        spec.setdefault("initContainers", []).append(holder)
    holder["ports"] = [random_port(case, number, host_network) for number in case.some(PORTS, 1, 3)]


def build(case: Case) -> None:
    case.add_nodes(3, 5)
    for node in case.nodes:
        for _ in case.times(1, 2 + 2 * (case.index % 2)):
            pod = case.add_pod(node)
            add_ports(case, pod)
            case.vary_lifecycle(pod, 0.15)
    for probe in case.new_probes():
        add_ports(case, probe)
