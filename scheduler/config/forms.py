"""Strict decoding: every field must be known and of its type. A null counts as absent, as in Go."""

import base64
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from kubesim.kube.durations import parse_duration
from kubesim.kube.errors import FieldError
from kubesim.scheduler.config.problems import (
    MAX_NAME_LENGTH,
    MAX_PROBLEMS_SHOWN,
    ConfigurationError,
    refuse,
    suggestion,
)

MAX_ITEMS = 256

# An object's fields, a list of the one form inside, or a function that returns a leaf or raises ValueError.
Form: TypeAlias = Mapping[str, "Form"] | list["Form"] | Callable[[Any], Any]


def _leaf(description: str, *types: type) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if type(value) not in types:
            raise ValueError(f"must be {description}")
        return value

    return read


def _integer(bits: int) -> Callable[[Any], Any]:
    whole = _leaf("a whole number", int)

    def read(value: Any) -> Any:
        if not -(2 ** (bits - 1)) <= whole(value) < 2 ** (bits - 1):
            raise ValueError(f"must fit in {bits} bits")
        return value

    return read


TEXT = _leaf("a string", str)
FLAG = _leaf("true or false", bool)
NUMBER = _leaf("a number", int, float)
OBJECT = _leaf("an object", dict)
LIST = _leaf("a list", list)
INT32, INT64 = _integer(32), _integer(64)


def duration(value: Any) -> Any:
    try:
        parse_duration(TEXT(value))
    except ValueError:
        raise ValueError('must be a duration such as "500ms" or "1m30s"') from None
    return value


def base64_text(value: Any) -> Any:
    try:
        base64.b64decode("".join(TEXT(value).split()), validate=True)
    except ValueError:
        raise ValueError("must be base64") from None
    return value


def form_like(example: Any) -> Form:
    """Accepts values of the example's type, or of any type if it is None."""
    forms = {str: TEXT, bool: FLAG, int: INT64, float: NUMBER, dict: OBJECT, list: LIST}
    return forms.get(type(example), lambda value: value)


def decode(value: Any, form: Form, path: str = "") -> Any:
    """A copy without its nulls. Raises ConfigurationError."""
    problems: list[FieldError] = []
    decoded = _decode(value, form, path, problems)
    refuse(problems)
    return decoded


def _decode(value: Any, form: Form, path: str, problems: list[FieldError]) -> Any:
    if len(problems) >= MAX_PROBLEMS_SHOWN:
        raise ConfigurationError(problems)
    try:
        if callable(form):
            return form(value)
        (LIST if isinstance(form, list) else OBJECT)(value)
    except ValueError as error:
        problems.append(FieldError.invalid(path, _brief(value), str(error)))
        return None
    if len(value) > MAX_ITEMS:
        problems.append(FieldError.too_many(path or "the configuration", len(value), MAX_ITEMS))
        return None
    if isinstance(form, list):
        absent: Any = {} if isinstance(form[0], Mapping) else None
        items = (absent if item is None else item for item in value)
        return [_decode(item, form[0], f"{path}[{index}]", problems) for index, item in enumerate(items)]
    decoded = {}
    for name, item in value.items():
        field = f"{path}.{name[:MAX_NAME_LENGTH]}".removeprefix(".")
        if name not in form:
            hint = suggestion(name, form) or f"; the fields here are {', '.join(sorted(form))}"
            problems.append(FieldError.forbidden(field, f"unknown field{hint}"))
        elif item is not None:
            decoded[name] = _decode(item, form[name], field, problems)
    return decoded


def _brief(value: Any) -> Any:
    if isinstance(value, dict | list):
        return "object" if isinstance(value, dict) else "list"
    return value[:MAX_NAME_LENGTH] if isinstance(value, str) else value
