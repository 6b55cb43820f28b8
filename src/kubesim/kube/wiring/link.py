"""The component's end of the link to a kubesim API server."""

import asyncio
import logging
from collections import deque

import aiohttp
import orjson

from kubesim.kube.component import ComponentFactory, Done
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.wiring.driver import Driver

log = logging.getLogger(__name__)


class LinkDriver(Driver):
    def __init__(self, factory: ComponentFactory, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._asked = 0
        self._seen = 0
        self._reported: tuple[int, str | None] | None = None
        self._awaiting: deque[Done | None] = deque()
        self._questions: list[tuple[int, str, Object]] = []
        super().__init__(factory)

    async def run(self) -> None:
        """Returns when the link closes."""
        tasks = [asyncio.create_task(self._receive()), asyncio.create_task(self.drive())]
        try:
            finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in finished:
                task.result()
        finally:
            for task in tasks:
                task.cancel()

    async def _receive(self) -> None:
        async for message in self._socket:
            if message.type is not aiohttp.WSMsgType.BINARY:
                return
            *changes, rest = message.data.split(b"\n")
            observe, watched = self.observe, self.watched
            for name, deleted, obj in map(orjson.loads, changes):
                observe(watched[name], obj, deleted)
            frame = orjson.loads(rest)
            for status in frame["results"]:
                self.finish(self._awaiting.popleft(), ApiError.from_status(status) if status else None)
            self.listed = frame["listed"]
            self._questions += frame["questions"]
            self._seen += 1
            self.stirred.set()

    async def flush(self, busy: str | None) -> None:
        frame: Object = {}
        if self._questions and self.synced:
            frame["answers"] = [self._answer(*question) for question in self._questions]
            self._questions.clear()
        if self._asked < len(self.watched):
            frame["watch"] = [tuple(resource) for resource in self.watched.values()][self._asked :]
            self._asked = len(self.watched)
        if self.unsent:
            frame["writes"] = [(write.verb, *write.resource[:2], *write[2:]) for write, _ in self.unsent]
            self._awaiting.extend(done for _, done in self.unsent)
            self.unsent.clear()
        if self.synced and (self._seen, busy) != self._reported:
            frame["seen"], frame["busy"] = self._reported = self._seen, busy
        if frame:
            await self._socket.send_bytes(orjson.dumps(frame))

    def _answer(self, number: int, question: str, arguments: Object) -> tuple[int, object, Object | None]:
        try:
            answer = orjson.dumps(self.component.answer(question, arguments), option=orjson.OPT_SERIALIZE_NUMPY)
            return number, orjson.Fragment(answer), None
        except ApiError as error:
            return number, None, error.status()
        except Exception as error:  # A question that cannot be answered must not stop the component's real work.
            log.exception("answering %r failed", question)
            return number, None, ApiError(500, "InternalError", f"{question} failed: {error!r}").status()
