"""Follows a real cluster's changes, across disconnects."""

import logging
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Key, Object, key_of
from kubesim.simulation.sources.cluster import LONGEST_PAUSE_SECONDS, TIMEOUT_SECONDS, ClusterReader, Collection
from kubesim.simulation.sources.items import NOTE_KIND, Item

log = logging.getLogger(__name__)

WATCH_SECONDS = TIMEOUT_SECONDS // 2  # The server ends each watch first, so that silence means a dead connection.
MAX_QUEUED = 10_000
BATCH = 500


class Event(NamedTuple):
    type: str  # Add, Update or Delete, as in a recording
    obj: Object


class Follower:
    """One thread for each collection. They end with the process."""

    def __init__(self, reader: ClusterReader) -> None:
        self._reader = reader
        self._events: queue.Queue[Event] = queue.Queue(MAX_QUEUED)
        self._known: dict[str, dict[Key, tuple[str, str]]] = {}  # by kind: each object's UID and version

    def remembering(self, items: Iterable[Item]) -> Iterator[Item]:
        """Passes the first reading through, noting what it held."""
        for item in items:
            if item.obj["kind"] != NOTE_KIND:
                self._known.setdefault(item.obj["kind"], {})[key_of(item.obj)] = _identity(item.obj)
            yield item

    def start(self) -> None:
        for collection in list(self._reader.versions):
            everywhere = self._known.get(collection.resource.kind, {})
            known = {key: each for key, each in everywhere.items() if collection.namespace in ("", key[0])}
            threading.Thread(target=self._follow, args=(collection, known), daemon=True).start()
        self._known.clear()

    def take(self, seconds: float | None = None) -> list[Event]:
        """Waits up to this long for the first event."""
        events: list[Event] = []
        try:
            events.append(self._events.get(timeout=seconds))
            while len(events) < BATCH:
                events.append(self._events.get_nowait())
        except queue.Empty:
            pass
        return events

    def _follow(self, collection: Collection, known: dict[Key, tuple[str, str]]) -> None:
        pause, expired = 0.0, False
        while True:
            try:
                if expired:
                    self._list_again(collection, known)
                    expired = False
                self._watch(collection, known)
                pause = 0
            except UserError as error:
                # 504 is a version from the future, as after the cluster was rebuilt.
                expired = expired or (isinstance(error, ApiError) and error.code in (410, 504))
                if not expired and not pause:
                    log.warning("lost the watch on %s, and will keep trying: %s", collection.resource.name, error)
                pause = min(2 * pause + 0.1, LONGEST_PAUSE_SECONDS)
            time.sleep(pause + 0.05)

    def _watch(self, collection: Collection, known: dict[Key, tuple[str, str]]) -> None:
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": self._reader.versions[collection],
            "timeoutSeconds": WATCH_SECONDS,
            "labelSelector": collection.selector,
        }
        with self._reader.open(collection.path, query) as response:
            for event in map(orjson.loads, response):
                if event["type"] == "ERROR":
                    raise ApiError.from_status(event["object"])
                if event["type"] != "BOOKMARK":
                    self._report(collection.typed(event["object"]), event["type"] == "DELETED", known)
                self._reader.versions[collection] = event["object"]["metadata"]["resourceVersion"]

    def _list_again(self, collection: Collection, known: dict[Key, tuple[str, str]]) -> None:
        missing = dict(known)
        for obj in self._reader.listed(collection):
            before = missing.pop(key := key_of(obj), None)
            if before and before[0] != obj["metadata"]["uid"]:
                self._report(_tombstone(collection, key, before[0]), True, known)
            if before != _identity(obj):
                self._report(obj, False, known)
        for key, (uid, _) in missing.items():
            self._report(_tombstone(collection, key, uid), True, known)

    def _report(self, obj: Object, deleted: bool, known: dict[Key, tuple[str, str]]) -> None:
        before = known.pop(key_of(obj), None)
        if not deleted:
            known[key_of(obj)] = _identity(obj)
        self._events.put(Event("Delete" if deleted else "Update" if before else "Add", obj))


def _identity(obj: Object) -> tuple[str, str]:
    return obj["metadata"]["uid"], obj["metadata"]["resourceVersion"]


def _tombstone(collection: Collection, key: Key, uid: str) -> Object:
    return collection.typed({"metadata": {"name": key[1], "uid": uid, **({"namespace": key[0]} if key[0] else {})}})
