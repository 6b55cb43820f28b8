"""What a Table's columns are made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import selector_from, selector_from_labels

NONE, UNKNOWN, UNSET = "<none>", "<unknown>", "<unset>"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
# Below each limit, a duration is written in this unit, and what is left in the next one.
_SCALES = [
    (2 * _SECONDS["m"], "s", ""),
    (10 * _SECONDS["m"], "m", "s"),
    (3 * _SECONDS["h"], "m", ""),
    (8 * _SECONDS["h"], "h", "m"),
    (2 * _SECONDS["d"], "h", ""),
    (8 * _SECONDS["d"], "d", "h"),
    (2 * _SECONDS["y"], "d", ""),
    (8 * _SECONDS["y"], "y", "d"),
]

Cell = Callable[[Object, float], Any]  # of an object, at a moment


class Column(NamedTuple):
    name: str
    cell: Cell
    type: str = "string"
    format: str = ""
    priority: int = 0  # 1 is shown only with `-o wide`
    description: str = ""


class Columns:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._cells = [column.cell for column in columns]
        self.definitions = [{key: value for key, value in each._asdict().items() if key != "cell"} for each in columns]

    def row(self, obj: Object, now: float) -> Object:
        return {"cells": [cell(obj, now) for cell in self._cells]}


NAME = Column("Name", lambda obj, _: obj["metadata"]["name"], format="name")


def column(name: str, cell: Callable[[Object], Any], type: str = "string", *, wide: bool = False) -> Column:
    """One that does not depend on the time."""
    return Column(name, lambda obj, _: cell(obj), type, priority=int(wide))


def field(name: str, path: str, absent: Any = "", type: str = "string", *, wide: bool = False) -> Column:
    keys = path.split(".")
    return column(name, lambda obj: absent if (value := dig(obj, *keys)) in (None, "") else value, type, wide=wide)


def count(name: str, path: str, type: str = "string") -> Column:
    keys = path.split(".")
    return column(name, lambda obj: len(dig(obj, *keys) or ()), type)


def duration(elapsed: float) -> str:
    """Two or three significant figures: 119s, 2m5s, 10m, 3h20m, 2d4h."""
    seconds = int(elapsed)
    if seconds < -1:
        return "<invalid>"
    for limit, unit, rest in _SCALES:
        if seconds < limit:
            whole, left = divmod(max(seconds, 0), _SECONDS[unit])
            return f"{whole}{unit}" + (f"{left // _SECONDS[rest]}{rest}" if rest and left >= _SECONDS[rest] else "")
    return f"{seconds // _SECONDS['y']}y"


def age(timestamp: str | None, now: float) -> str:
    return duration(now - parse_timestamp(timestamp)) if timestamp else UNKNOWN


def listed(items: Iterable[str] | None, absent: str = NONE) -> str:
    return ",".join(items or ()) or absent


def abridged(items: Sequence[str], absent: str) -> str:
    return listed(items[:3], absent) + (f" + {len(items) - 3} more..." if len(items) > 3 else "")


def labels_text(labels: Object | None) -> str:
    return str(selector_from_labels(labels)) or NONE


def selector_text(selector: Object | None) -> str:
    return str(selector_from(selector or {})) or NONE


AGE = Column("Age", lambda obj, now: age(obj["metadata"].get("creationTimestamp"), now))
