"""Preemption, one probe per case.

Start times are distinct, so neither the choice of victims nor the choice of node ends in a tie.
Conflicts stay within one node, so the order in which victims disappear cannot free another node.
"""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import (
    APPS,
    HOSTNAME,
    ZONE,
    Case,
    affinity_of,
    container,
    labels_of,
    make,
    name_of,
    set_allocatable,
)
from tools.conformance.scheduling.families.node_affinity import REQUIRED

PRIORITY_SETS = [(-10, 0, 100, 200, 300, 2000), (100, 100, 100, 200), (100,), (0, 100, 1000, 2000)]
MILLICORE_SPLITS = [
    (2000, 2000),
    (1000, 1000, 2000),
    (1000, 1000, 1000, 1000),
    (500, 1500, 1500),
    (500, 500, 1000, 1000, 1000),
]
HOST_PORT = [{"containerPort": 80, "hostPort": 80}]


def set_priority(case: Case, pod: Json, value: int, may_preempt: bool = True) -> None:
    if value == 0:
        return
    name = f"priority-{value}".replace("--", "-minus-") + ("" if may_preempt else "-never")
    case.add(make("PriorityClass", name, value=value, **({} if may_preempt else {"preemptionPolicy": "Never"})))
    pod["spec"]["priorityClassName"] = name


def fill_nodes(case: Case) -> None:
    """Every node has four cores, and pods that take all or nearly all of them."""
    priorities, minutes = case.pick(*PRIORITY_SETS), case.rng.sample(range(60), 60)
    for node in case.nodes:
        set_allocatable(node, "cpu", "4")
        for millicores in case.pick(*MILLICORE_SPLITS):
            pod = case.add_pod(node)
            pod["spec"]["containers"] = [container(cpu=f"{millicores}m", memory="256Mi")]
            labels_of(pod)["app"] = case.pick(*APPS)
            set_priority(case, pod, case.pick(*priorities))
            pod["status"] = {
                "phase": "Running",
                "startTime": f"2024-01-01T00:{minutes.pop():02}:00Z",
                "conditions": [{"type": "Ready", "status": "True"}],
            }


def add_budget(case: Case, app: str) -> None:
    healthy = sum(labels_of(pod)["app"] == app for pod in case.pods)
    allowed = min(healthy, case.pick(0, 0, 1))
    case.add(
        make(
            "PodDisruptionBudget",
            app,
            spec={"minAvailable": healthy - allowed, "selector": {"matchLabels": {"app": app}}},
            status={
                "observedGeneration": 1,
                "expectedPods": healthy,
                "currentHealthy": healthy,
                "desiredHealthy": healthy - allowed,
                "disruptionsAllowed": allowed,
            },
        )
    )


def web_term() -> Json:
    return {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}}


def contend_for_port(case: Case, probe: Json) -> None:
    one_per_node = {pod["spec"]["nodeName"]: pod for pod in case.rng.sample(case.pods, len(case.pods))}
    for pod in [probe, *one_per_node.values()]:
        pod["spec"]["containers"][0]["ports"] = HOST_PORT


def avoid_web_pods(case: Case, probe: Json) -> None:
    affinity_of(probe, "podAntiAffinity")[REQUIRED] = [web_term()]


def need_web_pods(case: Case, probe: Json) -> None:
    affinity_of(probe, "podAffinity")[REQUIRED] = [web_term()]


def repel_probe(case: Case, probe: Json) -> None:
    labels_of(probe)["role"] = "intruder"
    for pod in case.some(case.pods, 3, 6):
        affinity_of(pod, "podAntiAffinity")[REQUIRED] = [
            {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"role": "intruder"}}}
        ]


def spread_with_web_pods(case: Case, probe: Json) -> None:
    labels_of(probe)["app"] = "web"
    probe["spec"]["topologySpreadConstraints"] = [{**web_term(), "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]


def rule_out_nodes(case: Case, probe: Json) -> None:
    probe["spec"]["nodeSelector"] = {ZONE: case.pick("zone-a", "zone-b")}
    case.pick(*case.nodes)["spec"] = {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}


def run_out_of_pod_slots(case: Case, probe: Json) -> None:
    probe["spec"]["containers"] = [container()]
    for node in case.nodes:
        count = sum(pod["spec"]["nodeName"] == name_of(node) for pod in case.pods)
        set_allocatable(node, "pods", str(count))


def outgrow_some_nodes(case: Case, probe: Json) -> None:
    probe["spec"]["containers"][0]["resources"]["requests"]["memory"] = case.pick("10Gi", "20Gi")


TWISTS = [
    None,
    contend_for_port,
    avoid_web_pods,
    None,
    need_web_pods,
    repel_probe,
    None,
    spread_with_web_pods,
    rule_out_nodes,
    run_out_of_pod_slots,
    outgrow_some_nodes,
    None,
    None,
]


def build(case: Case) -> None:
    case.add_nodes(3, 5)
    fill_nodes(case)
    twist = TWISTS[case.index % len(TWISTS)]
    if case.chance(0.35 if twist else 0.8):
        for app in case.some(APPS, 1, 2):
            add_budget(case, app)
    [probe] = case.new_probes(1)
    probe["spec"]["containers"] = [container(cpu=case.pick("1", "1500m", "2", "2500m", "3", "3", "4"), memory="256Mi")]
    set_priority(case, probe, case.pick(100, 250, 1000, 1000, 5000, 5000, 5000), may_preempt=not case.chance(0.06))
    if twist:
        twist(case, probe)
