"""The arguments of the built-in plugins: their fields, defaults and rules."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kubesim.kube import syntax
from kubesim.kube.durations import parse_duration
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, deep_copy
from kubesim.scheduler.config.forms import FLAG, INT32, INT64, OBJECT, TEXT, Form, decode, duration, form_like
from kubesim.scheduler.config.node_affinity_args import NODE_AFFINITY, node_affinity_problems
from kubesim.scheduler.config.problems import refuse, unsupported
from kubesim.scheduler.config.versions import V1, VERSIONS
from kubesim.scheduler.plugin import Plugin

Problems = Iterator[FieldError]

_RESOURCES: Form = [{"name": TEXT, "weight": INT64}]
_SHAPE: Form = [{"utilization": INT32, "score": INT32}]
_CPU_AND_MEMORY = [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}]
_STRATEGIES = ("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio")
_CONSTRAINT: Form = {
    **dict.fromkeys(("topologyKey", "whenUnsatisfiable", "nodeAffinityPolicy", "nodeTaintsPolicy"), TEXT),
    **dict.fromkeys(("maxSkew", "minDomains"), INT32),
    "labelSelector": OBJECT,
    "matchLabelKeys": [TEXT],
}
_TYPE_FIELDS: dict[str, Form] = {"apiVersion": TEXT, "kind": TEXT}


def _within(field: str, value: int, highest: int) -> Problems:
    if not 0 <= value <= highest:
        yield FieldError.invalid(field, value, f"not in valid range [0, {highest}]")


def _qualified(field: str, name: str) -> Problems:
    return (FieldError.invalid(field, name, problem) for problem in syntax.qualified_name(name))


def _preemption_problems(args: Object, path: str) -> Problems:
    percentage, absolute = "minCandidateNodesPercentage", "minCandidateNodesAbsolute"
    yield from _within(f"{path}{percentage}", args[percentage], 100)
    if args[absolute] < 0:
        yield FieldError.invalid(f"{path}{absolute}", args[absolute], "not in valid range [0, inf)")
    if args[percentage] == args[absolute] == 0:
        for one, other in ((percentage, absolute), (absolute, percentage)):
            yield FieldError.invalid(f"{path}{one}", 0, f"cannot be zero at the same time as {other}")


def _device_problems(args: Object, path: str) -> Problems:
    if parse_duration(args["filterTimeout"]) < 0:
        yield FieldError.invalid(f"{path}filterTimeout", args["filterTimeout"], "must be zero or positive")


def _pod_affinity_problems(args: Object, path: str) -> Problems:
    return _within(f"{path}hardPodAffinityWeight", args["hardPodAffinityWeight"], 100)


def _balance_problems(args: Object, path: str) -> Problems:
    names = [each["name"] for each in args["resources"]]
    for index, resource in enumerate(args["resources"]):
        if resource["name"] in names[:index]:
            yield FieldError.duplicate(f"{path}resources[{index}].name", resource["name"])
        if resource["weight"] != 1:
            yield FieldError.invalid(f"{path}resources[{index}].weight", resource["weight"], "must be 1")


def fit_problems(args: Object, path: str) -> Problems:
    for index, name in enumerate(args.get("ignoredResources", ())):
        yield from _qualified(f"{path}ignoredResources[{index}]", name)
    for index, group in enumerate(args.get("ignoredResourceGroups", ())):
        field = f"{path}ignoredResourceGroups[{index}]"
        if "/" in group:
            yield FieldError.invalid(field, group, "resource group name can't contain '/'")
        yield from _qualified(field, group)
    strategy, path = args["scoringStrategy"], f"{path}scoringStrategy"
    if strategy.get("type") not in _STRATEGIES:
        yield unsupported(f"{path}.type", strategy.get("type", ""), _STRATEGIES)
    for index, resource in enumerate(strategy["resources"]):
        if not 0 < resource["weight"] <= 100:
            why = f"resource weight of {resource['name']} not in valid range (0, 100]"
            yield FieldError.invalid(f"{path}.resources[{index}].weight", resource["weight"], why)
    if "requestedToCapacityRatio" in strategy or strategy.get("type") == "RequestedToCapacityRatio":
        shape = strategy.get("requestedToCapacityRatio", {}).get("shape", [])
        yield from _shape_problems(shape, f"{path}.requestedToCapacityRatio.shape")


def _shape_problems(shape: list[Object], path: str) -> Problems:
    if not shape:
        yield FieldError.required(path, "at least one point must be specified")
    for index, point in enumerate(shape):
        field, utilization = f"{path}[{index}].utilization", point.get("utilization", 0)
        if index and utilization <= shape[index - 1].get("utilization", 0):
            yield FieldError.invalid(field, utilization, "values must be sorted in increasing order")
        yield from _within(field, utilization, 100)
        yield from _within(f"{path}[{index}].score", point.get("score", 0), 10)


def _spread_problems(args: Object, path: str) -> Problems:
    constraints, defaulting = args.get("defaultConstraints", ()), args["defaultingType"]
    if defaulting not in ("System", "List"):
        yield unsupported(f"{path}defaultingType", defaulting, ("System", "List"))
    elif defaulting == "System" and constraints:
        yield FieldError.invalid(f"{path}defaultingType", defaulting, "when .defaultConstraints are not empty")
    seen = set()
    for index, constraint in enumerate(constraints):
        field = f"{path}defaultConstraints[{index}]"
        key, action = constraint.get("topologyKey", ""), constraint.get("whenUnsatisfiable", "")
        if (skew := constraint.get("maxSkew", 0)) <= 0:
            yield FieldError.invalid(f"{field}.maxSkew", skew, "not in valid range (0, inf)")
        for name, value in (("topologyKey", key), ("whenUnsatisfiable", action)):
            if not value:
                yield FieldError.required(f"{field}.{name}", "can not be empty")
        if key:
            yield from _qualified(f"{field}.topologyKey", key)
        if action not in ("", "DoNotSchedule", "ScheduleAnyway"):
            yield unsupported(f"{field}.whenUnsatisfiable", action, ("DoNotSchedule", "ScheduleAnyway"))
        if "labelSelector" in constraint:
            why = "constraint must not define a selector, as they deduced for each pod"
            yield FieldError.forbidden(f"{field}.labelSelector", why)
        if (key, action) in seen:
            yield FieldError.duplicate(field, f"{{{key}, {action}}}")
        seen.add((key, action))


def _volume_problems(args: Object, path: str) -> Problems:
    if (seconds := args["bindTimeoutSeconds"]) < 0:
        why = "invalid BindTimeoutSeconds, should not be a negative value"
        yield FieldError.invalid(f"{path}bindTimeoutSeconds", seconds, why)
    if "shape" in args:
        why = "it needs the feature gate StorageCapacityScoring, which is off in Kubernetes 1.34"
        yield FieldError.forbidden(f"{path}shape", why)


class _Rules(NamedTuple):
    fields: dict[str, Form]
    defaults: Object
    problems: Callable[[Object, str], Problems]


_RULES = {
    "DefaultPreemption": _Rules(
        {"minCandidateNodesPercentage": INT32, "minCandidateNodesAbsolute": INT32},
        {"minCandidateNodesPercentage": 10, "minCandidateNodesAbsolute": 100},
        _preemption_problems,
    ),
    "DynamicResources": _Rules({"filterTimeout": duration}, {"filterTimeout": "10s"}, _device_problems),
    "InterPodAffinity": _Rules(
        {"hardPodAffinityWeight": INT32, "ignorePreferredTermsOfExistingPods": FLAG},
        {"hardPodAffinityWeight": 1, "ignorePreferredTermsOfExistingPods": False},
        _pod_affinity_problems,
    ),
    "NodeAffinity": _Rules({"addedAffinity": NODE_AFFINITY}, {}, node_affinity_problems),
    "NodeResourcesBalancedAllocation": _Rules({"resources": _RESOURCES}, {"resources": []}, _balance_problems),
    "NodeResourcesFit": _Rules(
        {
            "ignoredResources": [TEXT],
            "ignoredResourceGroups": [TEXT],
            "scoringStrategy": {"type": TEXT, "resources": _RESOURCES, "requestedToCapacityRatio": {"shape": _SHAPE}},
        },
        {"scoringStrategy": {"type": "LeastAllocated"}},
        fit_problems,
    ),
    "PodTopologySpread": _Rules(
        {"defaultConstraints": [_CONSTRAINT], "defaultingType": TEXT}, {"defaultingType": "System"}, _spread_problems
    ),
    "VolumeBinding": _Rules(
        {"bindTimeoutSeconds": INT64, "shape": _SHAPE}, {"bindTimeoutSeconds": 600}, _volume_problems
    ),
}


def completed_args(plugin: type[Plugin], given: Object, path: str) -> Object:
    """Decoded, defaulted and checked. Raises ConfigurationError."""
    if rules := _RULES.get(plugin.name):
        return _builtin_args(plugin.name, rules, given, path)
    if plugin.defaults is None:
        return given
    fields = {name: form_like(default) for name, default in plugin.defaults.items()}
    return {**deep_copy(plugin.defaults), **decode(given, {**fields, **_TYPE_FIELDS}, path)}


def _builtin_args(name: str, rules: _Rules, given: Object, path: str) -> Object:
    decoded = decode(given, {**rules.fields, **_TYPE_FIELDS}, path)
    stated = {key: value for key, value in decoded.items() if value not in ("", [])}
    valid = {"apiVersion": VERSIONS, "kind": [f"{name}Args"]}
    refuse(
        unsupported(f"{path}.{key}", stated[key], choices)
        for key, choices in valid.items()
        if stated.get(key, choices[0]) not in choices
    )
    args = {**deep_copy(rules.defaults), **stated, "apiVersion": V1, "kind": f"{name}Args"}
    if (scoring := args if "resources" in args else args.get("scoringStrategy")) is not None:
        resources = scoring.get("resources") or _CPU_AND_MEMORY
        scoring["resources"] = [{"name": each.get("name", ""), "weight": each.get("weight") or 1} for each in resources]
    refuse(rules.problems(args, f"{path}."))
    return args
