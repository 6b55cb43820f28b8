"""The aiohttp application that serves the Kubernetes API. `simulation` mounts the simulator's routes on it."""

import logging
from collections.abc import Iterable

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

from kubesim.apiserver.http import discovery, links, openapi, resources
from kubesim.apiserver.http.context import HUB, OPENAPI, SERVER
from kubesim.apiserver.http.responses import failures_as_status
from kubesim.apiserver.hub import Hub
from kubesim.apiserver.limits import MAX_BODY_BYTES
from kubesim.apiserver.openapi import Documents
from kubesim.apiserver.server import ApiServer


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a traceback for a malformed request, even once the client has been answered."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


def build_app(server: ApiServer, hub: Hub, extra_routes: Iterable[web.AbstractRouteDef] = ()) -> web.Application:
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[failures_as_status])
    app[SERVER], app[HUB], app[OPENAPI] = server, hub, Documents(server.registry.catalog)
    for routes in (extra_routes, links.routes, discovery.routes, openapi.routes, resources.routes):
        app.add_routes(routes)

    async def end_streams(_: web.Application) -> None:
        server.watchers.end_all()
        hub.disconnect_all()

    app.on_shutdown.append(end_streams)
    return app
