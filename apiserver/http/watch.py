"""Watch streams: one JSON event a line."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, repeat

import orjson
from aiohttp import web

from kubesim.apiserver.http.options import ListOptions
from kubesim.apiserver.http.pacing import pause_after
from kubesim.apiserver.http.responses import JSON
from kubesim.apiserver.http.views import View
from kubesim.apiserver.listing import too_new
from kubesim.apiserver.record import Record
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.server import ApiServer
from kubesim.apiserver.watching import Watcher, WatchEvent
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object

BOOKMARK_SECONDS = 60
DEFAULT_TIMEOUT_SECONDS = 1800
FUTURE_VERSION_SECONDS = 3
EVENTS_PER_CHUNK = 100


def _line(event_type: str, content: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (event_type.encode(), content)


def _bookmark(view: View, revision: int, **metadata: Object) -> bytes:
    return _line("BOOKMARK", view.bookmark({"resourceVersion": str(revision), **metadata}))


async def _opening(server: ApiServer, watcher: Watcher, asked: ListOptions) -> list[Record]:
    """What a resumed watch has missed goes to its watcher instead."""
    selection = watcher.selection
    if asked.initial_events or (asked.initial_events is None and not asked.revision):
        return (await server.lister.page_in_turns(selection)).records
    watcher.offer_many(server.store.changes_since(selection.strategy.storage, asked.revision or server.store.revision))
    return []


async def serve_watch(
    http: web.Request, server: ApiServer, selection: Selection, view: View, asked: ListOptions
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": JSON, "Cache-Control": "no-cache, private"})
    loop = asyncio.get_running_loop()
    ends_at = loop.time() + (asked.timeout or DEFAULT_TIMEOUT_SECONDS)

    async def send(events: Iterable[WatchEvent]) -> None:
        unsent = iter(events)
        while lines := [_line(event_type, view.one(record)) for event_type, record in islice(unsent, EVENTS_PER_CHUNK)]:
            await response.write(b"".join(lines))
            if len(lines) == EVENTS_PER_CHUNK:
                await asyncio.sleep(0)

    async def catch_up(watcher: Watcher) -> int:
        """Sends what has come so far, and counts it."""
        count = len(events := watcher.take())
        await send(events)
        while watcher.is_behind:
            await asyncio.sleep(0)
            count += len(events := watcher.take())
            await send(events)
        return count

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
            opening = await _opening(server, watcher, asked)
        except ApiError as expired:
            await response.prepare(http)
            await response.write(_line("ERROR", orjson.dumps(expired.status())))
            return response
        await response.prepare(http)
        await send(zip(repeat("ADDED"), opening))
        del opening  # A long-lived watch must not keep every object's first version alive.
        if asked.initial_events and asked.bookmarks:
            await response.write(_bookmark(view, revision, annotations={"k8s.io/initial-events-end": "true"}))
        while not watcher.ended and loop.time() < ends_at:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(min(ends_at, loop.time() + BOOKMARK_SECONDS)):
                    await watcher.stirred.wait()
            if count := await catch_up(watcher):
                await pause_after(count)
            elif asked.bookmarks and not watcher.ended and server.store.revision > revision:
                revision = server.store.revision
                await response.write(_bookmark(view, revision))
        await catch_up(watcher)
    return response
