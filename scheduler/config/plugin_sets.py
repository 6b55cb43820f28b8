"""Which plugins a profile runs at each extension point, in what order and with what weight."""

from collections.abc import Iterator, Mapping, Sequence

from kubesim.kube.errors import FieldError, quoted
from kubesim.kube.objects import Object
from kubesim.scheduler.config.problems import ConfigurationError, suggestion
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.profile import EXTENSION_POINTS, extends

MULTI_POINT = "multiPoint"
PluginClasses = Mapping[str, type[Plugin]]

# kube-scheduler 1.34's plugins in its order, and where a configuration may list each. Ours need fewer of these steps.
DEFAULT_PLUGINS = {
    "SchedulingGates": ("preEnqueue",),
    "PrioritySort": ("queueSort",),
    "NodeUnschedulable": ("filter",),
    "NodeName": ("filter",),
    "TaintToleration": ("filter", "preScore", "score"),
    "NodeAffinity": ("preFilter", "filter", "preScore", "score"),
    "NodePorts": ("preFilter", "filter"),
    "NodeResourcesFit": ("preFilter", "filter", "preScore", "score"),
    "VolumeRestrictions": ("preFilter", "filter"),
    "NodeVolumeLimits": ("preFilter", "filter"),
    "VolumeBinding": ("preFilter", "filter", "preScore", "score", "reserve", "preBind"),
    "VolumeZone": ("preFilter", "filter"),
    "PodTopologySpread": ("preFilter", "filter", "preScore", "score"),
    "InterPodAffinity": ("preFilter", "filter", "preScore", "score"),
    "DynamicResources": ("preEnqueue", "preFilter", "filter", "postFilter", "reserve", "preBind"),
    "DefaultPreemption": ("preEnqueue", "postFilter"),
    "NodeResourcesBalancedAllocation": ("preScore", "score"),
    "ImageLocality": ("score",),
    "DefaultBinder": ("bind",),
}
_DEFAULT_WEIGHTS = {
    "TaintToleration": 3,
    **dict.fromkeys(("NodeAffinity", "PodTopologySpread", "InterPodAffinity"), 2),
    **dict.fromkeys(("NodeResourcesFit", "NodeResourcesBalancedAllocation", "ImageLocality"), 1),
}
# Valid in a version that is read here, but gone from 1.34; each with what does its job now.
DROPPED = {
    **dict.fromkeys(("EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits"), "NodeVolumeLimits"),
    "SelectorSpread": "PodTopologySpread",
}
# Gone before v1beta2.
_LONG_GONE = {
    "NodeResourcesLeastAllocated": "NodeResourcesFit with the scoringStrategy LeastAllocated",
    "NodeResourcesMostAllocated": "NodeResourcesFit with the scoringStrategy MostAllocated",
    "RequestedToCapacityRatio": "NodeResourcesFit with the scoringStrategy RequestedToCapacityRatio",
    "NodeLabel": "NodeAffinity",
    "ServiceAffinity": "InterPodAffinity",
    "NodePreferAvoidPods": "TaintToleration",
}


def no_such_plugin(name: str, classes: PluginClasses) -> str:
    if name in _LONG_GONE:
        return f"Kubernetes no longer has this plugin; use {_LONG_GONE[name]}"
    return "no plugin has this name" + (suggestion(name, classes) or "; load your own with --plugin FILE")


def points_of(name: str, classes: PluginClasses) -> Sequence[str]:
    return DEFAULT_PLUGINS.get(name) or [point for point in EXTENSION_POINTS if extends(classes[name], point)]


def _listed(plugins: Object, state: str) -> Iterator[tuple[str, str, str]]:
    for point, plugin_set in plugins.items():
        for index, entry in enumerate(plugin_set.get(state, ())):
            yield point, f"{point}.{state}[{index}]", entry.get("name", "")


