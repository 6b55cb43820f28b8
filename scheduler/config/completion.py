"""From a configuration as its author wrote it to the v1 one, with every default, that kube-scheduler would run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kubesim.kube import syntax
from kubesim.kube.durations import parse_duration
from kubesim.kube.errors import FieldError, quoted
from kubesim.kube.objects import Object, dig
from kubesim.kube.pod_resources import is_extended
from kubesim.scheduler.config import plugin_sets
from kubesim.scheduler.config.plugin_args import completed_args
from kubesim.scheduler.config.plugin_sets import DROPPED, MULTI_POINT, PluginClasses, running_order
from kubesim.scheduler.config.problems import ConfigurationError, refuse
from kubesim.scheduler.config.versions import V1BETA2, plugins_from_v1beta2, read_version
from kubesim.scheduler.extenders.transport import is_http_url

DEFAULT_PROFILE = "default-scheduler"
_DEFAULTS = {
    "parallelism": 16,
    "percentageOfNodesToScore": 0,
    "podInitialBackoffSeconds": 1,
    "podMaxBackoffSeconds": 10,
    "enableProfiling": True,
}
_SECTION_DEFAULTS: dict[str, Object] = {
    "clientConnection": {
        "acceptContentTypes": "",
        "burst": 100,
        "contentType": "application/vnd.kubernetes.protobuf",
        "kubeconfig": "",
        "qps": 50,
    },
    "leaderElection": {
        "leaderElect": True,
        "leaseDuration": "15s",
        "renewDeadline": "10s",
        "resourceLock": "leases",
        "resourceName": "kube-scheduler",
        "resourceNamespace": "kube-system",
        "retryPeriod": "2s",
    },
}
# kube-scheduler's own plugins that keep state in one step for the next, and fail without it.
_NEEDS_EARLIER_STEP = {
    ("preFilter", "filter"): ("NodePorts", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"),
    ("preScore", "score"): ("TaintToleration", "PodTopologySpread", "InterPodAffinity"),
}


@dataclass(frozen=True)
class Configuration:
    document: Object
    warnings: list[str] = field(default_factory=list)
    args_fields: dict[tuple[str, str], str] = field(default_factory=dict)  # as written, by profile and plugin


def complete(given: Any, classes: PluginClasses) -> Configuration:
    """Completing the result again changes nothing. Raises ConfigurationError."""
    stated, version = read_version(given)
    document = {**_DEFAULTS, **stated}
    document.setdefault("enableContentionProfiling", document["enableProfiling"])
    for section, defaults in _SECTION_DEFAULTS.items():
        document[section] = {**defaults, **stated.get(section, {})}
    if extenders := [_completed_extender(each) for each in document.pop("extenders", ())]:
        document["extenders"] = extenders
    profiles = document["profiles"] = stated.get("profiles") or [{}]
    if len(profiles) == 1:
        profiles[0].setdefault("schedulerName", DEFAULT_PROFILE)
    refuse((*_setting_problems(document), *_profile_name_problems(profiles), *_extender_problems(extenders)))

    configuration = Configuration(document)
    for index, extender in enumerate(extenders):
        if not is_http_url(extender["urlPrefix"]):
            configuration.warnings.append(
                f"extenders[{index}].urlPrefix is not an http or https URL: its calls will fail"
            )
    for index, profile in enumerate(profiles):
        path = f"profiles[{index}]"
        profile["plugins"] = _completed_plugins(profile.get("plugins", {}), version, classes, path, configuration)
        profile["pluginConfig"] = _completed_plugin_config(profile, classes, path, configuration)
    refuse(_queue_sort_problems(profiles))
    return configuration


def _completed_extender(extender: Object) -> Object:
    stated = {key: value for key, value in extender.items() if value}
    if parse_duration(stated.get("httpTimeout", "0")) <= 0:
        stated["httpTimeout"] = "5s"
    return {"urlPrefix": "", **stated}


def _percentage_problems(holder: Object, path: str) -> Iterator[FieldError]:
    if not 0 <= (percentage := holder.get("percentageOfNodesToScore", 0)) <= 100:
        yield FieldError.invalid(f"{path}percentageOfNodesToScore", percentage, "not in valid range [0-100]")


def _setting_problems(document: Object) -> Iterator[FieldError]:
    if (burst := document["clientConnection"]["burst"]) < 0:
        yield FieldError.invalid("clientConnection.burst", burst, "must be non-negative")
    if document["parallelism"] <= 0:
        yield FieldError.invalid("parallelism", document["parallelism"], "should be an integer value greater than zero")
    yield from _percentage_problems(document, "")
    initial, longest = document["podInitialBackoffSeconds"], document["podMaxBackoffSeconds"]
    if initial <= 0:
        yield FieldError.invalid("podInitialBackoffSeconds", initial, "must be greater than 0")
    if longest < initial:
        why = "must be greater than or equal to PodInitialBackoffSeconds"
        yield FieldError.invalid("podMaxBackoffSeconds", longest, why)


def _profile_name_problems(profiles: list[Object]) -> Iterator[FieldError]:
    names = [each.get("schedulerName") for each in profiles]
    for index, name in enumerate(names):
        yield from _percentage_problems(profiles[index], f"profiles[{index}].")
        if not name:
            yield FieldError.required(f"profiles[{index}].schedulerName")
        elif name in names[:index]:
            yield FieldError.duplicate(f"profiles[{index}].schedulerName", name)


def _extender_problems(extenders: list[Object]) -> Iterator[FieldError]:
    managed = set()
    for index, extender in enumerate(extenders):
        if "prioritizeVerb" in extender and (weight := extender.get("weight", 0)) <= 0:
            yield FieldError.invalid(f"extenders[{index}].weight", weight, "must have a positive weight applied to it")
        for position, resource in enumerate(extender.get("managedResources", ())):
            path, name = f"extenders[{index}].managedResources[{position}].name", resource.get("name", "")
            if syntax.qualified_name(name) or not is_extended(name):
                yield FieldError.invalid(path, name, "is an invalid extended resource name")
            elif name in managed:
                yield FieldError.invalid(path, name, "duplicate extender managed resource name")
            managed.add(name)
    if (binders := sum("bindVerb" in each for each in extenders)) > 1:
        found = f"found {binders} extenders implementing bind"
        yield FieldError.invalid("extenders", found, "only one extender can implement bind")


def _completed_plugins(stated: Object, version: str, classes: PluginClasses, path: str, into: Configuration) -> Object:
    path += ".plugins"
    if version == V1BETA2 and stated.pop(MULTI_POINT, None):
        into.warnings.append(f"{path}.{MULTI_POINT} does nothing in v1beta2")
    refuse(plugin_sets.plugin_set_problems(stated, classes, path))
    into.warnings.extend(plugin_sets.plugin_set_warnings(stated, classes, path))
    plugins = plugin_sets.with_default_plugins(plugins_from_v1beta2(stated) if version == V1BETA2 else stated)
    plugin_sets.score_weights(plugins, classes, path)
    if len(sorters := running_order(plugins, "queueSort", classes)) != 1:
        why = "exactly one queue sort plugin is required" + ('; disable the others with "*"' if sorters else "")
        raise ConfigurationError([FieldError.invalid(f"{path}.queueSort", sorters, why)])
    if not running_order(plugins, "bind", classes):
        raise ConfigurationError([FieldError.required(f"{path}.bind", "at least one bind plugin is needed")])
    for (earlier, later), names in _NEEDS_EARLIER_STEP.items():
        prepared = running_order(plugins, earlier, classes)
        into.warnings.extend(
            f"{path}: {name} runs at {later} but not at {earlier}; kubesim copes, but kube-scheduler would fail pods"
            for name in running_order(plugins, later, classes)
            if name in names and name not in prepared
        )
    return plugins


def _completed_plugin_config(profile: Object, classes: PluginClasses, path: str, into: Configuration) -> list[Object]:
    """Like kube-scheduler, it keeps only the arguments of plugins that are enabled."""
    enabled = plugin_sets.enabled_names(profile["plugins"])
    args: dict[str, Object] = {}
    for index, entry in enumerate(profile.get("pluginConfig", ())):
        name, place = entry.get("name", ""), f"{path}.pluginConfig[{index}]"
        if name in args:
            raise ConfigurationError([FieldError.duplicate(place, name)])
        into.args_fields[profile["schedulerName"], name] = f"{place}.args"
        args[name] = completed_args(classes[name], entry.get("args", {}), f"{place}.args") if name in classes else {}
        if name not in enabled and name not in DROPPED:
            why = "the profile does not enable it" if name in classes else plugin_sets.no_such_plugin(name, classes)
            into.warnings.append(f"{place}: the arguments for {quoted(name)} do nothing: {why}")
    for name in enabled:
        if name not in args:
            args[name] = completed_args(classes[name], {}, f"{path}.pluginConfig")
    managed = (each for extender in into.document.get("extenders", ()) for each in extender.get("managedResources", ()))
    if (ignored := [each["name"] for each in managed if each.get("ignoredByScheduler")]) and "NodeResourcesFit" in args:
        if args["NodeResourcesFit"].get("ignoredResources", ignored) != ignored:
            into.warnings.append(f"{path}: the extenders' ignoredByScheduler resources replace ignoredResources")
        args["NodeResourcesFit"]["ignoredResources"] = ignored
    return [{"name": name, "args": args[name]} for name in sorted(enabled) if args[name]]


def _queue_sort_problems(profiles: list[Object]) -> Iterator[FieldError]:
    def sorting(profile: Object) -> tuple[object, object]:
        names = [each["name"] for each in dig(profile, "plugins", "queueSort", "enabled") or ()]
        return names, [each for each in profile["pluginConfig"] if each["name"] in names]

    for index, profile in enumerate(profiles):
        if sorting(profile) != sorting(profiles[0]):
            why = "must be the same for all profiles, and so must its arguments"
            yield FieldError.invalid(f"profiles[{index}].plugins.queueSort", sorting(profile)[0], why)
