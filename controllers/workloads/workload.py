"""What all workloads share: owning dependents, leaving imports alone, and reporting."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.reporting import Reporter
from kubesim.controllers.workloads.templates import owner_reference
from kubesim.kube import writes
from kubesim.kube.cache import by_owner
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, controller_of, dig, is_terminating, key_of, labels_of
from kubesim.kube.resources import (
    LIMIT_RANGES,
    PRIORITY_CLASSES,
    RESOURCE_QUOTAS,
    RUNTIME_CLASSES,
    SERVICE_ACCOUNTS,
    Resource,
)
from kubesim.kube.selectors import Selector, selector_from, selector_from_labels
from kubesim.kube.writes import Write

# A change to one of these may lift a refusal, so it cuts the backoff short.
ADMISSION_INPUTS = (RESOURCE_QUOTAS, LIMIT_RANGES, SERVICE_ACCOUNTS, PRIORITY_CLASSES, RUNTIME_CLASSES)


def selector_of(owner: Object) -> Selector:
    selector = owner["spec"].get("selector")
    return selector_from_labels(selector) if owner["kind"] == "ReplicationController" else selector_from(selector)


def is_controlled_by(obj: Object, owner: Object) -> bool:
    reference = controller_of(obj)
    return reference is not None and reference["uid"] == owner["metadata"]["uid"]


def oldest_first(obj: Object) -> tuple[str, str]:
    return obj["metadata"].get("creationTimestamp") or "", obj["metadata"]["name"]


def status_of(obj: Object) -> Object:
    return obj.get("status") or {}


def share_of(amount: int | str, total: int, *, round_up: bool) -> int:
    """Reads a count or a percentage."""
    if isinstance(amount, int):
        return amount
    return (int(amount.removesuffix("%")) * total + (99 if round_up else 0)) // 100


def _by_orphan_label(obj: Object) -> Iterable[Hashable]:
    if controller_of(obj):
        return ()
    namespace = obj["metadata"]["namespace"]
    return [(namespace, label) for label in (None, *labels_of(obj).items())]


def _by_required_label(owner: Object) -> Iterable[Hashable]:
    return ((owner["metadata"]["namespace"], selector_of(owner).required_label()),)


@dataclass
class _Memory:
    reporter: Reporter
    imported_template: Object | None = None
    announcements: list[tuple[str, str]] = field(default_factory=list)


class Workload(Controller):
    resource: ClassVar[Resource]
    source: ClassVar[str]  # the component that its events name
    always_in_status: ClassVar[tuple[str, ...]] = ()  # fields that are stored even when zero

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.idle_without = getattr(cls, "resource", None)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._memories: dict[str, _Memory] = {}
        self._refused: dict[str, dict[Key, None]] = {}  # by namespace

    @abstractmethod
    def sync(self, owner: Object) -> Iterable[Step]:
        """Reconciles a workload that exists and is awake."""

    def refused(self, owner: Object, write: Write, error: ApiError) -> Iterable[Write]:
        """Reports a write that failed."""
        return ()

    def forget(self, owner: Object) -> None:
        """Drops what is remembered about a workload that has gone."""
        self._memories.pop(owner["metadata"]["uid"], None)
        self._refused.get(owner["metadata"]["namespace"], {}).pop(key_of(owner), None)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        if resource == self.resource:
            if old and (not new or new["metadata"]["uid"] != old["metadata"]["uid"]):
                self.forget(old)
            if new and is_dormant(new):
                self._memory(new).imported_template = new["spec"].get("template")
            return (key_of(new),) if new else ()
        if resource in ADMISSION_INPUTS:
            namespaces = [key_of(new or old or {})[0]] if resource.namespaced else list(self._refused)
            return [key for namespace in namespaces for key in self._refused.pop(namespace, ())]
        return self.concerned(resource, old, new)

    def concerned(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        """The workloads that own this dependent, owned it, or could adopt it."""
        for version in (old, new):
            if version and (reference := controller_of(version)) and reference["kind"] == self.resource.kind:
                yield version["metadata"]["namespace"], reference["name"]
        if new and not (old and labels_of(old) == labels_of(new) and not controller_of(old)):
            for term in _by_orphan_label(new):
                for owner in self.cache.find(self.resource, _by_required_label, term):
                    if selector_of(owner).matches(labels_of(new)):
                        yield key_of(owner)

    def reconcile(self, key: Key) -> Iterator[Step]:
        owner = self.cache.all(self.resource).get(key)
        if owner is None or is_dormant(owner):
            return
        memory = self._memory(owner)
        announcements, memory.announcements = memory.announcements, []
        for reason, message in announcements:
            yield from self.report(owner, reason, message)
        yield from self.sync(owner)

    def failed(self, key: Key, write: Write, error: ApiError) -> Iterable[Write]:
        owner = self.cache.all(self.resource).get(key)
        if owner is None:
            return ()
        self._memory(owner).announcements.clear()
        self._refused.setdefault(key[0], {})[key] = None
        return () if "because it is being terminated" in error.message else list(self.refused(owner, write, error))

    def report(self, owner: Object, reason: str, message: str, *, warning: bool = False) -> Iterator[Write]:
        return self._memory(owner).reporter.report(owner, reason, message, warning=warning)

    def announce(self, owner: Object, reason: str, message: str) -> None:
        """Reports an event in the next round, unless a write of this round is refused."""
        self._memory(owner).announcements.append((reason, message))

    def take_imported_template(self, owner: Object) -> Object | None:
        """The template that the workload had while dormant, if this process saw it then. It is given out once."""
        memory = self._memory(owner)
        template, memory.imported_template = memory.imported_template, None
        return template

    def update_status(self, owner: Object, **fields: Any) -> Iterator[Write]:
        """Writes the fields if any differs. None, zero and empty count as absent."""
        stored = status_of(owner)
        changes = {key: value for key, value in fields.items() if (value or None) != (stored.get(key) or None)}
        changes |= {key: fields[key] for key in self.always_in_status if key in fields and key not in stored}
        if changes:
            status = {key: None if value == [] else value for key, value in changes.items()}
            yield writes.patch(self.resource, owner, {"status": status}, "status")

    def owned(self, resource: Resource, owner: Object) -> list[Object]:
        dependents = self.cache.find(resource, by_owner, owner["metadata"]["uid"])
        namespace = owner["metadata"]["namespace"]
        return [each for each in dependents if is_controlled_by(each, owner) and key_of(each)[0] == namespace]

    def orphans(self, resource: Resource, owner: Object, selector: Selector) -> list[Object]:
        """What the workload may adopt."""
        term = (owner["metadata"]["namespace"], selector.required_label())
        candidates = () if is_terminating(owner) else self.cache.find(resource, _by_orphan_label, term)
        return [
            each
            for each in candidates
            if selector.matches(labels_of(each)) and not is_terminating(each) and not is_mirrored(each)
        ]

    def adopt(self, resource: Resource, owner: Object, orphan: Object) -> Write:
        others = _other_owners(orphan, owner)
        references = [*others, owner_reference(self.resource, owner)]
        return writes.amend(resource, orphan, {"metadata": {"ownerReferences": references}})

    def release(self, resource: Resource, owner: Object, stray: Object) -> Write:
        return writes.amend(resource, stray, {"metadata": {"ownerReferences": _other_owners(stray, owner) or None}})

    def settle_ownership(self, resource: Resource, owner: Object) -> list[Write]:
        """Adopts what the selector matches and releases what it does not. For kinds that a workload has few of."""
        selector = selector_of(owner)
        strays = [] if is_terminating(owner) else self.owned(resource, owner)
        strays = [each for each in strays if not selector.matches(labels_of(each)) and not is_mirrored(each)]
        adoptions = [self.adopt(resource, owner, each) for each in self.orphans(resource, owner, selector)]
        return [*adoptions, *(self.release(resource, owner, each) for each in strays)]

    def _memory(self, owner: Object) -> _Memory:
        uid = owner["metadata"]["uid"]
        if uid not in self._memories:
            self._memories[uid] = _Memory(Reporter(self.world, self.source, self.resource))
        return self._memories[uid]


def is_as_last_observed(owner: Object) -> bool:
    """Whether the spec is still the one that the status describes."""
    return bool(owner["metadata"].get("generation") == dig(owner, "status", "observedGeneration"))


def _other_owners(obj: Object, owner: Object) -> list[Object]:
    return [each for each in obj["metadata"].get("ownerReferences", ()) if each["uid"] != owner["metadata"]["uid"]]
