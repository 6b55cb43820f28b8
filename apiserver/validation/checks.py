"""The small checks that all rules are made of. Most take an object, its path, and the name of a field in it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from kubesim.apiserver.metadata import spelling_errors
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object
from kubesim.kube.quantity import parse_quantity
from kubesim.kube.syntax import Rule, dns_subdomain

Errors = Iterator[FieldError]
Check = Callable[[Any, str], Iterable[FieldError]]  # of a value and its path

required = FieldError.required
invalid = FieldError.invalid
forbidden = FieldError.forbidden
unsupported = FieldError.unsupported
duplicate = FieldError.duplicate

INT32_MAX = 2**31 - 1
NOT_NEGATIVE = "must be greater than or equal to 0"
PROTOCOLS = ("SCTP", "TCP", "UDP")


def _nothing(*_: Object) -> Iterable[FieldError]:
    return ()


class Rules(NamedTuple):
    """A kind's validation."""

    content: Callable[[Object], Iterable[FieldError]] = _nothing  # of a new object, and of an updated one
    change: Callable[[Object, Object], Iterable[FieldError]] = _nothing  # of the new and the old
    status: Callable[[Object, Object], Iterable[FieldError]] = _nothing  # of the new and the old
    creation: Callable[[Object], Iterable[FieldError]] = _nothing  # of a new object only


def at(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def entries(owner: Object, path: str, name: str) -> list[tuple[Any, str]]:
    """A list's items, each with its path."""
    items = owner.get(name)
    return [(item, f"{at(path, name)}[{index}]") for index, item in enumerate(items)] if items else []


def each(owner: Object, path: str, name: str, check: Check) -> Errors:
    for item, place in entries(owner, path, name):
        yield from check(item, place)


def within(owner: Object, path: str, name: str, check: Check) -> Iterable[FieldError]:
    """Checks a field if it is there."""
    return () if owner.get(name) is None else check(owner[name], at(path, name))


def present(owner: Object, path: str, *names: str, detail: str = "") -> list[FieldError]:
    return [required(at(path, name), detail) for name in names if not owner.get(name)]


def absent(owner: Object, path: str, *names: str, detail: str) -> list[FieldError]:
    return [forbidden(at(path, name), detail) for name in names if owner.get(name) is not None]


def spelt(owner: Object, path: str, name: str, rule: Rule) -> list[FieldError]:
    """Checks a text if it is there."""
    text = owner.get(name)
    return [] if text is None or not rule(text) else spelling_errors(at(path, name), text, rule)


def named(owner: Object, path: str, name: str, rule: Rule, detail: str = "") -> list[FieldError]:
    """Checks a text that must be there."""
    return spelt(owner, path, name, rule) if owner.get(name) else [required(at(path, name), detail)]


def each_spelt(owner: Object, path: str, name: str, rule: Rule) -> Errors:
    for text, place in entries(owner, path, name):
        yield from spelling_errors(place, text, rule)


def one_of(owner: Object, path: str, name: str, choices: Collection[str]) -> list[FieldError]:
    """Checks a choice if it is there."""
    value = owner.get(name)
    return [] if value is None or value in choices else [unsupported(at(path, name), value, choices)]


def chosen(owner: Object, path: str, name: str, choices: Collection[str], detail: str = "") -> list[FieldError]:
    """Checks a choice that must be there."""
    return one_of(owner, path, name, choices) if owner.get(name) else [required(at(path, name), detail)]


def not_negative(owner: Object, path: str, *names: str) -> list[FieldError]:
    return [invalid(at(path, name), owner[name], NOT_NEGATIVE) for name in names if (owner.get(name) or 0) < 0]


def between(owner: Object, path: str, name: str, low: int, high: int, detail: str = "") -> list[FieldError]:
    """Checks a number if it is there."""
    if (value := owner.get(name)) is None or low <= value <= high:
        return []
    return [invalid(at(path, name), value, detail or f"must be between {low} and {high}, inclusive")]


def port_number(owner: Object, path: str, name: str) -> list[FieldError]:
    return between(owner, path, name, 1, 65535)


def at_most(owner: Object, path: str, name: str, limit: int) -> list[FieldError]:
    count = len(owner.get(name) or ())
    return [FieldError.too_many(at(path, name), count, limit)] if count > limit else []


def no_longer(owner: Object, path: str, name: str, limit: int) -> list[FieldError]:
    return [FieldError.too_long(at(path, name), limit)] if len((owner.get(name) or "").encode()) > limit else []


def unchanged(new: Object, old: Object, path: str, *names: str) -> list[FieldError]:
    return [FieldError.immutable(at(path, name), new.get(name)) for name in names if new.get(name) != old.get(name)]


def repeated(seen: set[Any], value: Any, path: str) -> list[FieldError]:
    """Adds the value to those seen."""
    if value in seen:
        return [duplicate(path, value)]
    seen.add(value)
    return []


def without(value: Object, *names: str) -> Object:
    return {name: part for name, part in value.items() if name not in names}


def amount(quantity: str) -> int:
    return parse_quantity(quantity).nanos


def amounts(quantities: Object | None) -> dict[str, int]:
    return {name: amount(text) for name, text in (quantities or {}).items()}


def prefixed_path_errors(text: str, path: str) -> list[FieldError]:
    """Of a controller's name."""
    domain, _, rest = text.partition("/")
    if not text:
        return [required(path)]
    if not domain or not rest:
        return [invalid(path, text, 'must be a domain-prefixed path (such as "acme.io/foo")')]
    return spelling_errors(path, domain, dns_subdomain)
