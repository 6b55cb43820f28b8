"""Hands committed changes to the watchers that select them."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kubesim.apiserver.record import Record
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.store import Change, Store
from kubesim.kube.objects import with_metadata

WatchEvent = tuple[str, Record]  # ADDED, MODIFIED or DELETED

# A watcher that has this many events unread is dropped. It resumes from the history, or lists again.
MAX_BACKLOG = 50_000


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

    def offer(self, change: Change) -> None:
        if not self.ended and (event := event_for(self.selection, change)):
            self._events.append(event)
            self.stirred.set()
            if len(self._events) > MAX_BACKLOG:
                self._events.clear()
                self.end()

    def take(self) -> list[WatchEvent]:
        self.stirred.clear()
        events, self._events = self._events, []
        return events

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
        for change in changes:
            if change.storage in by_storage:
                for watcher in by_storage[change.storage]:
                    watcher.offer(change)
