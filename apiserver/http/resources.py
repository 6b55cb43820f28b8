"""The routes of resources: from a URL and a method to a verb."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from aiohttp import web

from kubesim.apiserver.deletion import read_options
from kubesim.apiserver.http import options
from kubesim.apiserver.http.bodies import media_type, read_body
from kubesim.apiserver.http.context import SERVER
from kubesim.apiserver.http.responses import JSON, add_warnings, as_yaml, failure_response, json_response
from kubesim.apiserver.http.views import View, view_for, wants_yaml
from kubesim.apiserver.http.watch import serve_watch
from kubesim.apiserver.listing import Page, too_new
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Reply, Request
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.server import ApiServer
from kubesim.apiserver.strategy import Strategy
from kubesim.kube import syntax
from kubesim.kube.errors import ApiError, quoted

routes = web.RouteTableDef()

VERBS = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
ITEMS_PER_CHUNK = 100  # A long list yields to other requests between chunks.
DELETIONS_PER_TURN = 25


class Target(NamedTuple):
    strategy: Strategy
    namespace: str
    name: str
    subresource: str
    is_watch_path: bool


def _target(http: web.Request, server: ApiServer) -> Target:
    route = http.match_info
    api_version = f"{route['group']}/{route['version']}" if "group" in route else route["version"]
    parts = route["rest"].strip("/").split("/")
    if is_watch_path := parts[0] == "watch" and len(parts) > 1:
        del parts[0]
    namespace = ""
    if parts[0] == "namespaces" and len(parts) > 2 and parts[2] not in ("status", "finalize"):
        namespace, parts = parts[1], parts[2:]
    plural, name, subresource, *surplus = (*parts, "", "")[: max(3, len(parts))]
    strategy = server.registry.catalog.serving(api_version, plural)
    misplaced = (name and not namespace) if strategy.resource.namespaced else namespace
    if misplaced or (surplus and subresource != "proxy"):
        raise ApiError.no_such_path()
    if name and (problems := syntax.path_segment(name)):
        raise ApiError.bad_request(f"Name parameter invalid: {quoted(name)}: {'; '.join(problems)}")
    return Target(strategy, namespace, name, subresource, is_watch_path)


@routes.route("*", "/api/{version}/{rest:.+}")
@routes.route("*", "/apis/{group}/{version}/{rest:.+}")
async def serve_resource(http: web.Request) -> web.StreamResponse:
    server = http.app[SERVER]
    target = _target(http, server)
    response = await _serve(http, server, target)
    if target.strategy.deprecation and not response.prepared:
        add_warnings(response, [target.strategy.deprecation])
    return as_yaml(response) if wants_yaml(http) else response


async def _serve(http: web.Request, server: ApiServer, target: Target) -> web.StreamResponse:
    verb = VERBS.get(http.method)
    if verb == "get" and (not target.name or target.is_watch_path):
        return await _list_or_watch(http, server, target)
    # Without a name, only create and delete mean anything, and only within a namespace where the kind has them.
    across_namespaces = target.strategy.resource.namespaced and not target.namespace
    wrong_level = verb in ("update", "patch") if not target.name else verb == "create" and not target.subresource
    if verb is None or across_namespaces or wrong_level or target.is_watch_path:
        raise ApiError.method_not_allowed()

    request = Request(verb, target.strategy, target.namespace, target.name, subresource=target.subresource)
    if verb != "get":
        request.body, request.duplicate_fields = await read_body(http, target.strategy)
        request.patch_type = media_type(http) if verb == "patch" else ""
        options.read_write_options(http, request)
        if verb == "delete" and request.body is None:
            request.body = options.delete_options(http)
    elif (oldest := options.revision(http)) and oldest > server.store.revision:
        raise too_new(oldest, server.store)
    if verb == "delete" and not target.name:
        return await _delete_collection(http, server, target, request)
    view = view_for(http, target.strategy)
    try:
        handle = partial(server.registry.handle if target.strategy.is_builtin else _as_now_defined, request)
        code, content = handle() if verb == "get" else await server.commits.run(handle)
    except ApiError as error:
        return failure_response(error, request.warnings)
    return json_response(view.one(content) if isinstance(content, Record) else content, code, request.warnings)


def _as_now_defined(request: Request) -> Reply:
    """A custom resource's definition may have changed while the write waited for its body, the disk or an import."""
    registry, resource = request.strategy.registry, request.strategy.resource
    request.strategy = registry.catalog[resource]
    if request.strategy.resource != resource:  # It has another scope or kind now.
        raise ApiError.no_such_path()
    return registry.handle(request)


def _selection(http: web.Request, target: Target, verb: str) -> Selection:
    if verb not in target.strategy.discovery[""]["verbs"]:
        raise ApiError.method_not_allowed()
    fields = http.query.get("fieldSelector", "") + (f",metadata.name={target.name}" if target.name else "")
    return Selection(target.strategy, target.namespace, http.query.get("labelSelector", ""), fields)


async def _list_or_watch(http: web.Request, server: ApiServer, target: Target) -> web.StreamResponse:
    asked = options.list_options(http, target.is_watch_path)
    selection = _selection(http, target, "watch" if asked.watch else "list")
    view = view_for(http, target.strategy, of_list=not asked.watch)
    if asked.watch:
        return await serve_watch(http, server, selection, view, asked)
    if asked.revision and asked.revision > server.store.revision:
        raise too_new(asked.revision, server.store)
    # As from the real watch cache: version 0 means "all that you have", in one piece.
    limit = 0 if asked.revision == 0 and not asked.token else asked.limit
    exact = asked.match == "Exact" or (asked.revision and limit > 0 and not asked.match)
    revision = asked.revision if exact else None
    page = await server.lister.page_in_turns(selection, limit=limit, token=asked.token, revision=revision)
    return await _list_response(http, view, page)


async def _delete_collection(
    http: web.Request, server: ApiServer, target: Target, request: Request
) -> web.StreamResponse:
    view = view_for(http, target.strategy, of_list=True)
    selection = _selection(http, target, "deletecollection")
    if read_options(request.body).get("dryRun"):
        request.dry_run = True

    def delete_remaining(records: Sequence[Record]) -> None:
        stored = (server.store.get(target.strategy.storage, record.key) for record in records)
        server.registry.delete_each(request, list(filter(None, stored)))

    # As in Kubernetes, it is not one commit: what has been deleted stays so if a later object is refused.
    page = await server.lister.page_in_turns(selection)
    for start in range(0, len(page.records), DELETIONS_PER_TURN):
        await server.commits.run(partial(delete_remaining, page.records[start : start + DELETIONS_PER_TURN]))
        await asyncio.sleep(0)
    return await _list_response(http, view, page)


async def _list_response(http: web.Request, view: View, page: Page) -> web.StreamResponse:
    def joined(records: Sequence[Record]) -> bytes:
        return b",".join(view.items(records))

    head = view.head(page.metadata)
    if len(page.records) <= ITEMS_PER_CHUNK:
        return json_response(head + joined(page.records) + b"]}")
    response = web.StreamResponse(headers={"Content-Type": JSON})
    await response.prepare(http)
    for start in range(0, len(page.records), ITEMS_PER_CHUNK):
        await response.write((b"," if start else head) + joined(page.records[start : start + ITEMS_PER_CHUNK]))
        await asyncio.sleep(0)
    await response.write_eof(b"]}")
    return response
