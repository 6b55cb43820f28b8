"""Versioned objects, their indexes and their recent history.

Every write happens inside a transaction, which is synchronous: nothing else runs until it has been committed or undone,
so readers and listeners see only committed revisions. A write too large for that is made on a copy: see `drafts`.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple, Protocol

from kubesim.apiserver.packed import Packed, PackedRecord, Tombstone
from kubesim.apiserver.record import Record
from kubesim.apiserver.turns import Steps
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Key, Object, with_metadata

HISTORY_PER_RESOURCE = 20_000
# Twice the pods of the largest cluster that Kubernetes supports. A runaway workload stops here, not at the last byte.
MAX_OF_ONE_RESOURCE = 300_000
MAX_OBJECTS = 1_000_000
PACKED_RESOURCES = ("events",)  # numerous, and seldom read


class Change(NamedTuple):
    storage: str  # the resource's name: "pods", "deployments.apps"
    record: Record  # of a deletion: the last content, at the deletion's revision
    previous: Record | None
    deleted: bool


Listener = Callable[[Sequence[Change]], None]


class Journal(Protocol):
    def write(self, changes: Sequence[Change]) -> None:
        """Makes a commit durable before it is published. If it raises, the transaction is undone."""

    def writing_ahead(self, changes: Sequence[Change]) -> Steps[Sequence[Change]]:
        """Does what it can for a draft between other commits, and returns the rest, for `write`."""

    def abandon_ahead(self) -> None:
        """For a draft that has failed."""


class BulkChanges(list[Change]):
    """A draft's changes: so many that a listener should not even go through them all."""

    by_storage: Mapping[str, list[Change]]


def changes_to(storage: str, changes: Sequence[Change]) -> Sequence[Change]:
    """For listeners: a bulk commit has been grouped beforehand."""
    if isinstance(changes, BulkChanges):
        return changes.by_storage.get(storage, ())
    return [change for change in changes if change.storage == storage]


class Transaction:
    """Undoes its writes if the block raises or `keep` is false. May be nested; the outermost commits."""

    __slots__ = ("_keep", "_store")

    def __init__(self, store: "Store", *, keep: bool) -> None:
        self._store, self._keep = store, keep

    def __enter__(self) -> None:
        store = self._store
        store._marks.append(len(store._staged))

    def __exit__(self, failure: object, _error: object, _traceback: object) -> None:
        store = self._store
        mark = store._marks.pop()
        if failure or not self._keep:
            store._undo(mark)
        if store._staged and not store._marks:
            store._commit()


