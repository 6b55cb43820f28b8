"""Keeps the catalog in step with the stored CRDs, however they came to be stored."""

import re
from collections.abc import Sequence

from kubesim.apiserver.crds.definitions import DefinitionStrategy, is_reserved
from kubesim.apiserver.record import Record
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.store import Change, changes_to
from kubesim.apiserver.strategy import Strategy
from kubesim.apiserver.watching import Watchers
from kubesim.kube.objects import Object, condition_of
from kubesim.kube.resources import CRDS

_VERSION = re.compile(r"v(\d{1,18})(?:(alpha|beta)(\d{1,18}))?")


def version_order(name: str) -> tuple[int, int, int, str]:
    """The preferred first: stable before beta before alpha, each from the highest, and then any other by name."""
    if match := _VERSION.fullmatch(name):
        return (None, "beta", "alpha").index(match[2]), -int(match[1]), -int(match[3] or 0), ""
    return 3, 0, 0, name


def _deprecation(crd: Object, version: Object) -> str:
    group, kind, order = crd["spec"]["group"], crd["spec"]["names"]["kind"], version_order(version["name"])
    current = [each["name"] for each in crd["spec"]["versions"] if each["served"] and not each.get("deprecated")]
    better = sorted((name for name in current if version_order(name) < order), key=version_order)
    advice = f"; use {group}/{better[0]} {kind}" if better else ""
    return str(version.get("deprecationWarning", f"{group}/{version['name']} {kind} is deprecated{advice}"))


class CustomResources:
    def __init__(self, registry: Registry, watchers: Watchers) -> None:
        self._registry, self._watchers = registry, watchers
        self._definitions = DefinitionStrategy(CRDS, registry)
        self._seen: list[Record] = []
        self._strategies: dict[Record, list[Strategy]] = {}
        registry.catalog.add(self._definitions)
        registry.catalog.refresh = self.refresh
        registry.store.listeners.append(self._end_watches)

    def refresh(self) -> None:
        """Comparing with the store, rather than being told of changes, makes this right after a rollback too."""
        if (stored := list(self._registry.store.records(CRDS.name))) == self._seen:
            return
        self._seen = stored
        self._strategies = {each: self._strategies.get(each) or self._served_by(each) for each in stored}
        served = [strategy for each in self._strategies.values() for strategy in each]
        served.sort(key=lambda each: (each.resource.group, version_order(each.resource.version), each.resource.plural))
        self._registry.catalog.replace_custom(served)

    def _served_by(self, definition: Record) -> list[Strategy]:
        crd, served = definition.obj, list[Strategy]()
        name = f"{crd['spec']['names']['plural']}.{crd['spec']['group']}"
        if (condition_of(crd, "Established") or {}).get("status") == "False" or is_reserved(name):
            return served
        for version in crd["spec"]["versions"] or ():
            if version["served"]:
                served.append(strategy := self._definitions.strategy_of(definition, version))
                strategy.deprecation = _deprecation(crd, version) if version.get("deprecated") else ""
        return served

    def _end_watches(self, changes: Sequence[Change]) -> None:
        for _, record, previous, deleted in changes_to(self._definitions.storage, changes):
            if previous and (deleted or record.obj["spec"] != previous.obj["spec"]):
                self._watchers.end_all(record.key[1])
