"""Watch streams: one JSON event a line."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import orjson
from aiohttp import web

from kubesim.apiserver.http.options import ListOptions
from kubesim.apiserver.http.pacing import pause_after
from kubesim.apiserver.http.responses import JSON
from kubesim.apiserver.http.views import View
from kubesim.apiserver.listing import too_new
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.server import ApiServer
from kubesim.apiserver.watching import WatchEvent, event_for
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object

BOOKMARK_SECONDS = 60
DEFAULT_TIMEOUT_SECONDS = 1800
FUTURE_VERSION_SECONDS = 3
EVENTS_PER_CHUNK = 200


def _line(event_type: str, content: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (event_type.encode(), content)


def _bookmark(view: View, revision: int, **metadata: Object) -> bytes:
    return _line("BOOKMARK", view.bookmark({"resourceVersion": str(revision), **metadata}))


async def _opening_events(server: ApiServer, selection: Selection, asked: ListOptions) -> list[WatchEvent]:
    if asked.initial_events or (asked.initial_events is None and not asked.revision):
        return [("ADDED", record) for record in (await server.lister.page_in_turns(selection)).records]
    missed = server.store.changes_since(selection.strategy.storage, asked.revision or server.store.revision)
    return [event for change in missed if (event := event_for(selection, change))]


async def serve_watch(
    http: web.Request, server: ApiServer, selection: Selection, view: View, asked: ListOptions
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": JSON, "Cache-Control": "no-cache, private"})
    loop = asyncio.get_running_loop()
    ends_at = loop.time() + (asked.timeout or DEFAULT_TIMEOUT_SECONDS)

    async def send(events: Sequence[WatchEvent]) -> None:
        for start in range(0, len(events), EVENTS_PER_CHUNK):
            if start:
                await asyncio.sleep(0)
            chunk = events[start : start + EVENTS_PER_CHUNK]
            await response.write(b"".join([_line(event_type, view.one(record)) for event_type, record in chunk]))

    if asked.revision and asked.revision > server.store.revision:
        # Kubernetes waits for the version to come. Here it is from before a restart, and the client must list again.
        await response.prepare(http)
        await asyncio.sleep(min(ends_at - loop.time(), FUTURE_VERSION_SECONDS))
        if ends_at - loop.time() > 1:
            await response.write(_line("ERROR", orjson.dumps(too_new(asked.revision, server.store).status())))
        return response

    with server.watchers.watching(selection) as watcher:
        revision = server.store.revision
        try:
            opening = await _opening_events(server, selection, asked)
        except ApiError as expired:
            await response.prepare(http)
            await response.write(_line("ERROR", orjson.dumps(expired.status())))
            return response
        await response.prepare(http)
        await send(opening)
        del opening  # A long-lived watch must not keep every object's first version alive.
        if asked.initial_events and asked.bookmarks:
            await response.write(_bookmark(view, revision, annotations={"k8s.io/initial-events-end": "true"}))
        while not watcher.ended and loop.time() < ends_at:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(min(ends_at, loop.time() + BOOKMARK_SECONDS)):
                    await watcher.stirred.wait()
            if events := watcher.take():
                await send(events)
                await pause_after(len(events))
            elif asked.bookmarks and not watcher.ended and server.store.revision > revision:
                revision = server.store.revision
                await response.write(_bookmark(view, revision))
        await send(watcher.take())
    return response
