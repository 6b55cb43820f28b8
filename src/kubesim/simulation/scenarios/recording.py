"""A recording: the cluster as it was at the start, and its changes from then on."""

import uuid
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from kubesim.apiserver.server import ApiServer
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, dig
from kubesim.simulation.importing.manifests import ensure_namespace, namespace_for
from kubesim.simulation.importing.mirror import mirror
from kubesim.simulation.importing.summary import Summary
from kubesim.simulation.scenarios.fields import MAX_DAYS, mapping_in, one_of, shown
from kubesim.simulation.sources.items import NOTE_KIND, Item
from kubesim.simulation.spellings import DAY

CAVEAT = (
    "Recorded pods come and go when they did in the real cluster, wherever they are placed here. "
    "They preempt nobody, and no controller acts on a recorded object."
)
LONGEST_PAUSE_IN_LISTING = 30  # seconds


class Recorded(NamedTuple):
    time: float
    event: str
    json: bytes  # a fifth of the memory of the object
    origin: str
    created: float | None
    unplaced: bool


@dataclass(frozen=True)
class Recording:
    start: float
    opening: list[Recorded]  # what existed before it began
    changes: list[Recorded]

    def opening_items(self) -> Iterator[Item]:
        return (Item(_object_of(each), each.origin) for each in self.opening)


class RecordingReader:
    """Takes the lines of any number of recordings, and merges them by time."""

    def __init__(self) -> None:
        self._lines: list[Recorded] = []
        self._latest: dict[str, float] = {}

    def take_from(self, items: Iterable[Item]) -> Iterator[Item]:
        """Passes on what is no line of a recording."""
        for item in items:
            if item.obj["kind"] == NOTE_KIND and "recorded" in item.obj:
                self._add(item.obj["recorded"], item.origin)
            else:
                yield item

    def _add(self, line: Object, origin: str) -> None:
        file = origin.rpartition(":")[0]
        try:
            event = one_of("Add", "Update", "Delete")(line["event"])
            obj = mapping_in(line["resource"])
            if not all(
                _is_text(each) for each in (obj.get("apiVersion"), obj.get("kind"), dig(obj, "metadata", "name"))
            ):
                raise ValueError("the resource needs apiVersion, kind and metadata.name")
            if (time := _moment(line.get("time"))) is None:
                raise ValueError(f"time: {shown(line.get('time'))} is not a time such as 2025-01-31T09:00:00Z")
            text = bytes(memoryview(orjson.dumps(obj)))
        except (ValueError, TypeError) as error:
            raise UserError(f"{origin}: {error}") from None
        # The recorder's clock may step back, but its lines are in the order in which things happened.
        time = self._latest[file] = max(time, self._latest.get(file, time))
        created = _moment(obj["metadata"].get("creationTimestamp"))
        unplaced = obj["kind"] == "Pod" and not dig(obj, "spec", "nodeName")
        self._lines.append(Recorded(time, event, text, origin, created, unplaced))

    def finish(self) -> Recording | None:
        if not (lines := sorted(self._lines, key=attrgetter("time"))):
            return None
        start = listed_at = lines[0].time
        if lines[-1].time - start > MAX_DAYS * DAY:
            raise UserError(f"{lines[-1].origin}: the recording lasts more than {MAX_DAYS} days")
        recording = Recording(start, [], [])
        for line in lines:
            # A recorder first lists what exists, which takes time, and may write changes in between.
            if line.created is None or line.unplaced:
                existed = line.time == start
            else:
                existed = line.created <= start and line.time - listed_at <= LONGEST_PAUSE_IN_LISTING
            if line.event == "Add" and existed:
                recording.opening.append(line)
                listed_at = line.time
            else:
                recording.changes.append(line)
        return recording


def opening_caveats(summary: Summary) -> list[str]:
    """Raises UserError if an object of the recording's opening could not be read."""
    for each in summary.skipped:
        if each["refused"]:
            raise UserError(f"{each['origin']}: {each['kind']} {each['name']}: {each['reason']}")
    return [
        CAVEAT,
        *(f"Recorded {each['kind']} objects were passed over: {each['reason']}." for each in summary.skipped),
    ]


def apply_change(server: ApiServer, change: Recorded, profiles: Collection[str]) -> str | None:
    """Returns a caveat if it was passed over. Raises UserError."""
    obj = _object_of(change)
    if (strategy := server.registry.catalog.for_kind(obj["apiVersion"], obj["kind"])) is None:
        return f"Recorded changes to {obj['kind']} objects were passed over: {obj['apiVersion']} does not serve them."
    namespace, deleted = namespace_for(strategy, obj), change.event == "Delete"
    try:
        with server.store.transaction():
            if not deleted:
                ensure_namespace(server.registry, namespace)
            elif record := server.store.get(strategy.storage, (namespace, obj["metadata"]["name"])):
                # kube-scheduler-simulator records only the name of what was deleted.
                obj = obj if dig(orjson.loads(change.json), "metadata", "uid") else strategy.from_storage(record.obj)
            else:
                return None
            mirror(server, obj, deleted, profiles)
    except ApiError as error:
        raise UserError(f"{change.origin}: {error}") from None
    return None


def _object_of(line: Recorded) -> Object:
    """One that was written by hand may lack a UID."""
    obj: Object = orjson.loads(line.json)
    metadata = obj["metadata"]
    if not metadata.get("uid"):
        identity = f"{obj['kind']}/{metadata.get('namespace') or 'default'}/{metadata['name']}"
        metadata["uid"] = str(uuid.uuid5(uuid.NAMESPACE_URL, identity))
    return obj


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _moment(value: Any) -> float | None:
    try:
        moment = datetime.fromisoformat(value)
    except (ValueError, TypeError):
        return None
    return moment.timestamp() if moment.tzinfo else None
