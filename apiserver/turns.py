"""Long work as a generator that yields wherever it may pause, so that the event loop can serve others meanwhile."""

import asyncio
import heapq
from collections.abc import Callable, Generator, Sequence
from itertools import islice
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")
Steps = Generator[None, None, T]

TURN_SECONDS = 0.005  # A request takes several turns of the loop, and waits this long at each.
SORTED_PER_STEP = 4000
RELEASED_PER_STEP = 200


def at_once(steps: Steps[T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: T = end.value
        return result


async def in_turns(steps: Steps[T]) -> T:
    """The first turn starts at once, and short work never pauses."""
    try:
        while True:
            pause_at = perf_counter() + TURN_SECONDS
            next(steps)
            while perf_counter() < pause_at:
                next(steps)
            await asyncio.sleep(0)
    except StopIteration as end:
        result: T = end.value
        return result


def sorting(items: Sequence[T], key: Callable[[T], str]) -> Steps[list[T]]:
    """As `sorted`."""
    if len(items) <= SORTED_PER_STEP:
        return sorted(items, key=key)
    runs, result = [], list[T]()
    for start in range(0, len(items), SORTED_PER_STEP):
        runs.append(sorted(items[start : start + SORTED_PER_STEP], key=key))
        yield
    merged = heapq.merge(*runs, key=key)
    while len(result) < len(items):
        result += islice(merged, SORTED_PER_STEP)
        yield
    return result


def releasing(items: list[T]) -> Steps[None]:
    """Empties the list. To free a whole cluster's objects in one step would take a second."""
    while items:
        del items[-RELEASED_PER_STEP:]
        yield
