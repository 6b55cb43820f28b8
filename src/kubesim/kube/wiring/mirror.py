"""Follows one resource by list and watch, and knows how far it has got."""

import asyncio
import heapq
import itertools
import logging
from collections.abc import Callable
from contextlib import suppress

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Key, Object, key_of
from kubesim.kube.resources import SCHEDULER_CONFIGURATIONS, Resource
from kubesim.kube.wiring.plain_api import PlainApi

log = logging.getLogger(__name__)

RETRY_SECONDS = 1
UNSERVED_SECONDS = 10  # between looks for a resource that is not served


class LostTrack(Exception):
    """The watch cannot be resumed, so everything must be listed again."""


class Mirror:
    def __init__(
        self, api: PlainApi, resource: Resource, observe: Callable[[Object, bool], None], listed: Callable[[], None]
    ) -> None:
        self._api, self._resource, self._observe, self._listed = api, resource, observe, listed
        self.uids: dict[Key, str] = {}
        self._version = 0
        self._served = asyncio.Event()
        self._tickets = itertools.count()
        self._by_version: list[tuple[int, int, asyncio.Event]] = []
        self._by_uid: dict[str, asyncio.Event] = {}

    async def reach(self, version: str) -> None:
        """Returns once every change up to this version has been observed."""
        self._served.set()
        if int(version) > self._version:
            reached = asyncio.Event()
            heapq.heappush(self._by_version, (int(version), next(self._tickets), reached))
            await reached.wait()

    async def see_off(self, key: Key, uid: str | None) -> None:
        """Returns once this object's deletion has been observed."""
        if uid and self.uids.get(key) == uid:
            await self._by_uid.setdefault(uid, asyncio.Event()).wait()

    async def run(self) -> None:
        """Runs until cancelled, or raises LostTrack."""
        if self._resource == SCHEDULER_CONFIGURATIONS:  # No server serves it, and a guarded one would answer 403.
            return self._listed()
        found = await self._list()
        if found:
            self._take(*found)
        self._listed()
        while not found:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._served.wait(), UNSERVED_SECONDS)
            self._served.clear()
            if found := await self._list():
                self._take(*found)
        while True:
            await self._watch()

    async def _list(self) -> tuple[list[Object], str] | None:
        while True:
            try:
                return await self._api.list(self._resource)
            except ApiError as error:
                if error.code == 404:
                    return None
                if error.code in (401, 403):
                    raise UserError(f"cannot list {self._resource.name}: {error}") from None
                log.warning("listing %s failed: %s", self._resource.name, error)
            await asyncio.sleep(RETRY_SECONDS)

    def _take(self, objects: list[Object], version: str) -> None:
        for obj in objects:
            self._note(obj, False)
        self._advance(version)

    async def _watch(self) -> None:
        began = self._version
        try:
            async for kind, obj in self._api.watch(self._resource, str(self._version)):
                if kind != "BOOKMARK":
                    self._note(obj, kind == "DELETED")
                self._advance(obj["metadata"]["resourceVersion"])
        except ApiError as error:
            # 504 is how a server says that it has gone back in time.
            if error.code in (404, 410, 504):
                raise LostTrack(f"{self._resource.name}: {error}") from None
            log.warning("watching %s failed: %s", self._resource.name, error)
        if self._version == began:
            await asyncio.sleep(RETRY_SECONDS)

    def _note(self, obj: Object, deleted: bool) -> None:
        key, uid = key_of(obj), obj["metadata"]["uid"]
        self._observe(obj, deleted)
        if not deleted:
            self.uids[key] = uid
            return
        self.uids.pop(key, None)
        if gone := self._by_uid.pop(uid, None):
            gone.set()

    def _advance(self, version: str) -> None:
        self._version = max(self._version, int(version))
        while self._by_version and self._by_version[0][0] <= self._version:
            heapq.heappop(self._by_version)[2].set()
