"""Why a pod is where it is."""

from aiohttp import web

from kubesim.apiserver.http.context import HUB, SERVER
from kubesim.apiserver.http.responses import json_response
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import PODS
from kubesim.simulation.settings import SCHEDULER

routes = web.RouteTableDef()


@routes.get("/kubesim/v1/namespaces/{namespace}/pods/{name}/explanation")
async def explanation(request: web.Request) -> web.Response:
    namespace, name = request.match_info["namespace"], request.match_info["name"]
    if (record := request.app[SERVER].store.get(PODS.name, (namespace, name))) is None:
        raise ApiError.not_found(PODS, name)
    return json_response(await request.app[HUB].ask(SCHEDULER, "explain", {"pod": record.obj}))
