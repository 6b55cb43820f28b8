"""Keeps a component connected to its API server."""

import asyncio
import gc
import logging

import aiohttp

from kubesim.kube.component import ComponentFactory
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.kube.wiring.link import LinkDriver
from kubesim.kube.wiring.mirror import LostTrack
from kubesim.kube.wiring.plain_api import PlainApi, Unreachable
from kubesim.kube.wiring.protocol import LINK_PATH
from kubesim.kube.wiring.standard import StandardDriver

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.2


async def run_component(name: str, factory: ComponentFactory, endpoint: Endpoint, *, allow_real: bool = False) -> None:
    """Runs until cancelled. A server that is not kubesim is refused, having been sent nothing but `GET /version`."""
    async with open_session(endpoint) as session:
        api = PlainApi(session, endpoint, f"kubesim-{name}")
        if await _is_kubesim(api):
            await _run_linked(name, factory, endpoint, session)
        elif allow_real:
            log.info("%s is not a kubesim server; writing to it as you asked", endpoint.url)
            await run_standard(factory, api)
        else:
            raise UserError(
                f"{endpoint.url} is not a kubesim server, and the {name} would change it; "
                "pass --allow-real-cluster if you mean that"
            )


def open_session(endpoint: Endpoint) -> aiohttp.ClientSession:
    # Each watch holds a connection, so their number has no limit.
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=endpoint.tls or True, limit=0))


async def run_standard(factory: ComponentFactory, api: PlainApi) -> None:
    while True:
        try:
            await StandardDriver(factory, api).run()
        except LostTrack as cause:
            log.warning("listing everything again (%s)", cause)
            await asyncio.sleep(RECONNECT_SECONDS)
        _free_last_component()


def _free_last_component() -> None:
    """Its parts refer to each other, and the collector is set to leave old objects alone."""
    gc.collect()


async def _is_kubesim(api: PlainApi) -> bool:
    try:
        version = await api.get("/version")
    except Unreachable:
        raise
    except ApiError:
        return False
    return str(version.get("gitVersion")).endswith("+kubesim")


async def _run_linked(name: str, factory: ComponentFactory, endpoint: Endpoint, session: aiohttp.ClientSession) -> None:
    """Only the first connection must succeed; a lost one is dialled again."""
    address, query = endpoint.url + LINK_PATH, {"component": name}
    connected_once = False
    while True:
        try:
            async with session.ws_connect(address, params=query, headers=endpoint.headers(), max_msg_size=0) as link:
                if connected_once:
                    _free_last_component()
                connected_once = True
                await LinkDriver(factory, link).run()
        except (aiohttp.ClientError, ConnectionError) as error:
            if not connected_once:
                raise UserError(_refusal(name, endpoint, error)) from None
            await asyncio.sleep(RECONNECT_SECONDS)


def _refusal(name: str, endpoint: Endpoint, error: Exception) -> str:
    if not isinstance(error, aiohttp.WSServerHandshakeError):
        return f"cannot reach {endpoint.url}: {error}"
    if error.status == 409:
        return f"{endpoint.url} already has its {name}; start it with --no-{name} to run your own"
    return f"{endpoint.url} refused the {name} (it answered {error.status})"
