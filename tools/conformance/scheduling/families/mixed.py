"""Many features at once, which also tests which filter reports a node first."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families import (
    images,
    interpod,
    node_affinity,
    ports,
    resources,
    spread,
    taints,
    volumes,
)
from tools.conformance.scheduling.families.base import Case


def populate(case: Case) -> None:
    case.add_nodes(5, 12)
    case.vary_topology()
    resources.equip_nodes(case)
    node_affinity.label_nodes(case)
    taints.taint_nodes(case, 0.4)
    images.stock_nodes(case)
    spread.add_services(case)
    for pod in case.add_pods(len(case.nodes), len(case.nodes) + 6):
        case.label_workload(pod, elsewhere=0.15)
        if case.chance(0.5):
            resources.shape_requests(case, pod)
        if case.chance(0.3):
            ports.add_ports(case, pod)
        interpod.add_terms(case, pod, required=0.06, preferred=0.15)
        case.vary_lifecycle(pod, 0.08)


def decorate(case: Case, probe: Json, strictness: float) -> None:
    case.label_workload(probe, elsewhere=0.05)
    if case.chance(0.6):
        resources.shape_requests(case, probe)
    if case.chance(0.08):
        resources.make_large(case, probe)
    images.choose_images(case, probe)
    taints.add_tolerations(case, probe)
    node_affinity.add_node_affinity(case, probe, 0.4 * strictness)
    interpod.add_terms(case, probe, required=0.2 * strictness, preferred=0.35)
    if case.chance(0.25 * strictness):
        ports.add_ports(case, probe)
    if case.chance(0.45 * strictness):
        spread.add_constraints(case, probe)


def build(case: Case) -> None:
    populate(case)
    for probe in case.new_probes():
        decorate(case, probe, strictness=1)
        if "namespace" not in probe["metadata"] and case.chance(0.2):
            case.pick(volumes.use_pinned_volumes, volumes.use_zone_labelled_volume)(case, probe)


def build_gated(case: Case) -> None:
    populate(case)
    for probe in case.new_probes():
        decorate(case, probe, strictness=0.5)
        probe["spec"]["schedulingGates"] = [{"name": f"example.com/gate-{number}"} for number in case.times(1, 2)]
