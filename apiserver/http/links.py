"""The WebSocket on which a component dials in."""

import asyncio
import logging
from functools import partial

import orjson
from aiohttp import WSMsgType, web

from kubesim.apiserver.group_commit import when_free
from kubesim.apiserver.http.context import HUB
from kubesim.apiserver.http.pacing import pause_after
from kubesim.apiserver.hub import CHANGES_PER_FRAME, MANAGERS, Link
from kubesim.kube.errors import ApiError
from kubesim.kube.wiring.protocol import LINK_PATH

log = logging.getLogger(__name__)
routes = web.RouteTableDef()

MAX_FRAME_BYTES = 2**30


@routes.get(LINK_PATH)
async def serve_link(request: web.Request) -> web.StreamResponse:
    if (name := request.query.get("component", "")) not in MANAGERS:
        raise ApiError.bad_request(f"component: must be one of {', '.join(MANAGERS)}")
    hub = request.app[HUB]
    socket = web.WebSocketResponse(max_msg_size=MAX_FRAME_BYTES, compress=False, timeout=1)
    with hub.connected(name) as link:

        def receive(frame: bytes) -> None:
            hub.receive(link, orjson.loads(frame))  # Read anew for each try, since the store takes over a body.

        await socket.prepare(request)
        sender = asyncio.create_task(_send_frames(link, socket))
        try:
            async for message in socket:
                if message.type is WSMsgType.BINARY:
                    await when_free(partial(receive, message.data))
                    await asyncio.sleep(0)  # Frames that are already buffered would otherwise starve HTTP requests.
        except (ValueError, TypeError, KeyError, AttributeError):
            log.exception("the %s sent a frame that cannot be read", name)
        finally:
            if not link.closed:
                sender.cancel()
            await asyncio.gather(sender, return_exceptions=True)
    return socket


async def _send_frames(link: Link, socket: web.WebSocketResponse) -> None:
    while not link.closed:
        link.stirred.clear()
        waiting = link.backlog
        if frame := link.next_frame():
            await socket.send_bytes(frame)
            await pause_after(waiting if link.synced and waiting <= CHANGES_PER_FRAME else 0)
        else:
            await link.stirred.wait()
    await socket.close()
