"""A component's copy of the objects it watches, with indexes. Everything iterates in order of arrival."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

from kubesim.kube.objects import Key, Object, key_of
from kubesim.kube.resources import Resource

Terms = Callable[[Object], Iterable[Hashable]]


def by_namespace(obj: Object) -> Iterable[Hashable]:
    return (obj["metadata"].get("namespace", ""),)


def by_node(pod: Object) -> Iterable[Hashable]:
    return (node,) if (node := pod["spec"].get("nodeName")) else ()


def by_owner(obj: Object) -> Iterable[Hashable]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences", ())]


class _Index:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.members: dict[Hashable, dict[Key, Object]] = {}

    def move(self, key: Key, old: Object | None, new: Object | None) -> None:
        current = tuple(self._terms(new)) if new else ()
        for term in self._terms(old) if old else ():
            if term not in current and (members := self.members.get(term)):
                members.pop(key, None)
                if not members:
                    del self.members[term]
        if new:
            for term in current:
                self.members.setdefault(term, {})[key] = new


class Cache:
    def __init__(self) -> None:
        self._objects: defaultdict[Resource, dict[Key, Object]] = defaultdict(dict)
        self._indexes: defaultdict[Resource, dict[Terms, _Index]] = defaultdict(dict)

    def record(self, resource: Resource, obj: Object, deleted: bool) -> Object | None:
        """Returns the version that this one replaces."""
        key, objects = key_of(obj), self._objects[resource]
        old = objects.get(key)
        if deleted:
            objects.pop(key, None)
        else:
            objects[key] = obj
        for index in self._indexes[resource].values():
            index.move(key, old, None if deleted else obj)
        return old

    def get(self, resource: Resource, name: str, namespace: str = "") -> Object | None:
        return self._objects[resource].get((namespace, name))

    def all(self, resource: Resource) -> Mapping[Key, Object]:
        return self._objects[resource]

    def find(self, resource: Resource, terms: Terms, term: Hashable) -> Collection[Object]:
        """The objects for which `terms` yields `term`. Each function's index is built on first use, then kept."""
        index = self._indexes[resource].get(terms)
        if index is None:
            index = _Index(terms)
            for key, obj in self._objects[resource].items():
                index.move(key, None, obj)
            self._indexes[resource][terms] = index
        members = index.members.get(term)
        return members.values() if members else ()