def plugin_set_problems(plugins: Object, classes: PluginClasses, path: str) -> Iterator[FieldError]:
    seen = set()
    for point, place, name in _listed(plugins, "enabled"):
        field = f"{path}.{place}.name"
        if name in DROPPED:
            continue
        if not name:
            yield FieldError.required(field)
        elif name not in classes:
            yield FieldError.invalid(field, name, no_such_plugin(name, classes))
        elif (point, name) in seen:
            yield FieldError.duplicate(field, name)
        elif point != MULTI_POINT and point not in (points := points_of(name, classes)):
            yield FieldError.invalid(field, name, f"this plugin does not extend {point}, only {', '.join(points)}")
        seen.add((point, name))


def plugin_set_warnings(plugins: Object, classes: PluginClasses, path: str) -> Iterator[str]:
    for _, place, name in _listed(plugins, "enabled"):
        if name in DROPPED:
            yield f"{path}.{place}: {name} is left out: Kubernetes 1.34 has dropped it for {DROPPED[name]}"
    for _, place, name in _listed(plugins, "disabled"):
        if name != "*" and name not in classes and name not in DROPPED:
            yield f"{path}.{place}: disabling {quoted(name)} does nothing: {no_such_plugin(name, classes)}"


def _names(plugin_set: Object, state: str) -> list[str]:
    return [entry.get("name", "") for entry in plugin_set.get(state, ())]


def merged(defaults: Sequence[Object], custom: Object) -> Object:
    """A default that is listed again keeps its place, but not its weight."""
    disabled = _names(custom, "disabled")
    kept = [] if "*" in disabled else [each for each in defaults if each["name"] not in disabled]
    weights = {each["name"]: each.get("weight", 0) for each in (*kept, *custom.get("enabled", ()))}
    lists = {
        "enabled": [{"name": name, "weight": weight} for name, weight in weights.items() if name not in DROPPED],
        "disabled": [{"name": name, "weight": 0} for name in disabled],
    }
    return {state: entries for state, entries in lists.items() if entries}


def with_default_plugins(plugins: Object) -> Object:
    defaults = [{"name": name, "weight": _DEFAULT_WEIGHTS.get(name, 0)} for name in DEFAULT_PLUGINS]
    at_points = {point: merged((), plugins.get(point, {})) for point in EXTENSION_POINTS}
    return {MULTI_POINT: merged(defaults, plugins.get(MULTI_POINT, {})), **at_points}


def enabled_names(plugins: Object) -> list[str]:
    return list(dict.fromkeys(name for _, _, name in _listed(plugins, "enabled")))


def running_order(plugins: Object, point: str, classes: PluginClasses) -> list[str]:
    """First those listed both here and in multiPoint, then the rest of multiPoint, then the rest of this point's."""
    own, disabled = _names(plugins[point], "enabled"), _names(plugins[point], "disabled")
    everywhere = [] if "*" in disabled else _names(plugins[MULTI_POINT], "enabled")
    inherited = [
        name
        for name in everywhere
        if name not in disabled and (point in points_of(name, classes) or extends(classes[name], point))
    ]
    return list(dict.fromkeys((*(name for name in own if name in inherited), *inherited, *own)))


def score_weights(plugins: Object, classes: PluginClasses, path: str) -> dict[str, int]:
    """A weight under `score` wins over one under multiPoint."""
    weights: dict[str, int] = {}
    for entry in (*plugins["score"].get("enabled", ()), *plugins[MULTI_POINT].get("enabled", ())):
        if entry["name"] not in weights and "score" in points_of(entry["name"], classes):
            # kube-scheduler's check for overflow lets a negative weight pass while the sum so far is not negative.
            if sum(weights.values()) < 0:
                name, weight = min(weights.items(), key=lambda item: item[1])
                why = f"the weight of {name} is negative: total score of Score plugins could overflow"
                raise ConfigurationError([FieldError.invalid(f"{path}.score", weight, why)])
            weights[entry["name"]] = entry["weight"] or 1
    return weights
