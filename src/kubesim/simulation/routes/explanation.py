"""Why a pod is where it is."""

from aiohttp import web

from kubesim.apiserver.http.context import HUB, SERVER
from kubesim.apiserver.http.responses import json_response
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.selectors import as_int64
from kubesim.simulation.explanation import DEFAULT_LIMIT, Inquiry
from kubesim.simulation.settings import SCHEDULER

routes = web.RouteTableDef()


@routes.get("/kubesim/v1/namespaces/{namespace}/pods/{name}/explanation")
async def explanation(request: web.Request) -> web.Response:
    text = request.query.get("limit", str(DEFAULT_LIMIT))
    if (limit := as_int64(text)) is None or limit < 0:
        raise ApiError.bad_request(f"limit: {quoted(text)} is not a number of nodes")
    hub, path = request.app[HUB], request.match_info
    inquiry = Inquiry(request.app[SERVER].store, path["namespace"], path["name"], request.query.get("node", ""), limit)
    answer = await hub.ask(SCHEDULER, "explain", inquiry.arguments()) if hub.has(SCHEDULER) else None
    return json_response(inquiry.assemble(answer))
