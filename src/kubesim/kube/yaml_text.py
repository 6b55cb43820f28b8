"""YAML read as kubectl and the API server read it: into JSON values, with Go's idea of a plain scalar.

Values are built straight from libyaml's events, so that a long list can be taken item by item.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import orjson
import yaml

from kubesim.kube.objects import Object

MAX_DEPTH = 200
# What aliases may add to one document, which stops a few lines from expanding into gigabytes.
MAX_ALIASED_BYTES = 16 * 2**20

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
}
_INTEGER = re.compile(r"[-+]?(?:0b[01]+|0o[0-7]+|0x[0-9a-fA-F]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
_LONGEST_NUMBER = 300


class Readable(Protocol):
    def read(self, size: int, /) -> str: ...


class Piece(NamedTuple):
    """A document, or one item of a list that is taken apart. Such a list's document follows its items, without them."""

    value: Any
    line: int
    key: str | None = None  # of the list that holds the item; "" if that list is the document itself
    header: Object = {}  # the keys of the document that came before the list


# Whether to take apart the list under this top-level key, given the keys read so far.
Split = Callable[[str, Object], bool]


@lru_cache(maxsize=8192)
def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if match[1] else 0)
        return whole if -(2**63) <= whole < 2**64 else float(whole)
    if not _FLOAT.fullmatch(digits) or abs(number := float(digits)) == float("inf"):
        return text
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def _problem(event: Any, message: str) -> ValueError:
    return ValueError(f"line {event.start_mark.line + 1}: {message}")


class _Document:
    def __init__(self, next_event: Callable[[], Any]) -> None:
        self._next = next_event
        self._anchors: dict[str, bytes] = {}
        self._aliased = 0

    def pieces(self, split: Split | None) -> Iterator[Piece]:
        event = self._next()
        line = event.start_mark.line + 1
        if split and type(event) is yaml.SequenceStartEvent:
            yield from self._items("", {})
        elif split and type(event) is yaml.MappingStartEvent:
            header: Object = {}
            while type(key := self._next()) is not yaml.MappingEndEvent:
                event = self._next()
                name = key.value if type(key) is yaml.ScalarEvent else ""
                if type(event) is yaml.SequenceStartEvent and not event.anchor and name and split(name, header):
                    header[name] = []
                    yield from self._items(name, header)
                else:
                    self._add_entry(header, key, event, 1)
            yield Piece(header, line)
        elif (value := self._value(event, 0)) is not None:
            yield Piece(value, line)

    def _items(self, key: str, header: Object) -> Iterator[Piece]:
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            yield Piece(self._value(event, 1), event.start_mark.line + 1, key, header)

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        value: Any
        if kind is yaml.ScalarEvent:
            value = _plain(event.value) if event.implicit[0] or event.tag in _TYPED_TAGS else event.value
        elif kind is yaml.AliasEvent:
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise _problem(event, f"nested more than {MAX_DEPTH} levels deep")
        elif kind is yaml.SequenceStartEvent:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        else:
            value = {}
            while type(key := self._next()) is not yaml.MappingEndEvent:
                self._add_entry(value, key, None, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = orjson.dumps(value)
        return value

    def _add_entry(self, mapping: Object, key_event: Any, value_event: Any, depth: int) -> None:
        if type(key_event) not in (yaml.ScalarEvent, yaml.AliasEvent):
            raise _problem(key_event, "a key must be text; is this a template that was not rendered?")
        key = self._value(key_event, depth)
        value = self._value(value_event or self._next(), depth)
        if key == "<<" and not getattr(key_event, "style", None):
            for merged in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise _problem(key_event, "<< needs a mapping, or a list of mappings")
                mapping.update(merged)  # As in Go, a merge overrides the keys before it.
        else:
            mapping[key if type(key) is str else orjson.dumps(key).decode()] = value

    def _alias(self, event: Any) -> Any:
        if (text := self._anchors.get(event.anchor)) is None:
            raise _problem(event, f"unknown anchor '{event.anchor}' referenced")
        self._aliased += len(text)
        if self._aliased > MAX_ALIASED_BYTES:
            raise _problem(event, f"aliases expand to more than {MAX_ALIASED_BYTES // 2**20} MiB")
        return orjson.loads(text)


def yaml_pieces(source: str | bytes | Readable, split: Split | None = None) -> Iterator[Piece]:
    """Leaves out empty documents. Bytes may be UTF-8 or UTF-16. Raises ValueError naming the line."""
    try:
        next_event: Callable[[], Any] = _Parser(source).get_event  # type: ignore[arg-type]
        while type(event := next_event()) is not yaml.StreamEndEvent:
            if type(event) is yaml.DocumentStartEvent:
                yield from _Document(next_event).pieces(split)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        context = f" {error.context}" if error.context and error.problem else ""
        raise ValueError(f"line {mark.line + 1 if mark else 1}: {error.problem or error.context}{context}") from None
    except (yaml.YAMLError, orjson.JSONEncodeError, UnicodeError) as error:
        raise ValueError(" ".join(str(error).split())) from None


def load_yaml(text: str | bytes) -> list[Any]:
    """The documents that are not empty."""
    return [piece.value for piece in yaml_pieces(text)]
