"""Builds the profiles of a completed configuration, and the plugins in them."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, deep_copy
from kubesim.scheduler.authoring.guard import PluginError, guarded
from kubesim.scheduler.config.completion import Configuration
from kubesim.scheduler.config.plugin_sets import (
    DEFAULT_PLUGINS,
    PluginClasses,
    enabled_names,
    running_order,
    score_weights,
)
from kubesim.scheduler.config.problems import ConfigurationError
from kubesim.scheduler.extenders.extender import Extender
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.profile import EXTENSION_POINTS, Profile, Setup, extends

HandleFor = Callable[[str, str], Handle]  # by profile and plugin


def assemble(configuration: Configuration, classes: PluginClasses, handle_for: HandleFor) -> Setup:
    """Raises ConfigurationError if a plugin will not start."""
    document = configuration.document
    extenders = _extenders(document.get("extenders", ()))
    profiles = [
        replace(_profile(profile, f"profiles[{index}]", configuration, classes, handle_for), extenders=extenders)
        for index, profile in enumerate(document["profiles"])
    ]
    for profile in profiles:  # There is one queue, and so one order.
        profile.at["queueSort"] = profiles[0].at["queueSort"]
    backoffs = document["podInitialBackoffSeconds"], document["podMaxBackoffSeconds"]
    return Setup({profile.name: profile for profile in profiles}, *backoffs)


def _extenders(configs: Iterable[Object]) -> tuple[Extender, ...]:
    extenders = []
    for index, config in enumerate(configs):
        try:
            extenders.append(Extender(config))
        except (OSError, ValueError) as error:
            problem = FieldError(f"extenders[{index}].tlsConfig", "FieldValueInvalid", f"Invalid value: {error}")
            raise ConfigurationError([problem]) from None
    return tuple(sorted(extenders, key=lambda each: each.ignorable))  # kube-scheduler asks the ignorable ones last.


def _profile(
    profile: Object, path: str, configuration: Configuration, classes: PluginClasses, handle_for: HandleFor
) -> Profile:
    name, sets = profile["schedulerName"], profile["plugins"]
    all_args = {each["name"]: each["args"] for each in profile["pluginConfig"]}
    plugins: dict[str, Plugin] = {}
    for each in enabled_names(sets):
        args = {key: value for key, value in all_args.get(each, {}).items() if key not in ("apiVersion", "kind")}
        build = guarded(classes[each]) if each not in DEFAULT_PLUGINS else classes[each]
        try:
            plugins[each] = build(deep_copy(args), handle_for(name, each))
        except PluginError as error:
            field = configuration.args_fields.get((name, each), f"{path}.plugins")
            raise ConfigurationError([FieldError.invalid(field, each, str(error))]) from None
    at = {
        point: [plugins[each] for each in running_order(sets, point, classes) if extends(classes[each], point)]
        for point in EXTENSION_POINTS
    }
    weights = {**dict.fromkeys(plugins, 1), **score_weights(sets, classes, path)}
    percentage = {**configuration.document, **profile}["percentageOfNodesToScore"]
    return Profile(name, plugins, at, {each.name: weights[each.name] for each in at["score"]}, percentage)
