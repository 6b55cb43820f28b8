"""The API server's process: the Kubernetes API and the simulator's routes on one socket."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext

from aiohttp import web

from kubesim.apiserver.database import Database
from kubesim.apiserver.http.app import build_app
from kubesim.apiserver.hub import Hub
from kubesim.apiserver.server import ApiServer
from kubesim.apiserver.store import Store
from kubesim.kube.clock import WallClock
from kubesim.kube.objects import Object
from kubesim.kube.resources import NODES, PODS
from kubesim.simulation.guards import install_guards
from kubesim.simulation.launch import Contents, Sockets
from kubesim.simulation.overview import Overview
from kubesim.simulation.populate import populate
from kubesim.simulation.routes import simulator_routes
from kubesim.simulation.routes.control import STOP
from kubesim.simulation.routes.page import OVERVIEW
from kubesim.simulation.scenarios.live_replay import open_recording, read_recording, replay
from kubesim.simulation.settings import Settings
from kubesim.simulation.supervisor import Child

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 64 * 1024  # of a URL or a header; label selectors can be long


async def build_runner(
    server: ApiServer, hub: Hub, sockets: Sockets, stop: Callable[[], None] | None = None
) -> web.AppRunner:
    """Serving, until its `cleanup`. `stop` is what `kubesim down` calls."""
    app = build_app(server, hub, simulator_routes())
    install_guards(app, sockets.access)
    app[OVERVIEW] = Overview(server.store)
    if stop:
        app[STOP] = stop
    runner = web.AppRunner(
        app,
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.5,
        max_line_size=MAX_LINE_BYTES,
        max_field_size=MAX_LINE_BYTES,
    )
    await runner.setup()
    await web.SockSite(runner, sockets.public, ssl_context=sockets.access.tls).start()
    if sockets.internal:
        await web.SockSite(runner, sockets.internal).start()
    return runner


def _server_on(store: Store, seed: int) -> ApiServer:
    clock = WallClock()
    # With the start time in the seed, a client that outlives this server never meets a UID twice.
    server = ApiServer(clock, f"{seed}/{clock.now()}", store)
    for strategy in server.registry.catalog if store.journal else ():
        if strategy.storage == strategy.resource.name:
            store.reindex(strategy.storage, strategy.index_terms)
    return server


async def serve(
    sockets: Sockets,
    settings: Settings,
    contents: Contents,
    children: Sequence[Child],
    on_ready: Callable[[Object | None], None],
) -> None:
    with closing(Database(contents.data_dir)) if contents.data_dir else nullcontext() as database:
        await _serve(sockets, database.store if database else Store(), settings, contents, children, on_ready)


async def _serve(
    sockets: Sockets,
    store: Store,
    settings: Settings,
    contents: Contents,
    children: Sequence[Child],
    on_ready: Callable[[Object | None], None],
) -> None:
    resumed = bool(store.records(NODES.name) or store.records(PODS.name))
    if resumed and not contents.is_empty:
        log.warning("%s holds a cluster already, so --nodes, --demo, -f and --replay add nothing", contents.data_dir)
    server = _server_on(store, settings.seed)
    hub = Hub(server, settings.components)
    hub.loading = not (resumed or contents.is_empty)
    ready, stop = asyncio.Event(), asyncio.Event()

    async def announce() -> None:
        recording = read_recording(str(contents.replay)) if hub.loading and contents.replay else None
        if recording:
            await open_recording(server, hub, recording, settings.scheduler.config_file is not None)
        summary = await populate(server, hub, settings, contents) if hub.loading else None
        await hub.synced()
        hub.loading = False
        ready.set()
        on_ready(summary.as_json() if summary and contents.paths else None)
        if recording:
            await replay(server, hub, recording, contents.speed)
        await stop.wait()

    runner = await build_runner(server, hub, sockets, stop.set)
    server.on_new_epoch.append(runner.app[OVERVIEW].prepare)
    if resumed:
        runner.app[OVERVIEW].prepare()
    duties = (announce(), stop.wait(), *(child.supervise(ready.is_set) for child in children))
    tasks = [asyncio.create_task(each) for each in duties]
    try:
        finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finished.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        for child in children:
            child.stop()
        await runner.cleanup()
