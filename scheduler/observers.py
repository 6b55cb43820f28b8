"""Keeps the objects that plugins watch, and tells the plugins of each change."""

import logging
from collections.abc import Callable, Iterable

from kubesim.kube.cache import Cache
from kubesim.kube.component import Client
from kubesim.kube.objects import Key, Object, key_of
from kubesim.kube.resources import Resource
from kubesim.scheduler.changes import Change
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.profile import Profile, Setup

log = logging.getLogger(__name__)


class Observers:
    def __init__(self, cache: Cache, client: Client, known: Callable[[Resource], Iterable[Object]]) -> None:
        """`known` gives the objects that the scheduler holds elsewhere, and that the client will not list again."""
        self._cache, self._client, self._known = cache, client, known
        # A watch never ends, so a resource stays here when no plugin wants it any more.
        self.watched: dict[Resource, list[tuple[str, Plugin]]] = {}
        # A plugin that failed to observe an object is out of date until it does observe it, or the object goes.
        self._faults: dict[str, dict[tuple[str, Resource, Key], str]] = {}

    def switch(self, setup: Setup) -> None:
        self.watched, self._faults = {resource: [] for resource in self.watched}, {}
        for profile in setup.profiles.values():
            for plugin in profile.plugins.values():
                for resource in dict.fromkeys(plugin.watches):
                    self._watch(resource)
                    if type(plugin).observe is not Plugin.observe:
                        self.watched[resource].append((profile.name, plugin))
        for resource, observers in self.watched.items():
            for obj in self._cache.all(resource).values() if observers else ():
                self._notify(resource, obj, Change(resource, None, obj))

    def tell(self, resource: Resource, obj: Object, deleted: bool) -> Change:
        change = Change(resource, self._cache.record(resource, obj, deleted), None if deleted else obj)
        if change.old or change.new:
            self._notify(resource, obj, change)
        return change

    def fault_in(self, profile: Profile) -> str:
        """Why no attempt under this profile can be trusted, or ""."""
        faults = self._faults.get(profile.name)
        return next(iter(faults.values())) if faults else ""

    def _watch(self, resource: Resource) -> None:
        if resource not in self.watched:
            self.watched[resource] = []
            self._client.watch(resource)
            for obj in self._known(resource):
                self._cache.record(resource, obj, False)

    def _notify(self, resource: Resource, obj: Object, change: Change) -> None:
        for profile, plugin in self.watched[resource]:
            if faults := self._faults.get(profile):
                faults.pop((plugin.name, resource, key_of(obj)), None)
            try:
                plugin.observe(change)
            except AttemptError as error:
                message = f"{error}, on {resource.kind} {'/'.join(filter(None, key_of(obj)))}"
                log.warning("%s", message)
                if change.new:
                    self._faults.setdefault(profile, {})[plugin.name, resource, key_of(obj)] = message
