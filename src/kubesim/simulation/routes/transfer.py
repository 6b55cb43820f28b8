"""State in and out: upstream's export and import, and the streams that `kubesim import` sends."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from typing import Any

import orjson
from aiohttp import web

from kubesim.apiserver.group_commit import when_free
from kubesim.apiserver.http.context import HUB, SERVER
from kubesim.apiserver.http.options import flag
from kubesim.apiserver.http.responses import JSON, json_response
from kubesim.apiserver.request import success
from kubesim.apiserver.turns import in_turns
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object
from kubesim.simulation.exporting import export_chunks
from kubesim.simulation.importing.finishing import finish_live, read_live
from kubesim.simulation.importing.importer import Importer
from kubesim.simulation.importing.mirror import differences, mirror
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.settings import SCHEDULER
from kubesim.simulation.sources.files import read_stream
from kubesim.simulation.sources.items import Item
from kubesim.simulation.sources.json_text import MAX_ITEM_CHARACTERS

routes = web.RouteTableDef()

MAX_IMPORT_BYTES = 8 * 2**30
SPOOL_BYTES = 16 * 2**20
END_OF_IMPORT = b"null"


async def _configuration(request: web.Request) -> Object | None:
    hub = request.app[HUB]
    return await hub.ask(SCHEDULER, "configuration") if hub.has(SCHEDULER) else None


def _import_options(request: web.Request, default_mode: Mode) -> ImportOptions:
    if (mode := request.query.get("mode", default_mode)) not in list(Mode):
        raise ApiError.bad_request(f"mode: must be one of {', '.join(Mode)}")
    switches = (flag(request, name) for name in ("reschedule", "mirror", "runCronJobs", "allowExtenders"))
    return ImportOptions(Mode(mode), *switches)


@asynccontextmanager
async def _importer(request: web.Request, default_mode: Mode) -> AsyncIterator[Importer]:
    importer = Importer(request.app[SERVER], _import_options(request, default_mode))
    try:
        yield importer
    finally:
        await in_turns(importer.abandoning())


async def _chunks(request: web.Request) -> AsyncIterator[bytes]:
    size = request.content_length or 0
    received = 0
    while max(size, received) <= MAX_IMPORT_BYTES:
        if not (chunk := await request.content.readany()):
            return
        received += len(chunk)
        yield chunk
    raise ApiError.too_large(f"an import may be {MAX_IMPORT_BYTES // 2**30} GiB")


async def _lines(request: web.Request) -> AsyncIterator[list[bytes]]:
    """As many at a time as have arrived."""
    partial = b""
    async for chunk in _chunks(request):
        *lines, partial = (partial + chunk).split(b"\n")
        if len(partial) > MAX_ITEM_CHARACTERS:
            raise ApiError.too_large(f"one line may be {MAX_ITEM_CHARACTERS // 2**20} MiB")
        yield lines
        await asyncio.sleep(0)


def _parsed(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise ApiError.bad_request(f"a line is not JSON: {error}") from None


def _items(lines: Iterable[bytes]) -> Iterator[Item]:
    for line in map(_parsed, lines):
        if type(line) is not list or len(line) != len(Item._fields):
            raise ApiError.bad_request("each line must be [object, origin, exact]")
        yield Item(_typed_object(line[0]), str(line[1]), bool(line[2]))


def _typed_object(value: Any) -> Object:
    if not (type(value) is dict and type(value.get("kind")) is str and type(value.get("apiVersion")) is str):
        raise ApiError.bad_request("each object needs a kind and an apiVersion")
    return value


async def _stream(request: web.Request, chunks: Iterable[bytes]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": JSON})
    await response.prepare(request)
    for chunk in chunks:
        await response.write(chunk)
        await asyncio.sleep(0)
    return response


@routes.get("/api/v1/export")
async def export(request: web.Request) -> web.StreamResponse:
    configuration = await _configuration(request)
    return await _stream(request, export_chunks(request.app[SERVER], configuration, redact=flag(request, "redact")))


@routes.post("/api/v1/import")
async def import_file(request: web.Request) -> web.Response:
    """Takes any file that `-f` does."""
    async with _importer(request, Mode.MERGE) as importer:
        with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as spool:
            async for chunk in _chunks(request):
                await asyncio.to_thread(spool.write, chunk)
            if not spool.tell():
                raise ApiError.bad_request("the body is empty")
            spool.seek(0)
            try:
                await read_live(importer, read_stream(spool, "body"))
            except UserError as error:
                raise ApiError.bad_request(str(error)) from None
        return json_response((await finish_live(importer, request.app[HUB])).as_json())


@routes.post("/kubesim/v1/import")
async def import_items(request: web.Request) -> web.Response:
    """Lines of `[object, origin, exact]`, then `null`: without that the sender gave up, and nothing is imported."""
    async with _importer(request, Mode.CAUTIOUS) as importer:
        async for lines in _lines(request):
            if END_OF_IMPORT in lines:
                await in_turns(importer.adding(_items(lines[: lines.index(END_OF_IMPORT)])))
                return json_response((await finish_live(importer, request.app[HUB])).as_json())
            await in_turns(importer.adding(_items(lines)))
        raise ApiError.bad_request("the stream ended before its last line, so nothing was imported")


@routes.post("/kubesim/v1/mirror")
async def mirror_changes(request: web.Request) -> web.Response:
    """Lines of `["Add", "Update" or "Delete", object]`, applied together."""
    events = [_parsed(line) async for lines in _lines(request) for line in lines]
    if not all(type(event) is list and len(event) == 2 for event in events):
        raise ApiError.bad_request("each line must be [event, object]")
    profiles = [each["schedulerName"] for each in (await _configuration(request) or {}).get("profiles", ())]
    server = request.app[SERVER]

    def mirror_all() -> None:
        with server.store.transaction():
            for event_type, obj in events:
                mirror(server, _typed_object(obj), event_type == "Delete", profiles)

    await when_free(mirror_all)
    return json_response(success())


@routes.get("/kubesim/v1/differences")
async def list_differences(request: web.Request) -> web.Response:
    return json_response({"pods": await in_turns(differences(request.app[SERVER].store))})
