"""What the SDK's arguments may be."""

import io
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from difflib import get_close_matches
from typing import Any, TypeAlias

import orjson

from kubesim.apiserver.catalog import Catalog
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.durations import parse_duration
from kubesim.kube.errors import UserError
from kubesim.kube.yaml_text import Piece
from kubesim.simulation.sources.documents import items_in
from kubesim.simulation.sources.files import read_paths, read_stream
from kubesim.simulation.sources.items import Item

Source: TypeAlias = "Mapping[str, Any] | str | os.PathLike[str] | Iterable[Source]"
Duration: TypeAlias = float | str | timedelta


def json_copy(value: object, what: str) -> Any:
    def convert(other: object) -> object:
        if isinstance(other, Mapping):
            return dict(other)
        raise TypeError

    try:
        return orjson.loads(orjson.dumps(value, convert, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z))
    except TypeError as error:
        raise UserError(f"{what} is not JSON data: {error}") from None


def items_of(source: Source, origin: str = "argument") -> Iterator[Item]:
    """A mapping is an object, text of several lines is YAML or JSON, and any other text is a path."""
    if isinstance(source, Mapping):
        yield from items_in([Piece(json_copy(source, origin), 1)], origin)
    elif isinstance(source, str) and ("\n" in source or source.startswith("{")):
        yield from read_stream(io.BytesIO(source.encode(errors="surrogatepass")), "text")
    elif isinstance(source, str | os.PathLike):
        yield from read_paths([source])
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        for position, member in enumerate(source):
            yield from items_of(member, f"{origin}[{position}]")
    else:
        raise UserError(f"{origin}: expected an object as a dict, YAML text or a path, not {type(source).__name__}")


def seconds_of(duration: Duration) -> float:
    try:
        if isinstance(duration, timedelta):
            seconds = duration.total_seconds()
        else:
            seconds = parse_duration(duration) if isinstance(duration, str) else float(duration)
    except (ValueError, TypeError):
        seconds = math.nan
    if not 0 <= seconds <= (date.max - date.min).total_seconds() / 100:
        raise UserError(f"{duration!r} is not a duration of up to a century, such as 90, '5m' or '1h30m'")
    return seconds


def strategy_named(catalog: Catalog, kind: str) -> Strategy:
    """By any name that kubectl takes: Pod, pods, po, deployments.apps."""
    known: dict[str, Strategy] = {}
    for strategy in catalog:
        resource, entry = strategy.resource, strategy.discovery[""]
        for name in (resource.kind, resource.plural, *entry.get("shortNames", ())):
            known.setdefault(name.lower(), strategy)
            known.setdefault(f"{name}.{resource.group}".lower(), strategy)
    if found := known.get(kind.lower()):
        return found
    nearest = get_close_matches(kind.lower(), known, 1)
    raise UserError(f"no kind {kind!r} is served" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
