"""The one reader behind every `-f`."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from kubesim.kube.errors import UserError
from kubesim.kube.yaml_text import Piece, yaml_pieces
from kubesim.simulation.sources.documents import NotKubernetes, holds_objects, items_in
from kubesim.simulation.sources.items import Item, note
from kubesim.simulation.sources.json_text import LOG_END, LOG_START, json_pieces

SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
MAX_TEXT_CHARACTERS = 32 * 2**30  # of one file, after decompression
# A file that starts with a bracket is JSON. Up to this size, one that turns out not to be is read again as YAML.
SECOND_TRY_CHARACTERS = 8 * 2**20


class _Text:
    """A file's text, with its beginning already read."""

    def __init__(self, binary: IO[bytes]) -> None:
        buffered = binary if isinstance(binary, io.BufferedReader) else io.BufferedReader(binary)  # type: ignore[type-var]
        if buffered.peek(2)[:2] == b"\x1f\x8b":
            buffered = io.BufferedReader(gzip.GzipFile(fileobj=buffered))
        # Logs inside a dump may hold any bytes. Inside an object, one that is not text is refused when it is stored.
        self._rest = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), "surrogateescape")
        self.head = self._unread = self._rest.read(SECOND_TRY_CHARACTERS)
        self._size = len(self.head)
        self._in_log = False

    def read(self, size: int, /) -> str:
        text, self._unread = self._unread or self._rest.read(size), ""
        self._size += len(text)
        if self._size > MAX_TEXT_CHARACTERS:
            raise ValueError(f"it holds more than {MAX_TEXT_CHARACTERS // 2**30} GiB of text")
        return text

    def read_without_logs(self, size: int) -> str:
        """Whole lines. Those of a container's log are left blank, so that the others keep their numbers."""
        text = self.read(size) + self._rest.readline(SECOND_TRY_CHARACTERS)
        if not self._in_log and LOG_START not in text:
            return text
        lines = text.split("\n")
        for number, line in enumerate(lines):
            if self._in_log or line.startswith(LOG_START):
                lines[number], self._in_log = "", LOG_END not in line
        return "\n".join(lines)


class _YamlText:
    def __init__(self, text: _Text) -> None:
        self.read = text.read_without_logs


def _pieces(text: _Text) -> Iterable[Piece]:
    if text.head.lstrip()[:1] not in ("{", "["):
        return yaml_pieces(_YamlText(text), holds_objects)
    if len(text.head) == SECOND_TRY_CHARACTERS:
        return json_pieces(text, holds_objects)
    try:
        return list(json_pieces(text, holds_objects))
    except ValueError as not_json:
        try:
            return list(yaml_pieces(text.head, holds_objects))
        except ValueError as not_yaml:
            raise (not_json if text.head.lstrip("{[ \t\r\n").startswith('"') else not_yaml) from None


def read_stream(binary: IO[bytes], name: str) -> Iterator[Item]:
    try:
        yield from items_in(_pieces(_Text(binary)), name)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{name}: {error}") from None
    except RecursionError:
        raise UserError(f"{name}: nested too deeply") from None


def _files_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        wanted = (name for name in sorted(files) if name.lower().removesuffix(".gz").endswith(SUFFIXES))
        yield from (Path(parent, name) for name in wanted if not name.startswith("."))


def _read_file(path: Path) -> Iterator[Item]:
    with path.open("rb") as file:
        yield from read_stream(file, str(path))


def _read_folder(folder: Path) -> Iterator[Item]:
    files = list(_files_under(folder))
    if not files:
        raise UserError(f"{folder}: it holds no {', '.join(SUFFIXES)} file")
    for path in files:
        found = False
        try:
            for item in _read_file(path):
                found = True
                yield item
        except NotKubernetes as error:
            if found:
                raise
            yield note(str(path), skipped=f"not Kubernetes objects ({str(error).partition(': ')[2]})")


def read_paths(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Item]:
    """Files, folders, and "-" for standard input. Raises UserError naming the file and the line."""
    for path in (os.fspath(each) for each in paths):
        try:
            if path == "-":
                yield from read_stream(sys.stdin.buffer, "standard input")
            else:
                yield from _read_folder(Path(path)) if os.path.isdir(path) else _read_file(Path(path))
        except OSError as error:
            raise UserError(f"{error.filename or path}: {error.strerror}") from None
