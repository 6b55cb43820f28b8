"""The verbs. For every kind alike: decode, default, mutate, prepare, validate, admit, store."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from kubesim.apiserver import metadata
from kubesim.apiserver.admission import Admission, Review
from kubesim.apiserver.catalog import Catalog
from kubesim.apiserver.deletion import delete
from kubesim.apiserver.expiry import expire
from kubesim.apiserver.identity import Identities
from kubesim.apiserver.intake import read_object
from kubesim.apiserver.ownership.applying import applied
from kubesim.apiserver.ownership.tracking import track, track_finished, track_status
from kubesim.apiserver.patch import apply_patch
from kubesim.apiserver.record import Record
from kubesim.apiserver.replicas import Replicas
from kubesim.apiserver.request import Reply, Request
from kubesim.apiserver.store import Store
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.clock import Clock, timestamp
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object, key_of
from kubesim.kube.resources import PODS
from kubesim.kube.writes import APPLY_PATCH, Write

Handler = Callable[["Registry", Request], Reply]
# By resource name ("*" for any that advertises it), subresource and verb. Takes the place of the generic verb.
Handlers = dict[tuple[str, str, str], Handler]
# Given the new object (None if it is being removed), whose metadata it may change, and the old one (None if created).
WriteHook = Callable[[Request, Object | None, Object | None], None]

STALE = "the object has been modified; please apply your changes to the latest version and try again"
NAME_ATTEMPTS = 8


class Registry:
    def __init__(self, store: Store, clock: Clock, identities: Identities, handlers: Handlers) -> None:
        self.store = store
        self.clock = clock
        self.identities = identities
        self.catalog = Catalog()
        self.admission = Admission(self)
        self._replicas = Replicas(store)
        self.write_hooks: list[WriteHook] = []
        self._handlers = handlers
        self._routes: dict[tuple[Strategy, str, str], Handler] = {}

    def handle(self, request: Request) -> Reply:
        """All of the request takes effect, or none. Raises ApiError."""
        key = request.strategy, request.subresource, request.verb
        if (handler := self._routes.get(key)) is None:
            handler = self._handler(request)
            if request.strategy.is_builtin:
                self._routes[key] = handler
        with self.store.transaction(keep=not request.dry_run):
            return handler(self, request)

    def perform(self, write: Write, manager: str = "kubesim") -> Reply:
        verb, resource, namespace, name, body, subresource, patch_type, finished = write
        strategy = self.catalog.serving(resource.api_version, resource.plural)
        return self.handle(Request(verb, strategy, namespace, name, body, subresource, patch_type, manager, finished))

    def _handler(self, request: Request) -> Handler:
        strategy, subresource, verb = request.strategy, request.subresource, request.verb
        if verb == "expire":  # No HTTP method maps to it: only components send it.
            return expire
        if (entry := strategy.discovery.get(subresource)) is None:
            raise (
                ApiError.no_such_path() if strategy.is_builtin else ApiError.not_found(strategy.resource, request.name)
            )
        if verb not in entry["verbs"]:
            raise ApiError.method_not_allowed()
        special = self._handlers.get((strategy.resource.name, subresource, verb))
        if special := special or self._handlers.get(("*", subresource, verb)):
            return special
        if subresource not in ("", "status"):
            raise ApiError(501, "NotImplemented", f"kubesim does not serve {strategy.resource.plural}/{subresource}")
        return _GENERIC_VERBS[verb]

    def now(self) -> str:
        return timestamp(self.clock.now())

    def find(self, request: Request) -> Record | None:
        return self.store.get(request.strategy.storage, (request.namespace, request.name))

    def existing(self, request: Request) -> Record:
        if record := self.find(request):
            return record
        raise ApiError.not_found(request.strategy.resource, request.name)

    def get(self, request: Request) -> Reply:
        return Reply(200, self.existing(request))

    def create(self, request: Request) -> Reply:
        if request.finished:
            obj = {**request.body, "metadata": request.body["metadata"].copy()}
            return self._store_new(self._admit_new(request, obj))
        if request.strategy.storage == PODS.name and (likeness := self._replicas.likeness(request)):
            return self._create_replica(request, likeness)
        return self.insert(request, read_object(request, request.body))

    def _create_replica(self, request: Request, likeness: Hashable) -> Reply:
        if pod := self._replicas.recall(likeness, request, now := self.now()):
            self._identify(request, pod["metadata"], now)
            return self._store_new(Review("create", request, pod, None))
        reply = self.insert(request, pod := read_object(request, request.body))
        if not request.dry_run:
            self._replicas.remember(likeness, request, pod)
        return reply

    def update(self, request: Request) -> Reply:
        strategy, record = request.strategy, self.find(request)
        obj = read_object(request, request.body, strategy.from_storage(record.obj) if record else None)
        if not record and strategy.creates_on_update and not request.subresource:
            return self._insert_at_name(request, obj)
        record = self.existing(request)
        if (uid := obj["metadata"].get("uid")) and uid != (stored := record.obj["metadata"]["uid"]):
            why = f"Precondition failed: UID in precondition: {uid}, UID in object meta: {stored}"
            raise ApiError.conflict(strategy.resource, request.name, why)
        return self.supersede(request, record, obj)

    def patch(self, request: Request) -> Reply:
        if request.finished:
            return self._overlay_status(request)
        is_apply = request.patch_type == APPLY_PATCH
        if is_apply and not request.subresource and not self.find(request):
            return self._insert_at_name(request, applied(request, None, self.now()))
        record = self.existing(request)
        old = request.strategy.from_storage(record.obj)
        new = applied(request, old, self.now()) if is_apply else read_object(request, apply_patch(request, old), old)
        return self.supersede(request, record, new)

    def _overlay_status(self, request: Request) -> Reply:
        """A finished patch replaces whole fields of the status."""
        record = self.existing(request)
        self._check_version(request, request.body["metadata"]["resourceVersion"], record)
        old = record.obj
        new = {**old, "metadata": old["metadata"].copy(), "status": {**old["status"], **request.body["status"]}}
        if new["status"] == old["status"]:
            return Reply(200, record)
        track_status(request, new, old, self.now())
        return Reply(200, self.save(request, new, old))

    def _insert_at_name(self, request: Request, obj: Object) -> Reply:
        """For an update or an apply that finds nothing there."""
        if uid := obj["metadata"].get("uid"):
            if request.verb == "patch":
                why = f"uid mismatch: the provided object specified uid {uid}, and no existing object was found"
            else:
                why = f"Precondition failed: UID in precondition: {uid}, UID in object meta: "
            raise ApiError.conflict(request.strategy.resource, request.name, why)
        obj["metadata"].pop("resourceVersion", None)
        return self.insert(request, obj)

    def insert(self, request: Request, obj: Object) -> Reply:
        """Creates an object that has been decoded."""
        strategy, meta = request.strategy, obj["metadata"]
        for field in ("deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"):
            meta.pop(field, None)
        review = self._admit_new(request, obj)
        if strategy.counts_generations:
            meta["generation"] = 1
        strategy.prepare_for_create(obj, request)
        self._refuse_invalid(strategy, obj, metadata.creation_errors(meta, strategy.name_rule), strategy.validate(obj))
        return self._store_new(review)

    def _admit_new(self, request: Request, obj: Object) -> Review:
        now = self.now()
        track_finished(request, obj, now) if request.finished else track(request, obj, None, now)
        review = Review("create", request, obj, None)
        self.admission.mutate(review)
        self._identify(request, obj["metadata"], now)
        return review

    def _identify(self, request: Request, meta: Object, now: str) -> None:
        meta["uid"], meta["creationTimestamp"] = self.identities.uid(), now
        if "name" not in meta and "generateName" in meta:
            meta["name"] = self._unused_name(request.strategy, request.namespace, meta["generateName"])

    def _store_new(self, review: Review) -> Reply:
        request, obj = review.request, review.obj
        self.admission.validate(review)
        if "resourceVersion" in obj["metadata"]:
            raise ApiError.unclassified("resourceVersion should not be set on objects to be created")
        if taken := self.store.get(request.strategy.storage, key := key_of(obj)):
            prefix = "object is being deleted: " if "deletionTimestamp" in taken.obj["metadata"] else ""
            raise ApiError.already_exists(request.strategy.resource, key[1], prefix)
        return Reply(201, self.save(request, obj, None))

    def supersede(self, request: Request, record: Record, new: Object) -> Reply:
        """Replaces a stored object with one that has been decoded."""
        strategy, meta = request.strategy, new["metadata"]
        old = strategy.from_storage(record.obj)
        meta.pop("selfLink", None)
        track(request, new, old, self.now())
        review = Review("update", request, new, old)
        self.admission.mutate(review)
        self._check_version(request, meta.get("resourceVersion"), record)
        metadata.keep_server_fields(meta, old["metadata"])
        if request.subresource == "status":
            strategy.prepare_for_status_update(new, old, request)
            problems = strategy.validate_status_update(new, old)
        else:
            strategy.prepare_for_update(new, old, request)
            if strategy.counts_generations and strategy.starts_generation(new, old):
                meta["generation"] = meta.get("generation", 0) + 1
            if request.subresource:
                problems = strategy.validate_subresource_update(new, old, request.subresource)
            else:
                problems = strategy.validate_update(new, old)
        untouched = {**meta, "managedFields": None} == {**old["metadata"], "managedFields": None}
        self._refuse_invalid(
            strategy, new, () if untouched else metadata.update_errors(meta, old["metadata"]), problems
        )
        self.admission.validate(review)
        if "deletionTimestamp" in meta and not meta.get("deletionGracePeriodSeconds") and not strategy.is_held(new):
            self.remove(request, record)
            return Reply(200, Record(strategy.to_storage(new)))
        return Reply(200, record if new == old else self.save(request, new, old))

    def save(self, request: Request, obj: Object, old: Object | None) -> Record:
        """Stores a finished object, with no further checks. Its top level and its metadata must be the caller's own."""
        strategy = request.strategy
        if old:
            for part in ("spec", "status"):
                if part in obj and obj[part] is not (earlier := old.get(part)) and obj[part] == earlier:
                    obj[part] = earlier
        for hook in self.write_hooks:
            hook(request, obj, old)
        stored = strategy.to_storage(obj)
        if request.dry_run:
            return Record(stored)
        record = self.store.put(strategy.storage, stored, strategy.index_terms(stored))
        strategy.after_write(obj, old)
        return record

    def remove(self, request: Request, record: Record) -> Record:
        if request.dry_run:
            return record
        for hook in self.write_hooks:
            hook(request, None, record.obj)
        last = self.store.remove(request.strategy.storage, record)
        request.strategy.after_write(None, request.strategy.from_storage(last.obj))
        return last

    def delete_each(self, request: Request, records: Iterable[Record]) -> None:
        with self.store.transaction(keep=not request.dry_run):
            for record in records:
                delete(self, replace(request, namespace=record.key[0], name=record.key[1]))

    def _unused_name(self, strategy: Strategy, namespace: str, prefix: str) -> str:
        for _ in range(NAME_ATTEMPTS):
            name = self.identities.name(prefix)
            if not self.store.get(strategy.storage, (namespace, name)):
                break
        return name

    @staticmethod
    def _check_version(request: Request, version: str | None, record: Record) -> None:
        resource = request.strategy.resource
        if version is None or version == "0":
            if request.strategy.needs_version_to_update:
                problem = FieldError.invalid("metadata.resourceVersion", 0, "must be specified for an update")
                raise ApiError.invalid(resource.group, resource.plural, request.name, [problem])
        elif version != str(record.revision):
            raise ApiError.conflict(resource, request.name, STALE)

    @staticmethod
    def _refuse_invalid(strategy: Strategy, obj: Object, *found: Iterable[FieldError]) -> None:
        if problems := [problem for each in found for problem in each]:
            name = obj["metadata"].get("name", "")
            raise ApiError.invalid(strategy.resource.group, strategy.resource.kind, name, problems)


_GENERIC_VERBS: dict[str, Handler] = {
    "get": Registry.get,
    "create": Registry.create,
    "update": Registry.update,
    "patch": Registry.patch,
    "delete": delete,
}
