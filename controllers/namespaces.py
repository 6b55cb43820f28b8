"""Empties a deleted namespace, and gives every other one its default ServiceAccount."""

from collections import Counter
from collections.abc import Iterable, Iterator

from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.losses import is_mirrored
from kubesim.kube import writes
from kubesim.kube.cache import by_namespace
from kubesim.kube.clock import timestamp
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, is_terminating, key_of, with_condition
from kubesim.kube.resources import NAMESPACES, SERVICE_ACCOUNTS, Resource
from kubesim.kube.writes import Write

CONTENT_FINALIZER = "kubernetes"
DEFAULT_ACCOUNT = "default"
_NO_FAILURES = {
    "NamespaceDeletionDiscoveryFailure": ("False", "ResourcesDiscovered", "All resources successfully discovered"),
    "NamespaceDeletionGroupVersionParsingFailure": (
        "False",
        "ParsedGroupVersions",
        "All legacy kube types successfully parsed",
    ),
    "NamespaceDeletionContentFailure": (
        "False",
        "ContentDeleted",
        "All content successfully deleted, may be waiting on finalization",
    ),
}

Content = list[tuple[Resource, Object]]


class NamespaceEmptier(Controller):
    name = "namespace-controller"
    watches = (NAMESPACES,)
    watches_everything = True

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._terminating: set[str] = set()

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        if not self._terminating and resource != NAMESPACES:
            return ()
        obj = new or old
        assert obj
        if resource == NAMESPACES:
            name = obj["metadata"]["name"]
            self._terminating.add(name) if new and is_terminating(new) else self._terminating.discard(name)
        else:
            name = obj["metadata"].get("namespace", "")
        return (("", name),) if name in self._terminating else ()

    def reconcile(self, key: Key) -> Iterator[Step]:
        namespace = self.cache.all(NAMESPACES).get(key)
        if namespace is None or not is_terminating(namespace) or is_dormant(namespace):
            return
        content = [
            (resource, obj)
            for resource in self.world.kinds
            if resource.namespaced and self.cache.all(resource)
            for obj in self.cache.find(resource, by_namespace, key[1])
        ]
        if doomed := [(resource, obj) for resource, obj in content if not is_terminating(obj) and not is_mirrored(obj)]:
            yield from (writes.delete(resource, obj, propagation="Background") for resource, obj in doomed)
        elif report := self._report(namespace, content):
            yield report
        elif not content and CONTENT_FINALIZER in (finalizers := namespace["spec"].get("finalizers", [])):
            yield writes.expire_events(namespace=key[1])
            spec = {"finalizers": [each for each in finalizers if each != CONTENT_FINALIZER]}
            yield writes.update(NAMESPACES, {**namespace, "spec": spec}, "finalize")

    def _report(self, namespace: Object, content: Content) -> Write | None:
        """Says what holds the namespace up."""
        kinds = Counter(f"{resource.plural}.{resource.group}" for resource, _ in content)
        finalizers = Counter(each for _, obj in content for each in obj["metadata"].get("finalizers", ()))
        remaining = ", ".join(f"{name} has {count} resource instances" for name, count in sorted(kinds.items()))
        holding = ", ".join(f"{name} in {count} resource instances" for name, count in sorted(finalizers.items()))
        of_content = (
            ("True", "SomeResourcesRemain", f"Some resources are remaining: {remaining}")
            if remaining
            else ("False", "ContentRemoved", "All content successfully removed")
        )
        of_finalizers = (
            ("True", "SomeFinalizersRemain", f"Some content in the namespace has finalizers remaining: {holding}")
            if holding
            else ("False", "ContentHasNoFinalizers", "All content-preserving finalizers finished")
        )
        conditions = old = namespace["status"].get("conditions")
        remains = {"NamespaceContentRemaining": of_content, "NamespaceFinalizersRemaining": of_finalizers}
        for kind, fields in (_NO_FAILURES | remains).items():
            condition = {"type": kind, **dict(zip(("status", "reason", "message"), fields, strict=True))}
            conditions = with_condition(conditions, condition, timestamp(self.clock.now()))
        if conditions == old:
            return None
        return writes.amend(NAMESPACES, namespace, {"status": {"conditions": conditions}}, "status")


class DefaultAccounts(Controller):
    name = "serviceaccount-controller"
    watches = (NAMESPACES, SERVICE_ACCOUNTS)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == NAMESPACES:
            if new:
                yield key_of(new)
        elif old and not new:
            yield "", old["metadata"]["namespace"]

    def reconcile(self, key: Key) -> Iterator[Step]:
        namespace = self.cache.all(NAMESPACES).get(key)
        if namespace is None or is_terminating(namespace) or is_dormant(namespace):
            return
        if not self.cache.get(SERVICE_ACCOUNTS, DEFAULT_ACCOUNT, key[1]):
            metadata = {"name": DEFAULT_ACCOUNT, "namespace": key[1]}
            yield writes.create(SERVICE_ACCOUNTS, {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
