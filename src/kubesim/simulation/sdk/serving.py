"""Serves an in-process cluster from a thread, so that real clients can talk to one whose clock a test controls."""

import asyncio
import logging
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from kubesim.apiserver.hub import Hub, Link
from kubesim.apiserver.server import Bulk
from kubesim.apiserver.store import Change
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, deep_copy
from kubesim.simulation.access import Access
from kubesim.simulation.address import listen, url_of, write_kubeconfig
from kubesim.simulation.launch import Sockets
from kubesim.simulation.live import build_runner
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.sdk.served import Served

T = TypeVar("T")
log = logging.getLogger(__name__)


class _LocalHub(Hub):
    """Answers the simulator's routes from the components in this process."""

    def __init__(self, cluster: LocalCluster) -> None:
        super().__init__(cluster.server, ())
        self._cluster = cluster

    def connected(self, name: str) -> AbstractContextManager[Link]:  # type: ignore[override]
        raise ApiError(409, "Conflict", "this cluster runs its components in its own process")

    def has(self, name: str) -> bool:
        return name in self._cluster.settings.components

    async def write_in_bulk(self, bulk: Bulk) -> None:
        """In one step, because this cluster's components and its owner write without ever waiting."""
        self._cluster.server.write_at_once(bulk)

    async def settled(self, seconds: float) -> None:
        try:
            self._cluster.settle()
        except UserError as error:
            raise ApiError(504, "Timeout", str(error)) from None

    async def ask(self, name: str, question: str, arguments: Object | None = None) -> Object:
        return deep_copy(self._cluster.ask(name, question, arguments))


class ServingThread:
    """The cluster now belongs to this thread. Components act on each write at once, but time stands still."""

    def __init__(self, cluster: LocalCluster, port: int) -> None:
        self._cluster = cluster
        self._listener = listen("127.0.0.1", port)
        self._folder = tempfile.TemporaryDirectory(prefix="kubesim-")
        self.served = Served(url_of(self._listener), Path(self._folder.name, "kubeconfig"))
        write_kubeconfig(self.served.kubeconfig, self.served.url)
        self._reaction_due = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="kubesim", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def call(self, function: Callable[[], T]) -> T:
        async def on_thread() -> T:
            return function()

        if threading.current_thread() is self._thread:
            return function()
        return asyncio.run_coroutine_threadsafe(on_thread(), self._loop).result()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._folder.cleanup()

    async def _start(self) -> None:
        self._hub = _LocalHub(self._cluster)
        self._runner = await build_runner(self._cluster.server, self._hub, Sockets(self._listener, Access()))
        self._cluster.server.store.listeners.append(self._changed)
        self._changed(())

    async def _stop(self) -> None:
        await self._runner.cleanup()
        self._cluster.server.store.listeners.remove(self._changed)
        self._hub.close()

    def _changed(self, _: Sequence[Change]) -> None:
        if not self._reaction_due:
            self._reaction_due = True
            self._loop.call_soon(self._react)

    def _react(self) -> None:
        try:
            self._cluster.advance(0)
        except UserError as error:
            log.warning("%s", error)
        finally:
            self._reaction_due = False
