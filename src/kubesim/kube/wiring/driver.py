"""What every live wiring does with its component: collect its requests, and call `work` when there is reason to."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from kubesim.kube.clock import WallClock
from kubesim.kube.component import ComponentFactory, Done
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.slimming import share_common_parts
from kubesim.kube.writes import Write

T = TypeVar("T")
log = logging.getLogger(__name__)

# Past this many unanswered writes the component pauses, so that it cannot bury the API server.
MAX_WRITES_IN_FLIGHT = 1000


class Driver(ABC):
    """The component's Client. A subclass supplies the transport."""

    def __init__(self, factory: ComponentFactory) -> None:
        self.clock = WallClock()
        self.watched: dict[str, Resource] = {}
        self.listed = 0  # how many of `watched`, in order, have been observed whole
        self.unsent: list[tuple[Write, Done | None]] = []
        self.in_flight = 0
        self.stirred = asyncio.Event()
        self.component = factory(self, self.clock)

    def watch(self, resource: Resource) -> None:
        self.watched.setdefault(resource.name, resource)

    def send(self, write: Write, done: Done | None = None) -> None:
        self.in_flight += 1
        self.unsent.append((write, done))

    def offload(self, call: Callable[[], T], done: Callable[[T], None]) -> None:
        def finish(future: asyncio.Future[T]) -> None:
            self.in_flight -= 1
            self.stirred.set()
            done(future.result())

        self.in_flight += 1
        asyncio.get_running_loop().run_in_executor(None, call).add_done_callback(finish)

    @property
    def synced(self) -> bool:
        return self.listed == len(self.watched)

    def observe(self, resource: Resource, obj: Object, deleted: bool) -> None:
        obj["metadata"].pop("managedFields", None)  # A third of an object's memory, and no component reads it.
        if resource.plural == "pods" and obj["status"].get("phase") == "Running" and not is_dormant(obj):
            share_common_parts(obj)
        self.component.observe(resource, obj, deleted)

    def finish(self, done: Done | None, error: ApiError | None) -> None:
        self.in_flight -= 1
        if done:
            done(error)
        elif error and error.code not in (403, 404, 409):  # Those mean that the object or its namespace has gone.
            log.warning("a write failed: %s", error)

    @abstractmethod
    async def flush(self, busy: str | None) -> None:
        """Start the new watches and send `unsent`."""

    async def drive(self) -> None:
        """Runs until cancelled."""
        while True:
            self.stirred.clear()
            may_work = self.synced and self.in_flight < MAX_WRITES_IN_FLIGHT
            more = may_work and self.component.work()
            await self.flush("working" if more or self.in_flight else self.component.waiting_for())
            if more:
                await asyncio.sleep(0)
                continue
            wake_at = self.component.wake_at() if may_work else None
            with suppress(TimeoutError):
                async with asyncio.timeout(None if wake_at is None else max(wake_at - self.clock.now(), 0.001)):
                    await self.stirred.wait()
