"""Deletes what has lost all its owners, and carries out foreground and orphaning deletions."""

from collections.abc import Iterable, Iterator

from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.losses import Losses, is_mirrored
from kubesim.kube import writes
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, is_terminating, key_of
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write

FOREGROUND, ORPHAN = "foregroundDeletion", "orphan"

Member = tuple[Resource, Key]


def _owners(obj: Object | None) -> list[Object]:
    references: list[Object] = obj["metadata"].get("ownerReferences", []) if obj else []
    return references


def _holds(obj: Object, finalizer: str) -> bool:
    return finalizer in obj["metadata"].get("finalizers", ())


def _is_emptying(obj: Object) -> bool:
    """Whether it is being deleted in the foreground."""
    return is_terminating(obj) and _holds(obj, FOREGROUND) and not is_dormant(obj)


def _task(resource: Resource, key: Key) -> Key:
    return key[0], f"{resource.name}/{key[1]}"


def _with_owners(resource: Resource, obj: Object, references: list[Object]) -> Write:
    return writes.amend(resource, obj, {"metadata": {"ownerReferences": references or None}})


class GarbageCollector(Controller):
    name = "garbage-collector-controller"
    watches = ()
    watches_everything = True

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._dependents: dict[str, dict[Member, None]] = {}  # by their owner's UID
        self._waiting: dict[str, Key] = {}  # the owners whose finalizer waits for their dependents, by UID
        self._losses = Losses()

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        if new and "deletionTimestamp" not in (metadata := new["metadata"]):
            owners = metadata.get("ownerReferences")
            if owners == (old["metadata"].get("ownerReferences") if old else None) and not (old and is_dormant(old)):
                return ()
        return self._follow(resource, old, new)

    def _follow(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        obj = new or old
        assert obj
        member, uid = (resource, key_of(obj)), obj["metadata"]["uid"]
        for reference in _owners(old):
            siblings = self._dependents.get(reference["uid"], {})
            siblings.pop(member, None)
            if not siblings:
                self._dependents.pop(reference["uid"], None)
            if owner := self._waiting.get(reference["uid"]):
                yield owner
        for reference in _owners(new):
            self._dependents.setdefault(reference["uid"], {})[member] = None
            if owner := self._waiting.get(reference["uid"]):
                yield owner
        if new is None:
            self._waiting.pop(uid, None)
            self._losses.record(obj, (dependent for _, dependent in self._dependents_of(uid)))
        elif is_terminating(new) and (_holds(new, FOREGROUND) or _holds(new, ORPHAN)):
            self._waiting[uid] = _task(*member)
            yield _task(*member)
        elif not all(self._is_alive(reference, new) for reference in _owners(new)):
            yield _task(*member)
        if new is None or (_is_emptying(new) and not (old and _is_emptying(old))):
            yield from (_task(*each) for each in self._dependents.get(uid, ()))

    def reconcile(self, key: Key) -> Iterable[Step]:
        resource_name, _, name = key[1].partition("/")
        resource = self.world.kinds.named(resource_name)
        obj = self.cache.get(resource, name, key[0]) if resource else None
        if resource is None or obj is None or is_mirrored(obj):
            return ()
        if not is_terminating(obj):
            return self._collect(resource, obj)
        if is_dormant(obj):
            return ()
        return self._orphan(resource, obj) if _holds(obj, ORPHAN) else self._await_dependents(resource, obj)

    def _dependents_of(self, uid: str) -> Iterator[tuple[Resource, Object]]:
        for resource, key in self._dependents.get(uid, ()):
            if (dependent := self.cache.all(resource).get(key)) and not is_mirrored(dependent):
                yield resource, dependent

    def _owner(self, reference: Object, dependent: Object) -> Object | None:
        if (resource := self.world.kinds.of_owner(reference)) is None:
            return None
        owner = self.cache.get(resource, reference["name"], key_of(dependent)[0] if resource.namespaced else "")
        return owner if owner and owner["metadata"]["uid"] == reference["uid"] else None

    def _is_alive(self, reference: Object, dependent: Object) -> bool:
        """An owner that cannot be looked up counts as alive."""
        if owner := self._owner(reference, dependent):
            return not _is_emptying(owner)
        resource = self.world.kinds.of_owner(reference)
        if resource is None or (resource.namespaced and not key_of(dependent)[0]):
            return True
        return not self._losses.is_lost_to(dependent, reference["uid"])

    def _collect(self, resource: Resource, obj: Object) -> Iterator[Write]:
        references = _owners(obj)
        alive = [each for each in references if self._is_alive(each, obj)]
        if len(alive) == len(references):
            return
        if alive:
            yield _with_owners(resource, obj, alive)
            return
        dependents = [each for _, each in self._dependents_of(obj["metadata"]["uid"])]
        awaited = bool(dependents) and any(self._owner(each, obj) for each in references)
        if awaited and any(map(_is_emptying, dependents)) and any(r.get("blockOwnerDeletion") for r in references):
            # Owners in a cycle would wait for one another.
            yield _with_owners(resource, obj, [{**each, "blockOwnerDeletion": False} for each in references])
        elif awaited or _holds(obj, FOREGROUND):
            yield writes.delete(resource, obj, propagation="Foreground", if_unchanged=True)
        else:
            policy = "Orphan" if _holds(obj, ORPHAN) else "Background"
            yield writes.delete(resource, obj, propagation=policy, if_unchanged=True)

    def _orphan(self, resource: Resource, owner: Object) -> Iterator[Write]:
        uid = owner["metadata"]["uid"]
        dependents = list(self._dependents_of(uid))
        for kind, dependent in dependents:
            yield _with_owners(kind, dependent, [each for each in _owners(dependent) if each["uid"] != uid])
        if not dependents:
            yield from writes.drop_finalizers(resource, owner, [ORPHAN])

    def _await_dependents(self, resource: Resource, owner: Object) -> Iterator[Write]:
        uid = owner["metadata"]["uid"]
        references = (each for _, dependent in self._dependents_of(uid) for each in _owners(dependent))
        if not any(each["uid"] == uid and each.get("blockOwnerDeletion") for each in references):
            yield from writes.drop_finalizers(resource, owner, [FOREGROUND])
