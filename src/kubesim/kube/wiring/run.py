"""Keeps a component connected to its API server."""

import asyncio
import logging

import aiohttp

from kubesim.kube.component import ComponentFactory
from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.kube.wiring.link import LinkDriver
from kubesim.kube.wiring.protocol import LINK_PATH

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.2


async def run_component(name: str, factory: ComponentFactory, endpoint: Endpoint) -> None:
    """Runs until cancelled. Only the first connection must succeed; a lost one is dialled again."""
    connected_once = False
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=endpoint.tls or True)) as session:
        while True:
            try:
                address, query = endpoint.url + LINK_PATH, {"component": name}
                async with session.ws_connect(
                    address, params=query, headers=endpoint.headers(), max_msg_size=0
                ) as link:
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
    return f"{endpoint.url} is not a kubesim API server (it answered {error.status})"
