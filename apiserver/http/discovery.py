"""Discovery, the version and health."""

from aiohttp import web

from kubesim.apiserver.catalog import Catalog
from kubesim.apiserver.http.context import HUB, SERVER
from kubesim.apiserver.http.responses import json_response
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.schema import table

routes = web.RouteTableDef()


def _groups(catalog: Catalog) -> dict[str, Object]:
    groups: dict[str, Object] = {}
    for api_version in dict.fromkeys(strategy.resource.api_version for strategy in catalog):
        name, _, version = api_version.rpartition("/")
        entry = {"groupVersion": api_version, "version": version}
        if name:
            groups.setdefault(name, {"name": name, "versions": [], "preferredVersion": entry})["versions"].append(entry)
    return groups


@routes.get("/version")
@routes.get("/version/")
async def version(_: web.Request) -> web.Response:
    release = table()["version"]
    major, minor, _patch = release.removeprefix("v").split(".")
    return json_response(
        {
            "major": major,
            "minor": minor,
            "emulationMajor": major,
            "emulationMinor": minor,
            "gitVersion": f"{release}+kubesim",
            "gitCommit": "",
            "gitTreeState": "",
            "buildDate": "1970-01-01T00:00:00Z",
            "goVersion": "",
            "compiler": "",
            "platform": "kubesim",
        }
    )


@routes.get("/healthz")
@routes.get("/livez")
@routes.get("/{probe:healthz|livez|readyz}/ping")
async def health(_: web.Request) -> web.Response:
    return web.Response(text="ok")


@routes.get("/readyz")
async def readiness(request: web.Request) -> web.Response:
    if waiting := request.app[HUB].not_ready():
        return web.Response(status=503, text=f"waiting for: {', '.join(waiting)}")
    return web.Response(text="ok")


@routes.get("/api")
@routes.get("/api/")
async def core_versions(request: web.Request) -> web.Response:
    addresses = [{"clientCIDR": "0.0.0.0/0", "serverAddress": request.host}]
    return json_response({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": addresses})


@routes.get("/apis")
@routes.get("/apis/")
async def group_list(request: web.Request) -> web.Response:
    groups = _groups(request.app[SERVER].registry.catalog)
    return json_response({"kind": "APIGroupList", "apiVersion": "v1", "groups": list(groups.values())})


@routes.get("/apis/{group}")
@routes.get("/apis/{group}/")
async def group(request: web.Request) -> web.Response:
    if found := _groups(request.app[SERVER].registry.catalog).get(request.match_info["group"]):
        return json_response({"kind": "APIGroup", "apiVersion": "v1", **found})
    raise ApiError.no_such_path()


@routes.get("/api/{version}")
@routes.get("/api/{version}/")
@routes.get("/apis/{group}/{version}")
@routes.get("/apis/{group}/{version}/")
async def resource_list(request: web.Request) -> web.Response:
    api_version = "/".join(request.match_info.values())
    served = [each for each in request.app[SERVER].registry.catalog if each.resource.api_version == api_version]
    if not served:
        raise ApiError.no_such_path()
    entries = [entry for strategy in served for entry in strategy.discovery.values()]
    envelope = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version}
    return json_response({**envelope, "resources": entries})
