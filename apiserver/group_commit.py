"""Lets concurrent requests share one commit, since each commit to disk waits for the disk, and wait for a draft."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from kubesim.apiserver.store import Store

T = TypeVar("T")


class Held(Exception):
    """The write would clash with a draft, and has been undone."""

    def __init__(self, until: asyncio.Event) -> None:
        self.until = until


async def when_free(write: Callable[[], T]) -> T:
    """Every write to a live server's store goes through this, or through `GroupCommit`. It may be called again."""
    while True:
        try:
            return write()
        except Held as held:
            await held.until.wait()


class GroupCommit:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []

    async def run(self, write: Callable[[], T]) -> T:
        """Returns once it is committed. `write` must undo its own changes if it raises."""
        try:
            return write() if self._store.journal is None else await self._in_group(write)
        except Held:  # perhaps only for another write of its group
            return await when_free(write)

    def _in_group(self, write: Callable[[], T]) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._commit)
        future: asyncio.Future[T] = loop.create_future()
        self._waiting.append((write, future))
        return future

    def _commit(self) -> None:
        group, self._waiting = self._waiting, []
        outcomes: list[tuple[Any, Exception | None]] = []
        try:
            with self._store.transaction():
                for write, _ in group:
                    try:
                        outcomes.append((write(), None))
                    except Exception as error:
                        outcomes.append((None, error))
        except Exception as error:  # Even a refusal may have rested on a write that is now undone.
            outcomes = [(None, error)] * len(group)
        for (_, future), (result, failure) in zip(group, outcomes, strict=True):
            if not future.cancelled():
                future.set_exception(failure) if failure else future.set_result(result)
