"""Versioned objects, their indexes and their recent history.

Every write happens inside a transaction, which is synchronous: nothing else runs until it has been committed or undone,
so readers and listeners see only committed revisions.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

import orjson

from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Key, Object, key_of

HISTORY_PER_RESOURCE = 20_000


class Record:
    """One version of one object. Never changed, and encoded at most once."""

    __slots__ = ("_json", "_obj", "key", "revision", "terms")

    def __init__(self, obj: Object, revision: int = 0, terms: tuple[Hashable, ...] = ()) -> None:
        self.key = key_of(obj)
        self.revision = revision
        self.terms = terms  # what `Store.find` finds it by
        self._obj: Object | None = obj
        self._json = b""

    @property
    def obj(self) -> Object:
        return self._obj or orjson.loads(self._json)

    @property
    def json(self) -> bytes:
        if not self._json:
            # orjson's result keeps its whole working buffer; a copy is no larger than the text.
            self._json = bytes(memoryview(orjson.dumps(self._obj)))
        return self._json

    def pack(self) -> None:
        """Keep only the bytes, a fifth of the memory. Each read of `obj` then decodes them again."""
        self._json, self._obj = self.json, None


class Change(NamedTuple):
    storage: str  # the resource's name: "pods", "deployments.apps"
    record: Record  # of a deletion: the last content, at the deletion's revision
    previous: Record | None
    deleted: bool


Listener = Callable[[Sequence[Change]], None]


class Transaction:
    """Undoes its writes if the block raises or `keep` is false. May be nested; the outermost commits."""

    __slots__ = ("_keep", "_mark", "_store")

    def __init__(self, store: "Store", *, keep: bool = True) -> None:
        self._store, self._keep = store, keep

    def __enter__(self) -> None:
        self._mark = self._store.begin()

    def __exit__(self, failure: object, *_: object) -> None:
        self._store.end(self._mark, keep=self._keep and failure is None)


class Store:
    def __init__(self) -> None:
        self.revision = 1
        self.listeners: list[Listener] = []
        # Called before a commit is published, to make it durable. If it raises, the transaction is undone.
        self.journal: Listener | None = None
        self._records: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
        self._indexes: defaultdict[str, dict[Hashable, dict[Key, Record]]] = defaultdict(dict)
        self._history: defaultdict[str, deque[Change]] = defaultdict(deque)
        self._forgotten: dict[str, int] = {}  # the newest revision that has left each history
        self._staged: list[Change] = []
        self._depth = 0

    def storages(self) -> list[str]:
        return [storage for storage, records in self._records.items() if records]

    def get(self, storage: str, key: Key) -> Record | None:
        return self._records[storage].get(key)

    def records(self, storage: str, namespace: str = "") -> Collection[Record]:
        """In order of creation; of all namespaces unless one is named."""
        return self.find(storage, namespace) if namespace else self._records[storage].values()

    def find(self, storage: str, term: Hashable) -> Collection[Record]:
        members = self._indexes[storage].get(term)
        return members.values() if members else ()

    def put(self, storage: str, obj: Object, terms: tuple[Hashable, ...] = ()) -> Record:
        """Takes `obj`, whose top level and metadata must be the caller's own, and stamps its resourceVersion."""
        record = self._stamped(obj, terms)
        previous = self._records[storage].get(record.key)
        self._swap(storage, record.key, previous, record)
        self._staged.append(Change(storage, record, previous, False))
        return record

    def remove(self, storage: str, previous: Record) -> Record:
        obj = previous.obj
        record = self._stamped({**obj, "metadata": {**obj["metadata"]}}, ())
        self._swap(storage, record.key, previous, None)
        self._staged.append(Change(storage, record, previous, True))
        return record

    def changes_since(self, storage: str, revision: int) -> list[Change]:
        """Raises 410 when the history no longer reaches back that far."""
        if revision < (forgotten := self._forgotten.get(storage, 0)):
            raise ApiError.expired(f"too old resource version: {revision} ({forgotten})")
        return [*takewhile(lambda change: change.record.revision > revision, reversed(self._history[storage]))][::-1]

    def records_at(self, storage: str, namespace: str, revision: int) -> Iterable[Record]:
        then: dict[Key, Record | None] = {record.key: record for record in self.records(storage, namespace)}
        for change in reversed(self.changes_since(storage, revision)):
            if not namespace or change.record.key[0] == namespace:
                then[change.record.key] = change.previous
        return filter(None, then.values())

    def transaction(self, *, keep: bool = True) -> Transaction:
        return Transaction(self, keep=keep)

    def begin(self) -> int:
        self._depth += 1
        return len(self._staged)

    def end(self, mark: int, *, keep: bool) -> None:
        self._depth -= 1
        if not keep:
            self._undo(mark)
        if self._staged and not self._depth:
            self._commit()

    def _commit(self) -> None:
        if self.journal:
            try:
                self.journal(self._staged)
            except BaseException:
                self._undo(0)
                raise
        changes, self._staged = self._staged, []
        for change in changes:
            history = self._history[change.storage]
            history.append(change)
            if len(history) > HISTORY_PER_RESOURCE:
                self._forgotten[change.storage] = history.popleft().record.revision
        for listener in self.listeners:
            listener(changes)

    def _undo(self, mark: int) -> None:
        while len(self._staged) > mark:
            storage, record, previous, deleted = self._staged.pop()
            self._swap(storage, record.key, None if deleted else record, previous)
            self.revision -= 1

    def _stamped(self, obj: Object, terms: tuple[Hashable, ...]) -> Record:
        assert self._depth, "writes need a transaction"
        obj["metadata"]["resourceVersion"] = str(self.revision + 1)
        record = Record(obj, self.revision + 1, terms)
        self.revision += 1
        return record

    def _swap(self, storage: str, key: Key, old: Record | None, new: Record | None) -> None:
        index = self._indexes[storage]
        current = (key[0], *new.terms) if new else ()
        for term in (key[0], *old.terms) if old else ():
            if term not in current and (members := index.get(term)):
                members.pop(key, None)
                if not members:
                    del index[term]
        if new is None:
            del self._records[storage][key]
            return
        self._records[storage][key] = new
        for term in current:
            if term:
                index.setdefault(term, {})[key] = new
