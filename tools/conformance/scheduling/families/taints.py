"""Taints, tolerations and cordoned nodes."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import Case, name_of

KEYS = ["dedicated", "example.com/spot", "maintenance"]
VALUES = ["", "batch", "true"]
STAY_PUT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "PreferNoSchedule")
ALL_EFFECTS = (*STAY_PUT_EFFECTS, "NoSchedule", "NoExecute")
CORDON_TOLERATION = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"}


def without_blanks(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def taint_nodes(case: Case, probability: float, effects: tuple[str, ...] = STAY_PUT_EFFECTS) -> None:
    for node in case.nodes:
        if case.chance(probability):
            pairs = sorted({(case.pick(*KEYS), case.pick(*effects)) for _ in case.times(1, 4)})
            case.rng.shuffle(pairs)
            node.setdefault("spec", {})["taints"] = [
                without_blanks({"key": key, "value": case.pick(*VALUES), "effect": effect}) for key, effect in pairs
            ]
        if case.chance(probability / 6):
            node.setdefault("spec", {})["unschedulable"] = True


def toleration_near(case: Case, taint: Json) -> Json:
    """A toleration that matches the taint, or misses it in one field."""
    key, value, effect = taint["key"], taint.get("value", ""), taint["effect"]
    return without_blanks(
        case.pick(
            {"key": key, "operator": "Equal", "value": value, "effect": effect},
            {"key": key, "value": value},
            {"key": key, "operator": "Exists"},
            {"key": key, "operator": "Exists", "effect": case.pick(*ALL_EFFECTS)},
            {"key": key, "value": case.pick(*VALUES), "effect": effect},
            {"operator": "Exists", "effect": effect},
        )
    )


def add_tolerations(case: Case, pod: Json) -> None:
    taints = [taint for node in case.nodes for taint in node.get("spec", {}).get("taints", [])]
    tolerations = [toleration_near(case, taint) for taint in case.some(taints, 0, 3)]
    if case.chance(0.2):
        tolerations.append(case.pick(CORDON_TOLERATION, CORDON_TOLERATION, {"operator": "Exists"}))
    if tolerations:
        pod["spec"]["tolerations"] = tolerations


def build(case: Case) -> None:
    case.add_nodes(3, 9)
    taint_nodes(case, 1.0 if case.index % 2 else 0.8, ALL_EFFECTS)
    if case.index % 2:
        for node in case.nodes:
            if all(taint["effect"] == "PreferNoSchedule" for taint in node["spec"]["taints"]):
                node["spec"]["taints"].append({"key": case.pick(*KEYS), "value": name_of(node), "effect": "NoSchedule"})
    for pod in case.add_pods(1, 4):
        pod["spec"]["tolerations"] = [{"operator": "Exists"}]
    for probe in case.new_probes():
        add_tolerations(case, probe)
