"""The web page: its files, and the stream that feeds its map."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

from aiohttp import WSMsgType, web

from kubesim.kube.errors import ApiError
from kubesim.simulation.overview import Overview

routes = web.RouteTableDef()
OVERVIEW = web.AppKey("overview", Overview)

BUNDLE = Path(__file__).parents[2] / "static"
ASSETS = {
    "app.js": "text/javascript; charset=utf-8",
    "app.css": "text/css; charset=utf-8",
    "font.woff2": "font/woff2",
    "icon.svg": "image/svg+xml",
    "licenses.txt": "text/plain; charset=utf-8",
}
NOT_BUILT = (
    "The web page has not been built. Run `pip install -e .` in the checkout, then reload. The API is running.\n"
)
HEADERS = {"Cache-Control": "no-cache", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
# The nonce is for the one style sheet that the editor makes.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)


@routes.get("/")
@routes.get("/kubesim/ui")
@routes.get("/kubesim/ui/")
async def page(_: web.Request) -> web.Response:
    try:
        template = (BUNDLE / "index.html").read_text(encoding="utf-8")
    except FileNotFoundError:
        return web.Response(status=503, text=NOT_BUILT, headers=HEADERS)
    nonce = secrets.token_urlsafe()
    headers = {**HEADERS, "Content-Security-Policy": POLICY.format(nonce=nonce)}
    return web.Response(text=template.replace("{nonce}", nonce), content_type="text/html", headers=headers)


@routes.get("/kubesim/ui/overview")
async def overview(request: web.Request) -> web.WebSocketResponse:
    """A WebSocket, so that it takes none of the six connections that a browser allows to one host."""
    socket = web.WebSocketResponse(compress=False)
    if not socket.can_prepare(request):
        raise ApiError.bad_request("this is the web page's own WebSocket")
    await socket.prepare(request)

    async def send(frame: bytes) -> None:
        await socket.send_frame(frame, WSMsgType.TEXT)

    async def feed() -> None:
        try:
            with suppress(ConnectionError):
                await request.app[OVERVIEW].stream(send)
        finally:
            await socket.close()

    async with asyncio.TaskGroup() as tasks:
        feeding = tasks.create_task(feed())
        async for _ in socket:
            pass
        feeding.cancel()
    return socket


@routes.get("/kubesim/ui/{name}")
async def asset(request: web.Request) -> web.FileResponse:
    if (name := request.match_info["name"]) not in ASSETS:
        raise ApiError.no_such_path()
    return web.FileResponse(BUNDLE / name, headers={**HEADERS, "Content-Type": ASSETS[name]})
