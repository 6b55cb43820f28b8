"""The scheduler's metrics, for Prometheus."""

from aiohttp import web

from kubesim.apiserver.http.context import HUB
from kubesim.simulation.settings import SCHEDULER

routes = web.RouteTableDef()


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    answer = await request.app[HUB].ask(SCHEDULER, "metrics")
    return web.Response(text=answer["text"], headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})
