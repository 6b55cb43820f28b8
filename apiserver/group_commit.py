"""Lets concurrent requests share one commit, since each commit to disk waits for the disk."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from kubesim.apiserver.store import Store

T = TypeVar("T")


class GroupCommit:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []

    async def run(self, write: Callable[[], T]) -> T:
        """Returns once it is committed. `write` must undo its own changes if it raises."""
        if self._store.journal is None:
            return write()
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._commit)
        future: asyncio.Future[T] = loop.create_future()
        self._waiting.append((write, future))
        return await future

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
