"""The API server's process: the Kubernetes API and the simulator's routes on one socket."""

import asyncio
import socket
from collections.abc import Callable, Sequence

from aiohttp import web

from kubesim.apiserver.http.app import build_app
from kubesim.apiserver.hub import Hub
from kubesim.apiserver.server import ApiServer
from kubesim.kube.clock import WallClock
from kubesim.simulation.launch import Contents
from kubesim.simulation.populate import populate
from kubesim.simulation.routes import simulator_routes
from kubesim.simulation.routes.control import STOP
from kubesim.simulation.settings import Settings
from kubesim.simulation.supervisor import Child

MAX_LINE_BYTES = 64 * 1024  # of a URL or a header; label selectors can be long


async def serve(
    listener: socket.socket,
    settings: Settings,
    contents: Contents,
    children: Sequence[Child],
    on_ready: Callable[[], None],
) -> None:
    clock = WallClock()
    # With the start time in the seed, a client that outlives this server never meets a UID twice.
    server = ApiServer(clock, f"{settings.seed}/{clock.now()}")
    hub = Hub(server, settings.components)
    populate(server, contents)
    app = build_app(server, hub, simulator_routes())
    app[STOP] = asyncio.Event()
    ready = asyncio.Event()

    async def announce() -> None:
        await hub.synced()
        ready.set()
        on_ready()
        await app[STOP].wait()

    runner = web.AppRunner(
        app,
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.5,
        max_line_size=MAX_LINE_BYTES,
        max_field_size=MAX_LINE_BYTES,
    )
    await runner.setup()
    tasks = [asyncio.create_task(each) for each in (announce(), *(child.supervise(ready.is_set) for child in children))]
    try:
        await web.SockSite(runner, listener).start()
        finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finished.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        for child in children:
            child.stop()
        await runner.cleanup()
