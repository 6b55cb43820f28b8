"""The restored objects of an import, from when they have been read until they are stored."""

from collections.abc import Iterator
from typing import NamedTuple

from kubesim.apiserver.packed import Packed
from kubesim.apiserver.store import Store
from kubesim.apiserver.turns import Steps, sorting
from kubesim.kube.objects import Key
from kubesim.kube.resources import PODS
from kubesim.simulation.importing.restoring import is_same
from kubesim.simulation.importing.summary import Summary


class _Entry(NamedTuple):
    kind: str
    packed: Packed
    uid: str
    outcome: str


class Staged:
    def __init__(self) -> None:
        self.rescheduled: dict[Key, str] = {}  # each pod's creation time
        self._entries: dict[str, dict[Key, _Entry]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    def add(self, storage: str, kind: str, packed: Packed, uid: str, outcome: str) -> None:
        self._entries.setdefault(storage, {})[packed.key] = _Entry(kind, packed, uid, outcome)

    def names(self, storage: str) -> Iterator[str]:
        return (name for _, name in self._entries.get(storage, ()))

    def storing(self, store: Store, summary: Summary) -> Steps[list[str]]:
        """Leaves nothing staged. Returns the namespaces that the objects are in."""
        namespaces: dict[str, None] = {}
        for storage, entries in self._entries.items():
            keys = list(entries)
            if storage == PODS.name and self.rescheduled:  # Pods queue in the order they are stored: oldest first.
                keys = yield from sorting(keys, lambda key: self.rescheduled.get(key, ""))
            for key in keys:
                namespaces[key[0]] = None
                entry = entries.pop(key)
                summary.count(entry.kind, entry.outcome if _store(store, storage, entry) else "unchanged")
                yield
        self._entries.clear()
        summary.rescheduled = len(self.rescheduled)
        return list(namespaces)

    def releasing(self) -> Steps[None]:
        for entries in self._entries.values():
            while entries:
                entries.popitem()
                yield


def _store(store: Store, storage: str, entry: _Entry) -> bool:
    """False if it is there already."""
    if existing := store.get(storage, entry.packed.key):
        if is_same(existing, entry.packed):
            return False
        if existing.obj["metadata"]["uid"] != entry.uid:
            store.discard(storage, existing)
    store.put_packed(storage, entry.packed)
    return True
