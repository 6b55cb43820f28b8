"""Inter-pod affinity and anti-affinity, on the probe and on the pods already bound."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import (
    APPS,
    HOSTNAME,
    NAMESPACE_LABELS,
    RACK,
    ZONE,
    Case,
    affinity_of,
    expression,
    labels_of,
)
from tools.conformance.scheduling.families.node_affinity import PREFERRED, REQUIRED

NAMESPACE_SELECTORS = [
    {},
    {"matchLabels": {"env": "prod"}},
    {"matchExpressions": [expression("audited", "DoesNotExist")]},
    {"matchLabels": {"kubernetes.io/metadata.name": "team-b"}},
]


def random_term(case: Case) -> Json:
    term: Json = {"topologyKey": case.pick(HOSTNAME, HOSTNAME, ZONE, ZONE, RACK)}
    if case.chance(0.96):
        term["labelSelector"] = {} if case.chance(0.05) else case.app_selector(case.pick("web", *APPS))
        if case.chance(0.25):
            term[case.pick("matchLabelKeys", "mismatchLabelKeys")] = ["revision"]
    if case.chance(0.2):
        term["namespaces"] = case.some(["default", *NAMESPACE_LABELS], 1, 3)
    if case.chance(0.25):
        term["namespaceSelector"] = case.pick(*NAMESPACE_SELECTORS)
    return term


def add_terms(case: Case, pod: Json, required: float, preferred: float) -> None:
    for kind in ("podAffinity", "podAntiAffinity"):
        if case.chance(required):
            affinity_of(pod, kind)[REQUIRED] = [random_term(case) for _ in range(case.pick(1, 1, 1, 2))]
        if case.chance(preferred):
            affinity_of(pod, kind)[PREFERRED] = [
                {"weight": case.pick(1, 10, 37, 100), "podAffinityTerm": random_term(case)} for _ in case.times(1, 2)
            ]


def start_new_group(case: Case, pod: Json) -> None:
    """Required affinity to an app that has no pods yet: allowed only if the pod matches its own term."""
    if case.chance(0.75):
        labels_of(pod)["app"] = "first"
    affinity_of(pod, "podAffinity")[REQUIRED] = [
        {"topologyKey": case.pick(ZONE, RACK), "labelSelector": {"matchLabels": {"app": "first"}}}
    ]


def build(case: Case) -> None:
    case.add_nodes(4, 10)
    case.vary_topology()
    required, preferred = case.pick((0, 0), (0.08, 0.2), (0.2, 0.2), (0.2, 0))
    for pod in case.add_pods(len(case.nodes), 2 * len(case.nodes)):
        case.label_workload(pod, elsewhere=0.3)
        add_terms(case, pod, required, preferred)
        case.vary_lifecycle(pod, 0.1)
    for probe in case.new_probes():
        case.label_workload(probe, elsewhere=0.15)
        if case.chance(0.85):
            add_terms(case, probe, required=0.35, preferred=0.5)
        if case.chance(0.1):
            start_new_group(case, probe)
