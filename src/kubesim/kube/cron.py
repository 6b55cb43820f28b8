"""CronJob schedules, as Kubernetes reads them.

Python's cron libraries accept more (`L`, `#`, 7 for Sunday), lack `@every`, and join the two day fields by other rules.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from kubesim.kube.durations import parse_duration

HORIZON_YEARS = 5

_DESCRIPTORS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class _Column(NamedTuple):
    first: int
    last: int
    names: tuple[str, ...] = ()


_COLUMNS = (
    _Column(0, 59),
    _Column(0, 23),
    _Column(1, 31),
    _Column(1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Column(0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


class Schedule(Protocol):
    def next_after(self, moment: float) -> float | None:
        """The first run later than `moment`, in seconds since the epoch. None if five years hold none."""


@dataclass(frozen=True)
class _Interval:
    seconds: int

    def next_after(self, moment: float) -> float:
        return moment // 1 + self.seconds


@dataclass(frozen=True)
class _Calendar:
    zone: tzinfo
    either_day: bool  # when both day fields are restricted, one match is enough
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]

    def next_after(self, moment: float) -> float | None:
        # Steps in absolute time: a local time that is skipped never runs, and one that is repeated runs twice.
        candidate = (moment // 60 + 1) * 60
        try:
            last_year = datetime.fromtimestamp(candidate, self.zone).year + HORIZON_YEARS
            while (local := datetime.fromtimestamp(candidate, self.zone)).year <= last_year:
                if not self._runs_on(local):
                    midnight = (local + timedelta(days=1)).replace(hour=0, minute=0, fold=0)
                    candidate = max(midnight.timestamp(), candidate + 60)
                elif local.hour not in self.hours:
                    candidate += 60 * (30 - local.minute % 30)  # Some zones shift by half an hour.
                elif local.minute not in self.minutes:
                    candidate += 60
                else:
                    return candidate
        except (OverflowError, ValueError):  # Past the year 9999.
            pass
        return None

    def _runs_on(self, day: datetime) -> bool:
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        return day.month in self.months and (any(matches) if self.either_day else all(matches))


def load_zone(name: str) -> tzinfo:
    """Raises ValueError."""
    try:
        return UTC if name in ("", "UTC", "Local") else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"unknown time zone {name}") from None


@lru_cache(maxsize=1024)
def parse_schedule(text: str, time_zone: str | None = None) -> Schedule:
    """Times are UTC unless a `TZ=` prefix, or else `time_zone`, names a zone. Raises ValueError."""
    if not text:
        raise ValueError("empty spec string")
    if text.startswith(("TZ=", "CRON_TZ=")):
        prefix, _, text = text.partition(" ")
        time_zone, text = prefix.partition("=")[2], text.strip()
    try:
        zone = load_zone(time_zone or "")
    except ValueError as error:
        raise ValueError(f"provided bad location {time_zone}: {error}") from None
    if text.startswith("@every "):
        return _Interval(max(int(_duration(text)), 1))
    if text.startswith("@") and text not in _DESCRIPTORS:
        raise ValueError(f"unrecognized descriptor: {text}")
    fields = _DESCRIPTORS.get(text, text).split()
    if len(fields) != len(_COLUMNS):
        raise ValueError(f"expected exactly 5 fields, found {len(fields)}: [{' '.join(fields)}]")
    columns = [
        [_range(part, column) for part in field.split(",") if part]
        for field, column in zip(fields, _COLUMNS, strict=True)
    ]
    either_day = not any(is_star for _, is_star in (*columns[2], *columns[4]))
    return _Calendar(zone, either_day, *(frozenset(n for values, _ in ranges for n in values) for ranges in columns))


def _duration(descriptor: str) -> float:
    try:
        return parse_duration(descriptor.removeprefix("@every "))
    except ValueError as error:
        raise ValueError(f"failed to parse duration {descriptor}: {error}") from None


def _number(text: str, column: _Column | None = None) -> int:
    if column and text.lower() in column.names:
        return column.first + column.names.index(text.lower())
    if not re.fullmatch("[+-]?[0-9]{1,18}", text):
        raise ValueError(f'failed to parse int from {text}: strconv.Atoi: parsing "{text}": invalid syntax')
    if (number := int(text)) < 0:
        raise ValueError(f"negative number ({number}) not allowed: {text}")
    return number


def _range(text: str, column: _Column) -> tuple[range, bool]:
    """The values, and whether they were written as "any"."""
    span, *steps = text.split("/")
    ends = span.split("-")
    if is_star := ends[0] in ("*", "?"):
        first, last = column.first, column.last
    else:
        first = _number(ends[0], column)
        if len(ends) > 2:
            raise ValueError(f"too many hyphens: {text}")
        last = _number(ends[1], column) if len(ends) == 2 else column.last if steps else first
    if len(steps) > 1:
        raise ValueError(f"too many slashes: {text}")
    step = _number(steps[0]) if steps else 1
    if first < column.first:
        raise ValueError(f"beginning of range ({first}) below minimum ({column.first}): {text}")
    if last > column.last:
        raise ValueError(f"end of range ({last}) above maximum ({column.last}): {text}")
    if first > last:
        raise ValueError(f"beginning of range ({first}) beyond end of range ({last}): {text}")
    if step == 0:
        raise ValueError(f"step of range should be a positive number: {text}")
    return range(first, last + 1, step), is_star and step == 1
