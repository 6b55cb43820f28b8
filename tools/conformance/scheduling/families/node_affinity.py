"""nodeSelector and node affinity, with every operator and matchFields."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import ZONE, ZONES, Case, affinity_of, expression, labels_of, name_of

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
NODE_LABELS = {"disk": ["ssd", "hdd", ""], "generation": ["1", "3", "5", "010", "new"], "pool": ["general", "batch"]}


def label_nodes(case: Case) -> None:
    for node in case.nodes:
        labels_of(node).update({key: case.pick(*values) for key, values in NODE_LABELS.items() if case.chance(0.75)})


def random_expression(case: Case) -> Json:
    operator = case.pick("In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
    if operator in ("Gt", "Lt"):
        return expression("generation", operator, [case.pick("1", "3", "4", "9")])
    key, values = case.pick(*NODE_LABELS.items(), (ZONE, ZONES))
    return expression(key, operator, case.some(values, 1, 2) if operator in ("In", "NotIn") else [])


def name_field(case: Case, operator: str) -> Json:
    return expression("metadata.name", operator, [case.pick(*map(name_of, case.nodes), "node-absent")])


def random_term(case: Case) -> Json:
    if case.chance(0.05):
        return {}
    term = {"matchExpressions": [random_expression(case) for _ in range(case.pick(1, 1, 2))]}
    if case.chance(0.15):
        term["matchFields"] = [name_field(case, case.pick("In", "NotIn"))]
    return term


def named_terms(case: Case) -> list[Json]:
    """Terms that all name a node, which lets PreFilter narrow the search (or find a contradiction)."""
    terms = [{"matchFields": [name_field(case, "In") for _ in range(case.pick(1, 1, 2))]} for _ in case.times(1, 3)]
    if case.chance(0.5):
        terms[0]["matchExpressions"] = [random_expression(case)]
    return terms


def required_terms(case: Case) -> Json:
    return {"nodeSelectorTerms": [random_term(case) for _ in case.times(1, 2)]}


def preferred_terms(case: Case) -> list[Json]:
    return [{"weight": case.pick(1, 7, 30, 55, 100), "preference": random_term(case)} for _ in case.times(1, 4)]


def add_node_affinity(case: Case, pod: Json, strictness: float = 1.0) -> None:
    if case.chance(0.25 * strictness):
        pod["spec"]["nodeSelector"] = {key: case.pick(*NODE_LABELS[key]) for key in case.some(list(NODE_LABELS), 1, 1)}
    if case.chance(0.2 * strictness):
        affinity_of(pod, "nodeAffinity")[REQUIRED] = {"nodeSelectorTerms": named_terms(case)}
    elif case.chance(0.65 * strictness):
        affinity_of(pod, "nodeAffinity")[REQUIRED] = required_terms(case)
    if case.chance(0.7):
        affinity_of(pod, "nodeAffinity")[PREFERRED] = preferred_terms(case)


def build(case: Case) -> None:
    case.add_nodes(5, 12)
    label_nodes(case)
    case.add_pods(0, 4)
    for probe in case.new_probes():
        add_node_affinity(case, probe)
