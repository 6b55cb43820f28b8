"""Reads the fields of a Scenario, and says where one is wrong."""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.kube.selectors import parse_selector
from kubesim.simulation.spellings import DAY, parse_days

T = TypeVar("T")

MAX_DAYS = 366
MAX_OBJECTS = 1_000_000


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def seconds_in(value: Any) -> float:
    """A number of seconds, or a duration as Go spells it, with `d` for days."""
    seconds = math.nan
    with suppress(ValueError, OverflowError):
        if type(value) in (int, float):
            seconds = float(value)
        elif isinstance(value, str):
            seconds = parse_days(value)
    if not 0 <= seconds <= MAX_DAYS * DAY:
        raise ValueError(f"{shown(value)} is not a duration of up to {MAX_DAYS} days, such as 90s, 1h30m or 2d")
    return seconds


def count_in(value: Any) -> int:
    if type(value) not in (int, float) or not 0 <= value <= MAX_OBJECTS or value != int(value):
        raise ValueError(f"{shown(value)} is not a whole number from 0 to {MAX_OBJECTS:,}")
    return int(value)


def text_in(value: Any) -> str:
    if not (isinstance(value, str) and value):
        raise ValueError(f"expected text, found {shown(value)}")
    return value


def mapping_in(value: Any) -> Object:
    if not isinstance(value, dict):
        raise ValueError(f"expected a mapping, found {shown(value)}")
    return value


def list_in(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"expected a list, found {shown(value)}")
    return value


def selector_in(value: Any) -> str:
    """As `kubectl -l` takes it, or a mapping of labels."""
    if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
        value = ",".join(f"{key}={each}" for key, each in value.items())
    parse_selector(text := text_in(value))
    return text


def one_of(*choices: str) -> Callable[[Any], str]:
    def choose(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"{shown(value)} is not one of {', '.join(choices)}")
        return str(value)

    return choose


class Fields:
    """A mapping that may hold only the `known` keys. A null counts as absent."""

    def __init__(self, value: Any, where: str, folder: Path, known: Collection[str]) -> None:
        self.where, self.folder = where, folder
        try:
            self.given = {key: each for key, each in mapping_in(value).items() if each is not None}
        except ValueError as error:
            raise self.mistake(str(error)) from None
        for key in value:
            if key not in known:
                nearest = get_close_matches(key, known, 1)
                hint = f"did you mean {nearest[0]!r}?" if nearest else f"the fields are {', '.join(known)}"
                raise self.mistake(f"unknown field {shown(key)}; {hint}")

    def mistake(self, problem: str) -> UserError:
        return UserError(f"{self.where}: {problem}")

    def need(self, key: str, read: Callable[[Any], T]) -> T:
        if key not in self.given:
            raise self.mistake(f"{key} is required")
        try:
            return read(self.given[key])
        except (ValueError, UserError) as error:
            raise self.mistake(f"{key}: {error}") from None

    def get(self, key: str, read: Callable[[Any], T], default: T) -> T:
        return self.need(key, read) if key in self.given else default

    def inner(self, key: str, known: Collection[str]) -> "Fields":
        return Fields(self.need(key, mapping_in), f"{self.where}: {key}", self.folder, known)

    def choice(self, *keys: str, required: bool = True) -> str:
        """The one of these that is given."""
        present = [key for key in keys if key in self.given]
        if len(present) > 1:
            raise self.mistake(f"give only one of {' and '.join(present)}")
        if required and not present:
            raise self.mistake(f"give one of {', '.join(keys)}")
        return present[0] if present else ""

    def path(self, value: Any) -> Path:
        return (self.folder / text_in(value)).absolute()
