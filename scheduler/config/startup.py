"""What a scheduler is given when it starts: its plugins and its first configuration."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kubesim.kube.component import Client, Done
from kubesim.kube.errors import UserError, joined
from kubesim.kube.objects import deep_copy
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write
from kubesim.scheduler.authoring.loading import plugin_classes
from kubesim.scheduler.config.completion import Configuration, complete
from kubesim.scheduler.config.plugin_sets import PluginClasses, enabled_names
from kubesim.scheduler.config.problems import ConfigurationError
from kubesim.scheduler.config.text import read_configuration_file
from kubesim.scheduler.options import SchedulerOptions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Startup:
    options: SchedulerOptions
    classes: PluginClasses
    initial: Configuration
    trial: bool = False  # whether a plugin that will not start is an error for the caller, or only for the log


class _NoCluster:
    def watch(self, resource: Resource) -> None:
        pass

    def send(self, write: Write, done: Done | None = None) -> None:
        pass

    def offload(self, call: Callable[[], Any], done: Callable[[Any], None]) -> None:
        pass


def prepare(options: SchedulerOptions, build: Callable[[Startup, Client], object]) -> Startup:
    """`build` makes a scheduler, which is the only way to learn whether the plugins accept their arguments."""
    if options.config_file and options.configuration is not None:
        raise UserError("give the scheduler's configuration as a file or as an object, not both")
    classes, own = plugin_classes(options.plugin_files, options.plugins)
    try:
        given, warnings = deep_copy(options.configuration or {}), list[str]()
    except TypeError as error:
        raise UserError(f"the scheduler's configuration must hold only JSON values: {error}") from None
    if options.config_file:
        given, warnings = read_configuration_file(options.config_file)
    source = options.config_file or "scheduler configuration"
    try:
        initial = complete(given, classes)
        if given:
            build(Startup(options, classes, initial, trial=True), _NoCluster())
    except ConfigurationError as error:
        raise UserError(f"{source}: {joined(error.problems)}") from None
    for warning in (*warnings, *initial.warnings):
        log.warning("%s: %s", source, warning)
    enabled = {name for profile in initial.document["profiles"] for name in enabled_names(profile["plugins"])}
    if own and enabled.isdisjoint(own):
        log.warning("no profile enables %s yet; list it under plugins.multiPoint.enabled", " or ".join(own))
    return Startup(options, classes, initial)
