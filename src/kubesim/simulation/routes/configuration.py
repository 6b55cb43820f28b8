"""Reading and changing the scheduler's configuration."""

from aiohttp import web

from kubesim.apiserver.group_commit import when_free
from kubesim.apiserver.http.bodies import OBJECT_TYPES, media_type
from kubesim.apiserver.http.context import HUB, SERVER
from kubesim.apiserver.http.responses import json_response
from kubesim.apiserver.patch import unsupported_format
from kubesim.kube.errors import ApiError
from kubesim.scheduler.config.text import parse_configuration
from kubesim.simulation.configuration import store_configuration
from kubesim.simulation.settings import SCHEDULER

routes = web.RouteTableDef()

PATH = "/api/v1/schedulerconfiguration"
MAX_WARNINGS = 20


@routes.get(PATH)
async def read_configuration(request: web.Request) -> web.Response:
    return json_response(await request.app[HUB].ask(SCHEDULER, "configuration"))


@routes.post(PATH)
async def change_configuration(request: web.Request) -> web.Response:
    if media_type(request) not in OBJECT_TYPES:
        raise unsupported_format(OBJECT_TYPES)
    try:
        given, warnings = parse_configuration(await request.read())
    except ValueError as error:
        raise ApiError.bad_request(f"the body cannot be read: {error}") from None
    hub = request.app[HUB]
    checked = await hub.ask(SCHEDULER, "check-configuration", {"configuration": given})
    await when_free(lambda: store_configuration(request.app[SERVER].store, checked["configuration"]))
    # The scheduler answers only after it has observed every earlier write.
    if await hub.ask(SCHEDULER, "configuration") != checked["configuration"]:
        why = "another change or a reset overtook it, or a plugin failed to start; see the scheduler's log"
        raise ApiError(409, "Conflict", f"the configuration was accepted but is not the one running: {why}")
    return json_response(checked["configuration"], 202, [*warnings, *checked["warnings"]][:MAX_WARNINGS])