class Store:
    def __init__(self) -> None:
        self.revision = 1
        self.listeners: list[Listener] = []
        self.journal: Journal | None = None
        self.guard: Listener | None = None  # Called before each commit. If it raises, the transaction is undone.
        self._records: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
        self._indexes: defaultdict[str, dict[Hashable, dict[Key, Record]]] = defaultdict(dict)
        self._history: defaultdict[str, deque[Change]] = defaultdict(deque)
        self._forgotten: dict[str, int] = {}  # the newest revision that has left each history
        self._oldest = 0
        self._size = 0
        self._staged: list[Change] = []
        self._marks: list[int] = []  # for each open transaction, how much was staged before it
        self._keeping, self._discarding = Transaction(self, keep=True), Transaction(self, keep=False)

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
        revision = self.revision + 1
        obj["metadata"]["resourceVersion"] = str(revision)
        return self._put(storage, Record(obj, revision, terms))

    def put_packed(self, storage: str, packed: Packed) -> Record:
        return self._put(storage, PackedRecord(packed, self.revision + 1))

    def load(self, revision: int, records: Iterable[tuple[str, Record]]) -> None:
        """Fills a new store with what an earlier one held. It has no history before that revision."""
        self.revision = self._oldest = revision
        for storage, record in records:
            self._swap(storage, record.key, None, record)

    def copy(self) -> "Store":
        """Shares the records, and has no history."""
        copy = Store()
        copy.revision = copy._oldest = self.revision
        copy._size = self._size
        copy._records.update((storage, dict(records)) for storage, records in self._records.items())
        for storage, index in self._indexes.items():
            copy._indexes[storage] = {term: dict(members) for term, members in index.items()}
        return copy

    def begin_draft(self) -> BulkChanges:
        """Opens a transaction that only another store can commit. The list grows with its changes."""
        self._marks.append(0)
        changes = self._staged = BulkChanges()
        return changes

    def end_draft(self) -> None:
        """Lets go of the records, which would otherwise be kept until the next full garbage collection."""
        self._records, self._indexes = defaultdict(dict), defaultdict(dict)

    def follow(self, changes: Sequence[Change]) -> None:
        """Keeps a draft up to date with the store that it was copied from."""
        for storage, record, previous, deleted in changes:
            self._swap(storage, record.key, previous, None if deleted else record)

    def adopt(self, draft: "Store", changes: BulkChanges) -> list[Change]:
        """Commits a draft. Returns changes that have left the histories, for the caller to free."""
        if not changes:
            return []
        self.revision, self._size = draft.revision, draft._size
        self._records, self._indexes = draft._records, draft._indexes
        dropped: list[Change] = []
        for storage, added in changes.by_storage.items():
            recent = [*self._history[storage], *added[-HISTORY_PER_RESOURCE - 1 :]]
            if len(recent) > HISTORY_PER_RESOURCE:
                self._forgotten[storage] = recent[-HISTORY_PER_RESOURCE - 1].record.revision
                dropped += self._history[storage]
            self._history[storage] = deque(recent[-HISTORY_PER_RESOURCE:])
        for listener in self.listeners:
            listener(changes)
        return dropped

    def reindex(self, storage: str, terms_of: Callable[[Object], tuple[Hashable, ...]]) -> None:
        """For loaded records, which come without their terms."""
        for record in list(self.records(storage)):
            if terms := terms_of(record.obj):
                self._swap(storage, record.key, record, Record.packed(record.key, record.json, record.revision, terms))

    def _put(self, storage: str, record: Record) -> Record:
        assert self._marks, "writes need a transaction"
        records = self._records[storage]
        previous = records.get(record.key)
        if previous is None and (len(records) >= MAX_OF_ONE_RESOURCE or self._size >= MAX_OBJECTS):
            limits = f"{MAX_OF_ONE_RESOURCE:,} objects of one kind, and {MAX_OBJECTS:,} in all"
            raise ApiError(403, "Forbidden", f"no more {storage} can be created: kubesim holds at most {limits}")
        self.revision += 1
        self._swap(storage, record.key, previous, record)
        self._staged.append(Change(storage, record, previous, False))
        return record

    def remove(self, storage: str, previous: Record) -> Record:
        revision = self.revision + 1
        return self._remove(
            storage, previous, Record(with_metadata(previous.obj, resourceVersion=str(revision)), revision)
        )

    def discard(self, storage: str, previous: Record) -> None:
        """As `remove`, where the deleted object is unlikely to be read."""
        self._remove(storage, previous, Tombstone(previous, self.revision + 1))

    def _remove(self, storage: str, previous: Record, record: Record) -> Record:
        assert self._marks, "writes need a transaction"
        self.revision += 1
        self._swap(storage, record.key, previous, None)
        self._staged.append(Change(storage, record, previous, True))
        return record

    def changes_since(self, storage: str, revision: int) -> list[Change]:
        """Raises 410 when the history no longer reaches back that far."""
        if revision < (forgotten := self._forgotten.get(storage, self._oldest)):
            raise ApiError.expired(f"too old resource version: {revision} ({forgotten})")
        return [*takewhile(lambda change: change.record.revision > revision, reversed(self._history[storage]))][::-1]

    def records_at(self, storage: str, namespace: str, revision: int) -> Iterable[Record]:
        now = self._indexes[storage].get(namespace, {}) if namespace else self._records[storage]
        then: dict[Key, Record | None] = dict(now)
        for change in reversed(self.changes_since(storage, revision)):
            if not namespace or change.record.key[0] == namespace:
                then[change.record.key] = change.previous
        return filter(None, then.values())

    def transaction(self, *, keep: bool = True) -> Transaction:
        return self._keeping if keep else self._discarding

    def _commit(self) -> None:
        try:
            if self.guard:
                self.guard(self._staged)
            if self.journal:
                self.journal.write(self._staged)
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
        for storage, record, previous, _ in changes:
            if previous:
                previous.retire()
            if storage in PACKED_RESOURCES:
                record.pack()

    def _undo(self, mark: int) -> None:
        while len(self._staged) > mark:
            storage, record, previous, deleted = self._staged.pop()
            self._swap(storage, record.key, None if deleted else record, previous)
            self.revision -= 1

    def _swap(self, storage: str, key: Key, old: Record | None, new: Record | None) -> None:
        """A namespace is a term too."""
        index = self._indexes[storage]
        if old is None:
            self._size += 1
        elif new is None or old.terms != new.terms:
            for term in old.terms if new else (key[0], *old.terms):
                if (new is None or term not in new.terms) and (members := index.get(term)):
                    members.pop(key, None)
                    if not members:
                        del index[term]
        if new is None:
            self._size -= 1
            del self._records[storage][key]
            return
        self._records[storage][key] = new
        for term in (key[0], *new.terms):
            if members := index.get(term):
                members[key] = new
            elif term:
                index[term] = {key: new}
