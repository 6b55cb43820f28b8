"""The routes of the OpenAPI documents."""

from aiohttp import web

from kubesim.apiserver.http.context import OPENAPI
from kubesim.apiserver.http.responses import json_response
from kubesim.kube.errors import ApiError

routes = web.RouteTableDef()

# Clients ask for this with "@" in the place of the second-last dot, but cannot parse a Content-Type that has one.
V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"


@routes.get("/openapi/v2")
async def version_2(request: web.Request) -> web.Response:
    if "proto-openapi.spec.v2" in request.headers.get("Accept", ""):
        return web.Response(body=request.app[OPENAPI].v2(protobuf=True), headers={"Content-Type": V2_PROTOBUF})
    return json_response(request.app[OPENAPI].v2(protobuf=False))


@routes.get("/openapi/v3")
@routes.get("/openapi/v3/")
async def version_3_index(request: web.Request) -> web.Response:
    return json_response(request.app[OPENAPI].v3_index())


@routes.get("/openapi/v3/{path:.+}")
async def version_3(request: web.Request) -> web.Response:
    if document := request.app[OPENAPI].v3(request.match_info["path"]):
        return json_response(document)
    raise ApiError.no_such_path()
