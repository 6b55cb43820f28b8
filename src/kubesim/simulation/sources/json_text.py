"""JSON documents one after another, with long lists taken item by item."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from kubesim.kube.objects import Object
from kubesim.kube.yaml_text import Piece, Readable, Split

CHUNK = 2**20
MAX_ITEM_CHARACTERS = 64 * 2**20
# `kubectl cluster-info dump` puts each container's log between its lists.
LOG_START, LOG_END = "==== START logs for ", "==== END logs for "

_SPACE = re.compile(r"\s*")
_LONGEST_TOKEN = 32  # A failure this near the end of the buffer may only mean that the text goes on.
_LONGEST_GUESSED = 64 * 1024
_UP_TO_NEXT_KEY = re.compile(r'\s{0,40},?\s{0,40}\{\s{0,40}"[^"]{0,40}"')


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _integer(text: str) -> float:
    """As orjson and Go read it: past 64 bits, it is a float."""
    number = int(text)
    return number if -(2**63) <= number < 2**64 else float(text)


_decode = json.JSONDecoder(parse_constant=_refuse_constant, parse_int=_integer).raw_decode


class _Cursor:
    def __init__(self, source: Readable) -> None:
        self._source = source
        self._text = ""
        self._at = 0
        self._counted = 0  # `_line` is the line at this position
        self._line = 1
        self._seam = ""  # from the closing brace of an earlier object to the first key of the next

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def problem(self, message: str) -> ValueError:
        return ValueError(f"line {self.line}: {message}")

    def _read_more(self) -> bool:
        if more := self._source.read(max(CHUNK, len(self._text) - self._at)):
            _ = self.line
            self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, *allowed: str) -> str:
        if (found := self.peek()) not in allowed:
            wanted = " or ".join(map(repr, allowed))
            raise self.problem(f"expected {wanted}, found {repr(found) if found else 'the end of the file'}")
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self._text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if cut_short and len(self._text) - self._at > MAX_ITEM_CHARACTERS:
                    raise self.problem(f"one value is longer than {MAX_ITEM_CHARACTERS // 2**20} MiB") from None
                if cut_short and self._read_more():
                    continue
                self._at = error.pos
                raise self.problem(error.msg.removesuffix(" starting at").removesuffix(" at")) from None
            except RecursionError:
                raise self.problem("nested too deeply") from None
            except ValueError as error:
                raise self.problem(str(error)) from None
            if end <= len(self._text) - _LONGEST_TOKEN or not self._read_more():
                self._at = end
                return value

    def note_seam(self) -> None:
        """Just after an object."""
        if following := _UP_TO_NEXT_KEY.match(self._text, self._at):
            self._seam = "}" + following[0]

    def guessed_object(self, wanted: Callable[[Object], bool] | None = None) -> Object | None:
        """Takes the object here, if it ends as an earlier one did.

        orjson is three times as quick as `json`, but must be told where a value ends. A wrong guess is not JSON.
        """
        if not self._seam:
            return None
        if len(self._text) - self._at < _LONGEST_GUESSED:
            self._read_more()
        end = self._text.find(self._seam, self._at, self._at + _LONGEST_GUESSED) + 1
        try:
            value: Object | None = orjson.loads(self._text[self._at : end]) if end else None
        except orjson.JSONDecodeError:
            return None
        if value is None or (wanted and not wanted(value)):
            return None
        self._at = end
        return value

    def skip_log(self) -> None:
        for marker in (LOG_END, "\n"):
            while (found := self._text.find(marker, self._at)) < 0:
                self._at = max(self._at, len(self._text) - len(marker))
                if not self._read_more():
                    self._at = len(self._text)
                    return
            self._at = found


def _items(cursor: _Cursor, key: str, header: Object) -> Iterator[Piece]:
    cursor.take("[")
    if cursor.peek() == "]":
        cursor.take("]")
        return
    while True:
        cursor.peek()
        line = cursor.line
        if (value := cursor.guessed_object()) is None:
            value = cursor.value()
            cursor.note_seam()
        yield Piece(value, line, key, header)
        if cursor.take(",", "]") == "]":
            return


def _document(cursor: _Cursor, split: Split) -> Iterator[Piece]:
    line = cursor.line
    header: Object = {}
    cursor.take("{")
    closed = cursor.peek() == "}" and cursor.take("}") == "}"
    while not closed:
        if cursor.peek() != '"':
            cursor.take('"')
        key = cursor.value()
        cursor.take(":")
        if cursor.peek() == "[" and split(key, header):
            header[key] = []
            yield from _items(cursor, key, header)
        else:
            header[key] = cursor.value()
        closed = cursor.take(",", "}") == "}"
    cursor.note_seam()
    yield Piece(header, line)


def _holds_no_list(document: Object) -> bool:
    return list not in map(type, document.values())


def json_pieces(source: Readable, split: Split) -> Iterator[Piece]:
    """Raises ValueError naming the line."""
    cursor = _Cursor(source)
    while first := cursor.peek():
        if first == "=":
            cursor.skip_log()
        elif first == "[":
            yield from _items(cursor, "", {})
        else:
            line = cursor.line
            whole = cursor.guessed_object(_holds_no_list)
            yield from _document(cursor, split) if whole is None else (Piece(whole, line),)
