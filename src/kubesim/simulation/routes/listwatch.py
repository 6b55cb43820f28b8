"""Upstream's one stream of the seven kinds that its page shows."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import orjson
from aiohttp import web

from kubesim.apiserver.http.context import SERVER
from kubesim.apiserver.http.options import integer
from kubesim.apiserver.http.responses import JSON
from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Change
from kubesim.apiserver.watching import MAX_BACKLOG
from kubesim.kube import resources

routes = web.RouteTableDef()

# By the start of the query parameter that resumes each.
KINDS = {
    "namespace": resources.NAMESPACES,
    "pcs": resources.PRIORITY_CLASSES,
    "scs": resources.STORAGE_CLASSES,
    "pvcs": resources.CLAIMS,
    "nodes": resources.NODES,
    "pods": resources.PODS,
    "pvs": resources.VOLUMES,
}
_NAMES = {resource.name: orjson.dumps(resource.plural) for resource in KINDS.values()}
LINES_PER_CHUNK = 100


def _line(change: Change) -> bytes:
    event_type = b"DELETED" if change.deleted else b"MODIFIED" if change.previous else b"ADDED"
    return b'{"Kind":%b,"EventType":"%b","Obj":%b}\n' % (_NAMES[change.storage], event_type, change.record.json)


def _as_added(storage: str, records: list[Record]) -> Iterable[Change]:
    return (Change(storage, record, None, False) for record in records)


@routes.get("/api/v1/listwatchresources")
async def list_and_watch(request: web.Request) -> web.StreamResponse:
    store = request.app[SERVER].store
    opening: list[Iterable[Change]] = []
    for prefix, resource in KINDS.items():
        if (since := integer(request, f"{prefix}LastResourceVersion")) is None:
            opening.append(_as_added(resource.name, list(store.records(resource.name))))
        else:
            opening.append(store.changes_since(resource.name, since))
    pending: list[Change] = []
    stirred = asyncio.Event()

    def collect(changes: Sequence[Change]) -> None:
        if len(pending) <= MAX_BACKLOG:
            pending.extend(islice((change for change in changes if change.storage in _NAMES), MAX_BACKLOG + 1))
        stirred.set()

    response = web.StreamResponse(headers={"Content-Type": JSON})
    taken: Iterable[Change] = chain(*opening)
    del opening  # A long-lived stream must not keep every object's first version alive.
    store.listeners.append(collect)
    try:
        await response.prepare(request)
        while True:
            while lines := b"".join(map(_line, islice(taken, LINES_PER_CHUNK))):
                await response.write(lines)
                await asyncio.sleep(0)
            await stirred.wait()
            stirred.clear()
            if len(pending) > MAX_BACKLOG:  # It has missed changes, and must resume.
                return response
            taken, pending = iter(pending), []
    finally:
        store.listeners.remove(collect)
