"""A CRD's printer columns, and the JSONPath that they are written in."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import orjson

from kubesim.apiserver.tables.columns import NAME, Column, Columns, age
from kubesim.kube.objects import Object

_AGE = {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}
_STEP = re.compile(
    r"""(?P<descend>\.(?=\.))
    | \.(?P<field>(?:\\.|[^.\[\\\s])*)
    | \[(?P<quote>['"])(?P<key>.*?)(?P=quote)\]
    | \[(?P<range>\*|-?\d{1,9}|(?:-?\d{1,9})?:(?:-?\d{1,9})?)\]
    | \[\?\(\s*@(?P<subject>[^!<>=)]*)(?:(?P<test>[=!<>]=|[<>])(?P<operand>"[^"]*"|'[^']*'|[^)]*))?\s*\)\]""",
    re.VERBOSE,
)
_TESTS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def find(path: str, value: Any) -> list[Any]:
    """The values that a path leads to; none if it cannot be read."""
    found, at, path = [value], 0, path.strip()
    while at < len(path):
        if not (step := _STEP.match(path, at)):
            return []
        # A value is followed once, however many ways lead to it.
        distinct = {id(each): each for each in found}.values()
        found, at = [result for each in distinct for result in _follow(step, each)], step.end()
    return found


def _children(value: Any) -> list[Any]:
    return list(value.values()) if type(value) is dict else value if type(value) is list else []


def _follow(step: re.Match[str], value: Any) -> Iterator[Any]:
    if step["descend"]:
        yield value
        yield from (each for child in _children(value) for each in _follow(step, child))
    elif "*" in (step["field"], step["range"]):
        yield from _children(value)
    elif step["field"] == "":
        yield value
    elif name := step["field"] or step["key"]:
        if type(value) is dict and (name := name.replace("\\", "")) in value:
            yield value[name]
    elif type(value) is list and step["range"]:
        start, colon, end = step["range"].partition(":")
        yield from value[int(start or 0) : int(end) if end else None] if colon else value[int(start) :][:1]
    elif type(value) is list and step["subject"] is not None:
        yield from (item for item in value if _passes(step, item))


def _passes(step: re.Match[str], item: Any) -> bool:
    found = find(step["subject"], item)
    if not found or not step["test"]:
        return bool(found)
    text = step["operand"].strip()
    try:
        return bool(_TESTS[step["test"]](found[0], text[1:-1] if text[:1] in "'\"" else orjson.loads(text)))
    except (TypeError, ValueError):
        return False


def _cell(column: Object, obj: Object, now: float) -> Any:
    value, kind = next(iter(find(column["jsonPath"], obj)), None), column["type"]
    if value is None:
        return None
    if kind == "string":
        return value if type(value) is str else orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
    if kind in ("integer", "number") and type(value) in (int, float):
        return int(value) if kind == "integer" and abs(value) < 2**63 else value
    if kind == "date" and type(value) is str:
        try:
            return age(value, now)
        except ValueError:
            return "<invalid>"
    return value if kind == "boolean" and type(value) is bool else None


def columns_of_version(version: Object) -> Columns:
    def column(given: Object) -> Column:
        description = (
            given.get("description") or f"Custom resource definition column (in JSONPath format): {given['jsonPath']}"
        )
        return Column(
            given["name"],
            partial(_cell, given),
            given["type"],
            given.get("format", ""),
            given.get("priority", 0),
            description,
        )

    return Columns([NAME, *map(column, version.get("additionalPrinterColumns") or [_AGE])])
