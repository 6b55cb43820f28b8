"""Drives a component against any API server, by list, watch and one request for each write.

Unlike the link, this has a stream for each resource, so changes to different resources arrive in no fixed order.
"""

import asyncio
from collections import deque
from collections.abc import Coroutine
from functools import partial

from kubesim.kube.component import ComponentFactory, Done
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Key, Object, dig
from kubesim.kube.resources import Resource
from kubesim.kube.wiring.driver import Driver
from kubesim.kube.wiring.mirror import RETRY_SECONDS, Mirror
from kubesim.kube.wiring.plain_api import PlainApi
from kubesim.kube.writes import Write

CONCURRENT_REQUESTS = 32

Queue = deque[tuple[Write, Done | None]]


class StandardDriver(Driver):
    def __init__(self, factory: ComponentFactory, api: PlainApi) -> None:
        self._api = api
        self._mirrors: dict[str, Mirror] = {}
        self._queues: dict[tuple[str, Key], Queue] = {}  # the unfinished writes to each object
        self._slots = asyncio.Semaphore(CONCURRENT_REQUESTS)
        self._tasks: set[asyncio.Task[None]] = set()
        self._requests: set[asyncio.Task[Object]] = set()
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        super().__init__(factory)

    async def run(self) -> None:
        """Runs until cancelled, or raises LostTrack."""
        self._start(self.drive())
        try:
            await self._ended
        finally:
            for task in self._tasks:
                task.cancel()
            # The next driver's lists must hold the effect of every write that has left.
            if self._requests and not self._ended.cancelled():
                await asyncio.gather(*self._requests, return_exceptions=True)

    def _start(self, job: Coroutine[None, None, None]) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not self._ended.done():
                self._ended.set_exception(error)

        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(finished)

    async def flush(self, busy: str | None) -> None:
        for name, resource in list(self.watched.items())[len(self._mirrors) :]:
            self._mirrors[name] = Mirror(self._api, resource, partial(self._changed, resource), self._count_listed)
            self._start(self._mirrors[name].run())
        for write, done in self.unsent:
            target = write.resource.name, _key(write)
            if queue := self._queues.get(target):
                queue.append((write, done))
                continue
            queue = deque([(write, done)])
            if _key(write)[1]:  # An object whose name is still to be generated can have no earlier write.
                self._queues[target] = queue
            self._start(self._drain(target, queue))
        self.unsent.clear()

    def _changed(self, resource: Resource, obj: Object, deleted: bool) -> None:
        self.observe(resource, obj, deleted)
        self.stirred.set()

    def _count_listed(self) -> None:
        self.listed += 1
        self.stirred.set()

    async def _drain(self, target: tuple[str, Key], queue: Queue) -> None:
        while queue:
            error = await self._carry(queue[0][0])
            self.finish(queue.popleft()[1], error)
            self.stirred.set()
        self._queues.pop(target, None)

    async def _carry(self, write: Write) -> ApiError | None:
        if write.verb == "expire":  # A real server's storage expires Events by itself.
            return None
        mirror = self._mirrors.get(write.resource.name)
        uid = mirror.uids.get(_key(write)) if mirror else None
        try:
            answer = await self._request(write)
        except ApiError as error:
            return error
        if mirror:
            version = dig(answer, "metadata", "resourceVersion")
            # A Status has no version, and the version of an object that is going may be older than its removal.
            if write.verb == "delete" or not version or dig(answer, "metadata", "deletionTimestamp"):
                version = await self._stored_version(write)
            await (mirror.reach(version) if version else mirror.see_off(_key(write), uid))
        return None

    async def _stored_version(self, write: Write) -> str | None:
        """None if the object has gone."""
        while True:
            try:
                stored = await self._request(Write("get", write.resource, *_key(write), None))
                return str(stored["metadata"]["resourceVersion"])
            except ApiError as error:
                if error.code == 404:
                    return None
                if error.code in (401, 403):
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def _request(self, write: Write) -> Object:
        async with self._slots:
            request = asyncio.create_task(self._api.perform(write))
            self._requests.add(request)
            request.add_done_callback(self._requests.discard)
            return await asyncio.shield(request)


def _key(write: Write) -> Key:
    return write.namespace, write.name or dig(write.body, "metadata", "name") or ""
