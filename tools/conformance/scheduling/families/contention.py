"""Rules that span nodes or count volumes, while pods are tried as victims or room is held for nominated ones."""

from tools.conformance.scheduling.cluster import CSI_DRIVER, Json
from tools.conformance.scheduling.families import interpod, preemption, spread, volumes
from tools.conformance.scheduling.families.base import (
    HOSTNAME,
    ZONE,
    Case,
    affinity_of,
    container,
    labels_of,
    leave_terminating,
    make,
    name_of,
)
from tools.conformance.scheduling.families.node_affinity import REQUIRED


def app_term(case: Case, key: str) -> Json:
    return {"topologyKey": key, "labelSelector": case.app_selector("web")}


def spread_over_zones(case: Case, probe: Json) -> None:
    labels_of(probe)["app"] = "web"
    probe["spec"]["topologySpreadConstraints"] = [
        spread.random_constraint(case, probe, key, spread.HARD) for key in case.some([ZONE, HOSTNAME], 1, 2)
    ]


def spread_beside_terminating_pods(case: Case, probe: Json) -> None:
    spread_over_zones(case, probe)
    for pod in case.some(case.pods, 3, 6):
        labels_of(pod)["app"] = "web"
        if case.chance(0.5):
            leave_terminating(pod)


def avoid_zone(case: Case, probe: Json) -> None:
    affinity_of(probe, "podAntiAffinity")[REQUIRED] = [app_term(case, ZONE)]


def need_zone(case: Case, probe: Json) -> None:
    labels_of(probe)["app"] = case.pick("web", "api")
    affinity_of(probe, "podAffinity")[REQUIRED] = [app_term(case, ZONE)]


def share_single_pod_claim(case: Case, probe: Json) -> None:
    _, claim = volumes.add_bound_pair(case, "ReadWriteOncePod")
    for pod in (probe, case.pick(*case.pods)):
        volumes.mount_claim(pod, name_of(claim))


def run_out_of_attachments(case: Case, probe: Json) -> None:
    claims = [name_of(volumes.add_bound_pair(case)[1]) for _ in range(5)]
    for node in case.nodes:
        driver = {"name": CSI_DRIVER, "nodeID": name_of(node), "allocatable": {"count": 2}}
        case.add(make("CSINode", name_of(node), spec={"drivers": [driver]}))
    for pod in (probe, *case.pods):
        for name in case.some(claims, 1, 2):
            volumes.mount_claim(pod, name)


TWISTS = [
    spread_over_zones,
    spread_beside_terminating_pods,
    spread_beside_terminating_pods,
    avoid_zone,
    need_zone,
    share_single_pod_claim,
    run_out_of_attachments,
]


def add_nominee(case: Case, number: int) -> None:
    """It fits nowhere and may not preempt, so it keeps its nomination."""
    spec = {"containers": [container(cpu=case.pick("100m", "1", "2"))], "nodeSelector": {"no-such": "node"}}
    pod = make("Pod", f"nominee-{number}", spec=spec, status={"nominatedNodeName": name_of(case.pick(*case.nodes))})
    case.label_workload(pod, elsewhere=0)
    interpod.add_terms(case, pod, required=0.4, preferred=0.3)
    preemption.set_priority(case, pod, case.pick(-10, 100, 100, 100), may_preempt=False)
    case.add(pod)


def build_nominated(case: Case) -> None:
    case.add_nodes(4, 7)
    for pod in case.add_pods(3, 8):
        case.label_workload(pod, elsewhere=0)
    for number in case.times(3, 6):
        add_nominee(case, number)
    for probe in case.new_probes():
        case.label_workload(probe, elsewhere=0)
        interpod.add_terms(case, probe, required=0.3, preferred=0.2)
        if case.chance(0.6):
            spread_over_zones(case, probe)


def build(case: Case) -> None:
    if (turn := case.index % (len(TWISTS) + 1)) == len(TWISTS):
        build_nominated(case)
        return
    case.add_nodes(3, 5)
    preemption.fill_nodes(case)
    [probe] = case.new_probes(1)
    probe["spec"]["containers"] = [container(cpu=case.pick("600m", "1", "2"), memory="256Mi")]
    preemption.set_priority(case, probe, case.pick(250, 1000, 5000, 5000))
    TWISTS[turn](case, probe)
