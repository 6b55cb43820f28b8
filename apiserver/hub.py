"""The server's end of the components' links, and settling. `kubesim.kube.wiring.protocol` describes the frames."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, repeat
from typing import Any

import orjson

from kubesim.apiserver.drafts import Drafts
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Request
from kubesim.apiserver.server import ApiServer, Bulk
from kubesim.apiserver.store import Change
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource

log = logging.getLogger(__name__)

CHANGES_PER_FRAME = 250
MAX_SHARED_TEXTS = 4000
ANSWER_SECONDS = 30
# What each component is called in managedFields.
MANAGERS = {"scheduler": "kube-scheduler", "controllers": "kube-controller-manager"}

_Sent = tuple[str, Record, Record | None, bool]  # a Change, or a listed object in the same form


class Link:
    def __init__(self, name: str, server: ApiServer, links: Collection["Link"], texts: dict[Record, bytes]) -> None:
        """`links` includes this one. `texts` holds what one of them has encoded and another has yet to send."""
        self.name = name
        self.stirred = asyncio.Event()
        self.closed = False
        self.synced = False
        self.answers: dict[int, asyncio.Future[Object]] = {}
        self._server = server
        self._links, self._texts = links, texts
        self._manager = MANAGERS.get(name, name)
        self._watched: dict[str, tuple[bytes, bytes]] = {}  # how the text of a change starts, and of a deletion
        self._changes: deque[_Sent] = deque()
        self._results: list[Object | None] = []
        self._questions: list[tuple[int, str, Object]] = []
        self._listed = 0
        self._sent = 0
        self._seen = -1
        self._busy: str | None = "starting"

    @property
    def activity(self) -> str | None:
        """None once the component has seen everything and has nothing left to do."""
        return self._busy or ("catching up" if self._has_news() or self._seen < self._sent else None)

    @property
    def backlog(self) -> int:
        return len(self._changes)

    def close(self) -> None:
        self.closed = True
        self.stirred.set()

    def offer(self, changes: Iterable[Change]) -> None:
        watched = self._watched
        if wanted := [change for change in changes if change.storage in watched]:
            self._changes += wanted
            self.stirred.set()

    def ask(self, number: int, question: str, arguments: Object) -> asyncio.Future[Object]:
        self._questions.append((number, question, arguments))
        self.stirred.set()
        return self.answers.setdefault(number, asyncio.get_running_loop().create_future())

    def _has_news(self) -> bool:
        return bool(self._changes or self._results or self._questions or self._listed < len(self._watched))

    def next_frame(self) -> bytes | None:
        if not self._has_news():
            return None
        taken = [self._changes.popleft() for _ in range(min(len(self._changes), CHANGES_PER_FRAME))]
        # While more is to come the component counts as not synced, so it never acts on part of a commit.
        rest: Object = {"listed": 0, "results": [], "questions": []}
        if not self._changes:
            self._listed = len(self._watched)
            rest = {"listed": self._listed, "results": self._results, "questions": self._questions}
            self._results, self._questions = [], []
        self._sent += 1
        return b"".join([*self._encoded(taken), orjson.dumps(rest)])

    def _encoded(self, changes: list[_Sent]) -> list[bytes]:
        texts, parts = self._texts, list[bytes]()
        others_follow = any(link.backlog for link in self._links if link is not self)
        for storage, record, _, deleted in changes:
            if (text := texts.pop(record, None)) is None:
                text = record.json_for_components()
                if others_follow:
                    texts[record] = text
            parts += (self._watched[storage][deleted], text, b"]\n")
        if not others_follow or len(texts) > MAX_SHARED_TEXTS:
            texts.clear()
        return parts

    def receive(self, frame: Object) -> None:
        """Raises Held, having done nothing."""
        if "writes" in frame:
            self._results += self._perform_all(frame["writes"])
            self.stirred.set()
        for resource in frame.get("watch", ()):
            self._list(Resource(*resource).name)
        for number, answer, failure in frame.get("answers", ()):
            if (future := self.answers.pop(number, None)) and not future.done():
                future.set_exception(ApiError.from_status(failure)) if failure else future.set_result(answer)
        if "seen" in frame:
            self._seen, self._busy, self.synced = frame["seen"], frame["busy"], True

    def _list(self, storage: str) -> None:
        name, records = orjson.dumps(storage), self._server.store.records(storage)
        self._watched[storage] = b"[%b,false," % name, b"[%b,true," % name
        self._changes += zip(repeat(storage), records, repeat(None), repeat(False))
        self.stirred.set()

    def _perform_all(self, writes: Sequence[list[Any]]) -> list[Object | None]:
        try:
            with self._server.store.transaction():
                return [self._perform(write) for write in writes]
        except ApiError as error:  # The commit itself failed.
            return [error.status()] * len(writes)

    def _perform(self, write: list[Any]) -> Object | None:
        verb, version, plural, namespace, name, body, subresource, patch_type, finished = write
        registry = self._server.registry
        try:
            strategy = registry.catalog.serving(version, plural)
            request = Request(verb, strategy, namespace, name, body, subresource, patch_type, self._manager)
            request.finished = finished
            registry.handle(request)
        except ApiError as error:
            return error.status()
        except Exception as error:  # One write's fault must not undo the rest of its batch.
            log.exception("%s %s %s/%s failed", verb, plural, namespace, name)
            return ApiError(500, "InternalError", f"Internal error occurred: {error!r}").status()
        return None


class Hub:
    def __init__(self, server: ApiServer, expected: Iterable[str]) -> None:
        self._server = server
        self.expected = list(expected)  # the components that must be present for the cluster to be ready
        self.loading = False  # whether the objects asked for at start are still being created
        self._drafts = Drafts(server)
        self._links: dict[str, Link] = {}
        self._texts: dict[Record, bytes] = {}
        self._returning: set[str] = set()  # disconnected by a new epoch, and about to dial again
        self._progress = asyncio.Event()
        self._question_numbers = count()
        server.store.listeners.append(self._publish)
        server.on_new_epoch.append(self.disconnect_all)

    def close(self) -> None:
        self._server.store.listeners.remove(self._publish)
        self._server.on_new_epoch.remove(self.disconnect_all)

    @contextmanager
    def connected(self, name: str) -> Iterator[Link]:
        if name in self._links:
            raise ApiError(409, "Conflict", f"the {name} is already connected")
        link = self._links[name] = Link(name, self._server, self._links.values(), self._texts)
        self._returning.discard(name)
        try:
            yield link
        finally:
            if self._links.get(name) is link:
                del self._links[name]
            for future in link.answers.values():
                if not future.done():
                    future.set_exception(ApiError.unavailable(f"the {name} restarted before it answered; ask again"))
            self._progress.set()

    def receive(self, link: Link, frame: Object) -> None:
        if not link.closed:
            link.receive(frame)
            self._progress.set()

    async def write_in_bulk(self, bulk: Bulk) -> None:
        """Returns once it is committed, and the components have read the new state."""
        await self._drafts.write(bulk)
        await self.synced()

    def disconnect_all(self) -> None:
        for name, link in self._links.items():
            link.close()
            self._returning.add(name)
            asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._stop_expecting, name)
        self._links.clear()

    def _stop_expecting(self, name: str) -> None:
        self._returning.discard(name)
        self._progress.set()

    def has(self, name: str) -> bool:
        return name in self._names()

    def _names(self) -> list[str]:
        return sorted({*self.expected, *self._returning, *self._links})

    def not_ready(self) -> list[str]:
        waiting = [name for name in self._names() if not ((link := self._links.get(name)) and link.synced)]
        return [*waiting, "the initial objects"] if self.loading else waiting

    def _busy(self) -> list[str]:
        states = (
            (name, link.activity if (link := self._links.get(name)) else "not connected") for name in self._names()
        )
        return [f"{name}: {state}" for name, state in states if state]

    async def synced(self, seconds: float = 600) -> None:
        await self._until(lambda: [name for name in self.not_ready() if self.has(name)], seconds, "synced")

    async def settled(self, seconds: float) -> None:
        await self._until(self._busy, seconds, "settled")

    async def ask(self, name: str, question: str, arguments: Object | None = None) -> Object:
        """The answer reflects every write that was committed before this call."""
        await self._until(lambda: [name] if name in self.not_ready() else [], ANSWER_SECONDS, "synced")
        if name not in self._links:
            raise ApiError.unavailable(f"this needs kubesim's own {name}, and none is connected (--no-{name})")
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await self._links[name].ask(next(self._question_numbers), question, arguments or {})
        except TimeoutError:
            raise ApiError(504, "Timeout", f"the {name} did not answer within {ANSWER_SECONDS} s") from None

    async def _until(self, obstacles: Callable[[], list[str]], seconds: float, goal: str) -> None:
        try:
            async with asyncio.timeout(seconds):
                while obstacles():
                    self._progress.clear()
                    await self._progress.wait()
        except TimeoutError:
            raise ApiError(504, "Timeout", f"not {goal} after {seconds:g} s; {'; '.join(obstacles())}") from None

    def _publish(self, changes: Sequence[Change]) -> None:
        for link in self._links.values():
            link.offer(changes)
