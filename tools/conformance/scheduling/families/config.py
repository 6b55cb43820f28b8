"""Scheduler configurations, each tried on a mixed cluster. A variant returns one profile."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families import interpod, mixed, node_affinity, resources, spread
from tools.conformance.scheduling.families.base import HOSTNAME, RACK, ZONE, Case, affinity_of, container
from tools.conformance.scheduling.families.resources import FPGA, GPU

SCORERS = [
    "TaintToleration",
    "NodeAffinity",
    "NodeResourcesFit",
    "PodTopologySpread",
    "InterPodAffinity",
    "NodeResourcesBalancedAllocation",
    "ImageLocality",
]
FILTERS = [
    "NodeUnschedulable",
    "TaintToleration",
    "NodeAffinity",
    "NodePorts",
    "NodeResourcesFit",
    "PodTopologySpread",
    "InterPodAffinity",
]
SHAPES = [[(0, 0), (100, 10)], [(0, 10), (100, 0)], [(0, 0), (30, 9), (70, 10), (100, 2)], [(20, 3), (60, 8)]]


def with_args(plugin: str, **args: object) -> Json:
    return {"pluginConfig": [{"name": plugin, "args": args}]}


def named(names: list[str]) -> list[Json]:
    return [{"name": name} for name in names]


def weighted(case: Case, names: list[str]) -> list[Json]:
    """Some entries leave the weight out."""
    return [{"name": name, **({"weight": case.pick(1, 2, 5, 10)} if case.chance(0.8) else {})} for name in names]


def scored_resources(case: Case) -> list[Json]:
    return weighted(case, case.some(["cpu", "memory"], 1, 2) + case.some([GPU, "ephemeral-storage"], 0, 2))


def most_allocated(case: Case) -> Json:
    return with_args("NodeResourcesFit", scoringStrategy={"type": "MostAllocated", "resources": scored_resources(case)})


def weighted_least_allocated(case: Case) -> Json:
    return with_args(
        "NodeResourcesFit", scoringStrategy={"type": "LeastAllocated", "resources": scored_resources(case)}
    )


def capacity_ratio(case: Case) -> Json:
    shape = [{"utilization": utilization, "score": score} for utilization, score in case.pick(*SHAPES)]
    return with_args(
        "NodeResourcesFit",
        scoringStrategy={
            "type": "RequestedToCapacityRatio",
            "resources": scored_resources(case),
            "requestedToCapacityRatio": {"shape": shape},
        },
    )


def balanced_resources(case: Case) -> Json:
    names = ["cpu", "memory", GPU, "ephemeral-storage"][: case.pick(3, 4)]
    return with_args("NodeResourcesBalancedAllocation", resources=named(names))


def ignored_resources(case: Case) -> Json:
    return with_args("NodeResourcesFit", ignoredResources=[GPU, "cpu"], ignoredResourceGroups=[FPGA.split("/")[0]])


def score_weights(case: Case) -> Json:
    return {
        "plugins": {point: {"enabled": weighted(case, case.some(SCORERS, 2, 4))} for point in ("multiPoint", "score")}
    }


def only_some_scorers(case: Case) -> Json:
    return {"plugins": {"score": {"disabled": named(["*"]), "enabled": weighted(case, case.some(SCORERS, 1, 3))}}}


def disabled_plugins(case: Case) -> Json:
    return {
        "plugins": {
            "multiPoint": {"disabled": named(case.some(FILTERS, 1, 2))},
            "filter": {"disabled": named(case.some(FILTERS, 1, 2))},
            "score": {"disabled": named(case.some(SCORERS, 1, 2))},
            "postFilter": {"disabled": named([case.pick("DefaultPreemption", "*")])},
        }
    }


def reordered_filters(case: Case) -> Json:
    return {"plugins": {"filter": {"enabled": named(case.some(FILTERS[2:], 2, 4))}}}


def explicit_multi_point(case: Case) -> Json:
    chosen = list(dict.fromkeys(case.some(FILTERS, 3, 6) + case.some(SCORERS, 2, 3)))
    enabled = named(["PrioritySort", "DefaultBinder", *case.some(["DefaultPreemption"], 0, 1)]) + weighted(case, chosen)
    return {"plugins": {"multiPoint": {"disabled": named(["*"]), "enabled": enabled}}}


def added_affinity(case: Case) -> Json:
    required = {"nodeSelectorTerms": [{"matchExpressions": [node_affinity.random_expression(case)]} for _ in range(2)]}
    return with_args(
        "NodeAffinity",
        addedAffinity={node_affinity.REQUIRED: required, node_affinity.PREFERRED: node_affinity.preferred_terms(case)},
    )


def default_constraints(case: Case) -> Json:
    return with_args(
        "PodTopologySpread",
        defaultingType="List",
        defaultConstraints=[
            {"topologyKey": key, "maxSkew": case.pick(1, 2), "whenUnsatisfiable": action}
            for key, action in zip(
                case.some([ZONE, HOSTNAME, RACK], 2, 3), (spread.SOFT, spread.HARD, spread.SOFT), strict=False
            )
        ],
    )


def hard_affinity_weight(case: Case) -> Json:
    for pod in case.some(case.pods, 4, 6):
        affinity_of(pod, "podAffinity")[node_affinity.REQUIRED] = [interpod.random_term(case)]
    return with_args(
        "InterPodAffinity",
        hardPodAffinityWeight=case.pick(0, 20, 100),
        ignorePreferredTermsOfExistingPods=case.chance(0.5),
    )


RESOURCE_VARIANTS = [most_allocated, capacity_ratio, weighted_least_allocated, balanced_resources, ignored_resources]
FILTER_VARIANTS = [disabled_plugins, reordered_filters, explicit_multi_point]
VARIANTS = [
    *RESOURCE_VARIANTS,
    *FILTER_VARIANTS,
    score_weights,
    only_some_scorers,
    added_affinity,
    default_constraints,
    hard_affinity_weight,
]


def ask_for_devices(case: Case, probe: Json) -> None:
    limits = {case.pick(GPU, GPU, FPGA): case.pick("1", "2"), "ephemeral-storage": case.pick("1Gi", "6Gi")}
    probe["spec"]["containers"].append({**container("device"), "resources": {"limits": limits}})


def build(case: Case) -> None:
    mixed.populate(case)
    turn = case.index % (len(VARIANTS) + 2)
    variants = (
        [VARIANTS[turn]]
        if turn < len(VARIANTS)
        else [case.pick(most_allocated, capacity_ratio), *case.some(VARIANTS, 2, 2)]
    )
    names = ["default-scheduler", "second-scheduler", "third-scheduler"]
    case.profiles = [{"schedulerName": name, **variant(case)} for name, variant in zip(names, variants, strict=False)]
    for number, probe in enumerate(case.new_probes()):
        variant = variants[number % len(variants)]
        mixed.decorate(case, probe, strictness=1.6 if variant in FILTER_VARIANTS else 0.4)
        if variant in RESOURCE_VARIANTS and case.chance(0.4):
            ask_for_devices(case, probe)
        if variant in FILTER_VARIANTS and case.chance(0.2):
            resources.make_large(case, probe)
        if len(variants) > 1:
            probe["spec"]["schedulerName"] = names[number % len(variants)]
