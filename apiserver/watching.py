"""Hands committed changes to the watchers that select them."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kubesim.apiserver.record import Record
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.store import Change, Store, changes_to
from kubesim.kube.objects import with_metadata

WatchEvent = tuple[str, Record]  # ADDED, MODIFIED or DELETED

# A watcher that has this many events unread is dropped. It resumes from the history, or lists again.
MAX_BACKLOG = 50_000
# A selector may have to decode each object, so each watcher sifts a commit larger than this in its own turns.
CHANGES_PER_TURN = 100


def event_for(selection: Selection, change: Change) -> WatchEvent | None:
    """An object that enters the selection is ADDED. One that leaves it is DELETED, with its old content."""
    before = change.previous is not None and selection.matches(change.previous)
    if not change.deleted and selection.matches(change.record):
        return "MODIFIED" if before else "ADDED", change.record
    if not before or change.previous is None:
        return None
    if change.deleted:
        return "DELETED", change.record
    revision = change.record.revision
    return "DELETED", Record(with_metadata(change.previous.obj, resourceVersion=str(revision)), revision)


class Watcher:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.stirred = asyncio.Event()
        self.ended = False
        self._events: list[WatchEvent] = []
        self._unsifted: deque[Change] = deque()  # These come after the events.

    @property
    def is_behind(self) -> bool:
        """Whether `take` has yet to look at some changes."""
        return bool(self._unsifted)

    def offer(self, change: Change) -> None:
        if self._unsifted:
            self.offer_many((change,))
        elif not self.ended and (event := event_for(self.selection, change)):
            self._events.append(event)
            self.stirred.set()
            if len(self._events) > MAX_BACKLOG:
                self._drop()

    def offer_many(self, changes: Sequence[Change]) -> None:
        if self.ended:
            return
        if len(self._events) + len(self._unsifted) + len(changes) > MAX_BACKLOG:
            self._drop()
        elif changes:
            self._unsifted += changes
            self.stirred.set()

    def take(self) -> list[WatchEvent]:
        events, self._events = self._events, []
        for _ in range(min(len(self._unsifted), CHANGES_PER_TURN)):
            if event := event_for(self.selection, self._unsifted.popleft()):
                events.append(event)
        if not self._unsifted:
            self.stirred.clear()
        return events

    def _drop(self) -> None:
        self._events.clear()
        self._unsifted.clear()
        self.end()

    def end(self) -> None:
        self.ended = True
        self.stirred.set()


class Watchers:
    def __init__(self, store: Store) -> None:
        self._by_storage: defaultdict[str, list[Watcher]] = defaultdict(list)
        store.listeners.append(self._publish)

    @contextmanager
    def watching(self, selection: Selection) -> Iterator[Watcher]:
        """Collects every change from this moment on."""
        watcher, watchers = Watcher(selection), self._by_storage[selection.strategy.storage]
        watchers.append(watcher)
        try:
            yield watcher
        finally:
            watchers.remove(watcher)

    def end_all(self, storage: str | None = None) -> None:
        for name, watchers in self._by_storage.items():
            for watcher in watchers if storage in (None, name) else ():
                watcher.end()

    def _publish(self, changes: Sequence[Change]) -> None:
        by_storage = self._by_storage
        if len(changes) <= CHANGES_PER_TURN:
            for change in changes:
                if change.storage in by_storage:
                    for watcher in by_storage[change.storage]:
                        watcher.offer(change)
            return
        for storage, watchers in by_storage.items():
            group = changes_to(storage, changes) if watchers else ()
            for watcher in watchers:
                watcher.offer_many(group)
