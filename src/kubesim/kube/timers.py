"""Timers as data, so that a virtual clock can jump to the next one."""

import heapq
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)


class Timers(Generic[K]):
    """At most one timer a key. Equal times fire in the order they were set.

    Settling waits for *finishing* timers (a backoff, a termination) but not for background ones (a CronJob, a TTL).
    """

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, K]] = []
        self._live: dict[K, int] = {}  # Heap entries with any other serial number are stale.
        self._serial = 0
        self.finishing: dict[K, None] = {}

    def __contains__(self, key: K) -> bool:
        return key in self._live

    def set(self, key: K, at: float, *, finishing: bool) -> None:
        self.cancel(key)
        self._serial += 1
        self._live[key] = self._serial
        if finishing:
            self.finishing[key] = None
        heapq.heappush(self._heap, (at, self._serial, key))
        if len(self._heap) > 2 * len(self._live) + 1000:
            self._heap = sorted(entry for entry in self._heap if self._live.get(entry[2]) == entry[1])

    def cancel(self, key: K) -> None:
        if self._live.pop(key, None):
            self.finishing.pop(key, None)

    def next_at(self) -> float | None:
        while self._heap:
            at, serial, key = self._heap[0]
            if self._live.get(key) == serial:
                return at
            heapq.heappop(self._heap)
        return None

    def pop_due(self, now: float) -> list[K]:
        due = []
        while self._heap and self._heap[0][0] <= now and (at := self.next_at()) is not None and at <= now:
            due.append(key := heapq.heappop(self._heap)[2])
            self.cancel(key)
        return due
