"""Topology spread: explicit constraints, and the defaults that a Service or ReplicaSet brings."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families import node_affinity, taints
from tools.conformance.scheduling.families.base import (
    APPS,
    HOSTNAME,
    RACK,
    ZONE,
    ZONES,
    Case,
    affinity_of,
    expression,
    labels_of,
    leave_terminating,
    make,
)

HARD, SOFT = "DoNotSchedule", "ScheduleAnyway"


def random_constraint(case: Case, pod: Json, key: str, action: str) -> Json:
    constraint: Json = {"topologyKey": key, "whenUnsatisfiable": action, "maxSkew": case.pick(1, 1, 1, 2, 3)}
    if case.chance(0.95):
        app = labels_of(pod)["app"] if case.chance(0.8) else case.pick(*APPS)
        constraint["labelSelector"] = {} if case.chance(0.05) else case.app_selector(app)
        if case.chance(0.25):
            constraint["matchLabelKeys"] = case.pick(["revision"], ["revision", "absent"])
    if action == HARD and case.chance(0.35):
        constraint["minDomains"] = case.pick(2, 3, 4, 13)
    for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
        if case.chance(0.35):
            constraint[policy] = case.pick("Honor", "Ignore")
    return constraint


def add_constraints(case: Case, pod: Json) -> None:
    choices = [(key, action) for key in (ZONE, HOSTNAME, RACK) for action in (HARD, SOFT)]
    if case.chance(0.05):
        choices = [("example.com/absent", case.pick(HARD, SOFT))]
    pod["spec"]["topologySpreadConstraints"] = [
        random_constraint(case, pod, *choice) for choice in case.some(choices, 1, 3)
    ]


def add_services(case: Case) -> None:
    selectors = [
        {"app": "web"},
        *case.some([{"app": "api"}, {"revision": "v1"}, {"app": "db", "revision": "v2"}], 1, 2),
    ]
    for number, selector in enumerate(selectors):
        case.add(make("Service", f"service-{number + 1}", spec={"clusterIP": "None", "selector": selector}))


def give_owner(case: Case, pod: Json) -> None:
    """The ReplicaSet is left terminating, so its controller neither adopts, creates nor deletes pods."""
    app = labels_of(pod)["app"]
    owner = make(
        "ReplicaSet",
        app,
        spec={
            "replicas": 0,
            "selector": {"matchLabels": {"app": app}},
            "template": {
                "metadata": {"labels": {"app": app}},
                "spec": {"containers": [{"name": "main", "image": "app"}]},
            },
        },
    )
    leave_terminating(owner)
    case.add(owner)
    pod["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "controller": True}
    ]


def add_workloads(case: Case) -> None:
    for pod in case.add_pods(len(case.nodes) + 2, 2 * len(case.nodes) + 4):
        case.label_workload(pod, elsewhere=0.12)
        case.vary_lifecycle(pod, 0.12)


def restrict_zones(case: Case, pod: Json) -> None:
    term = {"matchExpressions": [expression(ZONE, case.pick("In", "NotIn"), case.some(ZONES, 1, 2))]}
    affinity_of(pod, "nodeAffinity")[node_affinity.REQUIRED] = {"nodeSelectorTerms": [term]}


def pin_to_busy_node(case: Case, pod: Json) -> None:
    """Allow only a node that already runs the pod's app, so that the skew alone decides."""
    peer = case.pick(*case.pods)
    labels_of(pod)["app"] = labels_of(peer)["app"]
    constraint = random_constraint(case, pod, case.pick(HOSTNAME, ZONE), HARD)
    constraint.update(maxSkew=case.pick(1, 1, 2), nodeAffinityPolicy=case.pick("Ignore", "Ignore", "Honor"))
    pod["spec"].update(nodeSelector={HOSTNAME: peer["spec"]["nodeName"]}, topologySpreadConstraints=[constraint])


def build(case: Case) -> None:
    case.add_nodes(4, 10)
    case.vary_topology()
    taints.taint_nodes(case, case.pick(0, 0.3, 0.5), ("NoSchedule",))
    add_workloads(case)
    if uses_defaults := case.index % 4 == 3:
        add_services(case)
    for probe in case.new_probes():
        case.label_workload(probe, elsewhere=0 if uses_defaults else 0.05)
        if not uses_defaults or case.chance(0.15):
            add_constraints(case, probe)
        if uses_defaults and case.chance(0.5):
            give_owner(case, probe)
        if not uses_defaults and case.chance(0.15):
            pin_to_busy_node(case, probe)
        elif case.chance(0.3):
            restrict_zones(case, probe)
        if case.chance(0.3):
            taints.add_tolerations(case, probe)
