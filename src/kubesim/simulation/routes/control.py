"""Settle, reset and shut down."""

import math
from collections.abc import Callable

from aiohttp import web

from kubesim.apiserver.http.context import HUB, SERVER
from kubesim.apiserver.http.responses import json_response
from kubesim.apiserver.request import success
from kubesim.apiserver.server import RESET
from kubesim.kube.errors import ApiError, quoted

routes = web.RouteTableDef()

STOP: web.AppKey[Callable[[], None]] = web.AppKey("stop")
SETTLE_SECONDS = 300


@routes.post("/kubesim/v1/settle")
async def settle(request: web.Request) -> web.Response:
    text = request.query.get("timeout", str(SETTLE_SECONDS))
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ApiError.bad_request(f"timeout: {quoted(text)} is not a number of seconds")
    await request.app[HUB].settled(seconds)
    return json_response(success(metadata={"resourceVersion": str(request.app[SERVER].store.revision)}))


@routes.put("/api/v1/reset")
async def reset(request: web.Request) -> web.Response:
    await request.app[HUB].write_in_bulk(RESET)
    return json_response(success(), 202)


@routes.post("/kubesim/v1/shutdown")
async def shut_down(request: web.Request) -> web.Response:
    if STOP not in request.app:
        raise ApiError(409, "Conflict", "this cluster is served by a Python program, which must close it")
    request.app[STOP]()
    return json_response(success(), 202)
