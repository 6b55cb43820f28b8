"""One import: objects are staged as they are read, then all written as one commit."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial

import orjson

from kubesim.apiserver.decoding import Mismatch
from kubesim.apiserver.packed import Packed, PackedRecord
from kubesim.apiserver.server import ApiServer, Bulk
from kubesim.apiserver.strategy import Strategy
from kubesim.apiserver.turns import Steps, at_once
from kubesim.kube import marks, syntax
from kubesim.kube.clock import parse_timestamp
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Key, Object
from kubesim.kube.resources import CRDS, NAMESPACES, NODES, PODS, PRIORITY_CLASSES, REPLICA_SETS, RUNTIME_CLASSES
from kubesim.simulation.caveats import add_caveats
from kubesim.simulation.configuration import store_configuration
from kubesim.simulation.importing import restoring
from kubesim.simulation.importing.manifests import (
    admission_order,
    apply_manifest,
    ensure_namespace,
    namespace_for,
    strategy_of,
)
from kubesim.simulation.importing.missing_classes import MissingClasses
from kubesim.simulation.importing.missing_owners import MissingReplicaSets
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.importing.staged import Staged
from kubesim.simulation.importing.summary import Summary
from kubesim.simulation.importing.survey import Survey
from kubesim.simulation.sources.items import CONFIGURATION_KIND, NOTE_KIND, Item

_SYSTEM_CLASSES = ("system-cluster-critical", "system-node-critical")
_GROUPS_THAT_MOVED = {"extensions"}
_ROOM_PER_OBJECT = 4  # other clients' changes, while one object is written


class Importer:
    def __init__(self, server: ApiServer, options: ImportOptions) -> None:
        self.options = options
        self.summary = Summary()
        self.configurations: list[Item] = []  # for the caller to have the scheduler check
        self.newest_time = 0.0  # of any object's creation
        self._store, self._registry = server.store, server.registry
        self._survey = Survey()
        self._missing_replica_sets = MissingReplicaSets()
        self._staged = Staged()
        self._missing_classes = MissingClasses()
        self._custom: deque[Item] = deque()  # Their definitions may be part of this import.
        self._manifests: defaultdict[int, deque[Item]] = defaultdict(deque)  # by order of admission
        self._strategies: dict[tuple[str, str], Strategy | None] = {}
        self._pod_uids: dict[str, Key] = {}
        self._is_committing = False
        self._earlier_pods = deque(() if options.mode is Mode.REPLACE else self._store.records(PODS.name))

    def add_all(self, items: Iterable[Item]) -> None:
        at_once(self.adding(items))

    def adding(self, items: Iterable[Item]) -> Steps[None]:
        """Changes nothing in the cluster."""
        yield from self._reading_earlier_pods()
        for item in items:
            self._add(item)
            yield

    def _reading_earlier_pods(self) -> Steps[None]:
        while self._earlier_pods:
            record = self._earlier_pods.popleft()
            pod = orjson.loads(record.json_for_components()) if type(record) is PackedRecord else record.obj
            self._pod_uids[pod["metadata"]["uid"]] = record.key
            if marks.is_restored(pod):  # A dump may come in parts, and its Deployments after their pods.
                self._missing_replica_sets.see(pod)
                self._survey.imported_earlier(pod)
            yield

    def _add(self, item: Item) -> None:
        obj = item.obj
        if (kind := obj["kind"]) == NOTE_KIND:
            self._survey.take_note(obj)
            if "skipped" in obj:
                self.summary.skip(item.origin, str(obj["skipped"]))
        elif kind == CONFIGURATION_KIND:
            self.configurations.append(item)
        elif not isinstance(obj.get("metadata"), dict):
            self._skip(item, "it has no metadata", refused=self._strategy(obj) is not None)
        elif not restoring.came_from_cluster(obj):
            self._manifests[admission_order(kind)].append(item)
        elif (strategy := self._strategy(obj)) and strategy.is_builtin:
            self._stage(strategy, item)
        else:
            self._custom.append(item)

    def add_caveat(self, caveat: str) -> None:
        self._survey.remarks.append(caveat)

    def as_commit(self, configuration: Object | None = None) -> Bulk:
        """It completes the summary. `configuration` is one that the scheduler has accepted."""
        self._refuse_to_replace_with_nothing()
        self._is_committing = True
        steps = partial(self._writing, configuration)
        if self.options.mode is Mode.REPLACE:
            return Bulk(steps, starts_epoch=True)
        objects = len(self._staged) + len(self._custom) + sum(map(len, self._manifests.values()))
        # Manifests alone are ordinary writes, and the scheduler may keep what it knows.
        return Bulk(steps, starts_epoch=bool(self._staged or self._custom), room=_ROOM_PER_OBJECT * objects)

    def _writing(self, configuration: Object | None, server: ApiServer) -> Steps[None]:
        self._store, self._registry = server.store, server.registry
        try:
            yield from self._writing_all(configuration, server)
        except ApiError:
            yield from self._releasing()
            raise

    def abandoning(self) -> Steps[None]:
        """Frees what was staged, unless its commit has been asked for, and may be under way."""
        if not self._is_committing:
            yield from self._releasing()

    def _releasing(self) -> Steps[None]:
        yield from self._staged.releasing()
        for items in (self._custom, *self._manifests.values()):
            while items:
                items.pop()
                yield

    def _writing_all(self, configuration: Object | None, server: ApiServer) -> Steps[None]:
        restores = bool(self._staged or self._custom)
        self._refuse_to_mix_nodes()
        if self.options.mode is Mode.REPLACE:
            yield from server.resetting()
        yield from self._storing_staged()
        yield from self._applying(self._manifests.pop(admission_order(CRDS.kind), deque()))
        yield from self._staging_custom()
        for replica_set in self._missing_replica_sets.recreate(self._store) if restores else ():
            self._stage(self._registry.catalog[REPLICA_SETS], Item(replica_set, ""), "added")
            yield
        yield from self._storing_staged()
        self._add_missing_classes()
        for order in sorted(self._manifests):
            yield from self._applying(self._manifests[order])
        if configuration:
            store_configuration(self._store, configuration)
        self._survey.has_configuration = bool(configuration) or self.options.keep_configuration
        yield from self._survey.reading_claims(self._store)
        self.summary.caveats = self._survey.caveats(self._store)
        add_caveats(self._store, self.summary.caveats, self._survey.settled())

    def _manifests_of(self, *kinds: str) -> Iterator[Item]:
        near = (item for order in {*map(admission_order, kinds)} for item in self._manifests.get(order, ()))
        return (item for item in near if item.obj["kind"] in kinds)

    def _strategy(self, obj: Object) -> Strategy | None:
        """An object of a version that is no longer served is read as the nearest that is."""
        api_version, kind = key = obj["apiVersion"], obj["kind"]
        if key not in self._strategies:
            group, catalog = api_version.rpartition("/")[0], self._registry.catalog
            relatives = (each for each in catalog if group in (each.resource.group, *_GROUPS_THAT_MOVED))
            nearest = next((each for each in relatives if each.resource.kind == kind), None)
            self._strategies[key] = catalog.for_kind(api_version, kind) or nearest
        return self._strategies[key]

    def _skip(self, item: Item, why: str, *, refused: bool = False) -> None:
        metadata = item.obj.get("metadata")
        parts = [metadata.get("namespace"), metadata.get("name")] if isinstance(metadata, dict) else []
        name = "/".join(str(part) for part in parts if part)
        self.summary.skip(
            item.origin,
            why,
            kind=item.obj["kind"],
            name=name,
            refused=refused,
            unserved=self._strategy(item.obj) is None,
        )

    def _stage(self, strategy: Strategy, item: Item, outcome: str = "restored") -> None:
        if "list" not in strategy.discovery[""]["verbs"]:
            return self._skip(item, "objects of this kind are not stored")
        try:
            obj, dropped, fingerprint = restoring.decode_leniently(strategy, item.obj)
        except (Mismatch, ApiError) as problem:
            return self._skip(item, str(problem), refused=True)
        metadata = obj["metadata"]
        name = metadata.get("name", "")
        if not name or syntax.path_segment(name) or syntax.dns_label(metadata.get("namespace", "default")):
            return self._skip(item, "metadata.name or metadata.namespace is absent or not valid", refused=True)
        if strategy.storage == PRIORITY_CLASSES.name and name in _SYSTEM_CLASSES:
            self._survey.kinds.add(obj["kind"])
            return self.summary.count(obj["kind"], "unchanged")
        self._survey.restored(obj, dropped)
        if strategy.storage == PODS.name:
            self._missing_replica_sets.see(obj)
            if not item.exact:
                self._missing_classes.see(obj)
        restoring.stop_mirroring(obj) if item.exact else restoring.mark(obj, fingerprint, self.options)
        self._prepare(strategy, obj)
        stored = strategy.to_storage(obj)
        packed = Packed.of(stored, strategy.index_terms(stored))
        self._staged.add(strategy.storage, obj["kind"], packed, metadata["uid"], outcome)

    def _prepare(self, strategy: Strategy, obj: Object) -> None:
        metadata = obj["metadata"]
        key = metadata.get("namespace", ""), metadata["name"]
        if "creationTimestamp" in metadata:
            self.newest_time = max(self.newest_time, parse_timestamp(metadata["creationTimestamp"]))
        else:
            metadata["creationTimestamp"] = self._registry.now()
        is_pod = strategy.storage == PODS.name
        # A pod that was copied in the dump has its original's UID, and would not count against its own node.
        while "uid" not in metadata or (is_pod and self._pod_uids.setdefault(metadata["uid"], key) != key):
            metadata["uid"] = self._registry.identities.uid()
        if is_pod and self.options.reschedule and restoring.is_movable(obj):
            restoring.unbind(obj)
            metadata["annotations"][marks.RESTORED] = "rescheduled"
            self._staged.rescheduled[key] = metadata["creationTimestamp"]

    def _staging_custom(self) -> Steps[None]:
        self._strategies.clear()
        while self._custom:
            item = self._custom.popleft()
            if strategy := self._strategy(item.obj):
                self._stage(strategy, item)
            else:
                self._skip(item, f"{item.obj['apiVersion']} is not served, and the import has no definition of it")
            yield

    def _add_missing_classes(self) -> None:
        coming = self._manifests_of(PRIORITY_CLASSES.kind, RUNTIME_CLASSES.kind)
        for resource, name in self._missing_classes.recreate(self._registry, coming):
            self.summary.count(resource.kind, "added")
            if resource == RUNTIME_CLASSES:
                self.add_caveat(f"RuntimeClass {name} was not imported, so new pods lack any node selector it adds.")

    def _refuse_to_replace_with_nothing(self) -> None:
        """A dump that failed leaves an empty file."""
        has_content = self._survey.kinds or self._staged or self._custom or self._manifests or self.configurations
        if self.options.mode is Mode.REPLACE and not has_content:
            raise ApiError.bad_request("the import holds no objects, so the cluster was left as it is")

    def _refuse_to_mix_nodes(self) -> None:
        plain = {item.obj["metadata"].get("name") for item in self._manifests_of(NODES.kind)}
        coming = {*map(str, plain), *self._staged.names(NODES.name)}
        others = [record.key[1] for record in self._store.records(NODES.name) if record.key[1] not in coming]
        if coming and others and self.options.mode is Mode.CAUTIOUS:
            why = f"the cluster has {len(others)} nodes that the import does not, such as {others[0]}"
            raise ApiError(409, "Conflict", f"{why}; pass --replace to start afresh, or --merge to keep them")

    def _storing_staged(self) -> Steps[None]:
        for namespace in (yield from self._staged.storing(self._store, self.summary)):
            self._ensure_namespace(namespace)
            yield

    def _ensure_namespace(self, name: str) -> None:
        if ensure_namespace(self._registry, name):
            self.summary.count(NAMESPACES.kind, "added")

    def _applying(self, manifests: deque[Item]) -> Steps[None]:
        """Lets go of each as it is applied."""
        strategies: dict[tuple[str, str], Strategy] = {}
        namespaces: set[str] = set()
        while manifests:
            item = manifests.popleft()
            obj = item.obj
            kind = obj["kind"]
            try:
                if (strategy := strategies.get((obj["apiVersion"], kind))) is None:
                    strategy = strategies[obj["apiVersion"], kind] = strategy_of(self._registry, obj)
                if (namespace := namespace_for(strategy, obj)) not in namespaces:
                    self._ensure_namespace(namespace)
                    namespaces.add(namespace)
                _, changed = apply_manifest(self._registry, strategy, obj)
            except ApiError as error:
                self._skip(item, error.message, refused=True)
            else:
                self._survey.kinds.add(kind)
                self.summary.count(kind, "applied" if changed else "unchanged")
            yield
