"""Time, in seconds since 1970. Only WallClock reads the machine's."""

import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import Protocol

VIRTUAL_START = datetime(2025, 1, 1, tzinfo=UTC).timestamp()


class Clock(Protocol):
    def now(self) -> float: ...


class WallClock:
    def now(self) -> float:
        return time.time()


class VirtualClock:
    def __init__(self, start: float = VIRTUAL_START) -> None:
        self._now = start

    def now(self) -> float:
        return self._now

    def jump_to(self, moment: float) -> None:
        self._now = max(self._now, moment)


@lru_cache(maxsize=64)
def _whole_second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).replace(tzinfo=None).isoformat() + "Z"


def timestamp(moment: float) -> str:
    return _whole_second(int(moment))


def micro_timestamp(moment: float) -> str:
    second, micros = divmod(round(moment * 1e6), 10**6)
    return f"{_whole_second(second)[:-1]}.{micros:06}Z"


@lru_cache(maxsize=1024)
def parse_timestamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
