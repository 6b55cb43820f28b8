"""Finds plugin classes. It runs only at start: nothing that comes through the API loads code."""

import itertools
import logging
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from kubesim.kube.errors import UserError
from kubesim.scheduler.authoring.faults import FAULTS, declaration_problems, describe
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.plugins import BUILTIN_PLUGINS
from kubesim.scheduler.profile import EXTENSION_POINTS, extends
from kubesim.scheduler.shipped import SHIPPED_PLUGINS

log = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "kubesim.plugins"
_module_numbers = itertools.count(1)


def plugin_classes(files: Iterable[Path], given: Iterable[type[Plugin]]) -> tuple[dict[str, type[Plugin]], list[str]]:
    """Every plugin by name, and the names of those in `files` and `given`. Raises UserError."""
    own = [(str(path), each) for path in dict.fromkeys(files) for each in _plugins_in(_run_file(path), str(path))]
    own += (("the plugins given", _checked(each, "the plugins given")) for each in given)
    classes = {each.name: each for each in (*BUILTIN_PLUGINS, *SHIPPED_PLUGINS)}
    sources = dict.fromkeys(classes, "kubesim")
    for source, plugin in own:
        if classes.setdefault(plugin.name, plugin) is not plugin:
            raise UserError(f"{source}: the name {plugin.name} is taken by a plugin of {sources[plugin.name]}")
        sources[plugin.name] = source
    for source, plugin in _installed(tuple(sys.path)):
        if classes.setdefault(plugin.name, plugin) is not plugin:
            log.warning("%s is left out: the name %s is taken", source, plugin.name)
    return classes, [plugin.name for _, plugin in own]


@cache
def _installed(search_path: tuple[str, ...]) -> list[tuple[str, type[Plugin]]]:
    """One broken package must not stop every cluster in its environment."""
    found: list[tuple[str, type[Plugin]]] = []
    for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: (each.name, each.value)):
        source = f"the entry point {point.name} = {point.value}"
        try:
            target = point.load()
            plugins = _plugins_in(target, source) if isinstance(target, ModuleType) else [_checked(target, source)]
        except UserError as error:
            log.warning("left out: %s", error)
        except FAULTS as error:
            log.warning("left out: %s: %s", source, describe(error))
        else:
            found += ((source, each) for each in plugins)
    return found


def _run_file(path: Path) -> ModuleType:
    # Under a name of its own, so that a file called queue.py hides no other module.
    module = ModuleType(f"kubesim_plugin_{next(_module_numbers)}")
    module.__file__ = str(path)
    try:
        text = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    sys.modules[module.__name__] = module
    try:
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    except FAULTS as error:
        del sys.modules[module.__name__]
        raise UserError(f"{path} could not be loaded: {describe(error, str(path))}") from None
    return module


def _plugins_in(module: ModuleType, source: str) -> list[type[Plugin]]:
    defined = [
        each
        for name, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, Plugin) and not name.startswith("_")
        if (each.__module__ + ".").startswith(module.__name__ + ".")
    ]
    if not (plugins := [_checked(each, source) for each in defined if _does_anything(each)]):
        idle = f"{defined[0].name} overrides no extension point's method" if defined else "it has no subclass of Plugin"
        raise UserError(f"{source} defines no plugin: {idle}")
    return plugins


def _does_anything(plugin: type[Plugin]) -> bool:
    return any(extends(plugin, point) for point in EXTENSION_POINTS)


def _checked(plugin: object, source: str) -> type[Plugin]:
    if not (isinstance(plugin, type) and issubclass(plugin, Plugin)):
        raise UserError(f"{source}: {plugin!r} is not a subclass of kubesim.plugins.Plugin")
    idle = None if _does_anything(plugin) else "it overrides no extension point's method"
    if problem := next(declaration_problems(plugin), idle):
        raise UserError(f"{source}: {plugin.__name__}: {problem}")
    return plugin
