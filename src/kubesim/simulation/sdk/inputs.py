"""What the SDK's arguments may be."""

import io
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypeAlias

import orjson

from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.kube.yaml_text import Piece
from kubesim.scheduler.config.text import parse_configuration, read_configuration_file
from kubesim.simulation.sources.documents import items_in
from kubesim.simulation.sources.files import read_paths, read_stream
from kubesim.simulation.sources.items import NOTE_KIND, Item
from kubesim.simulation.spellings import parse_days

log = logging.getLogger(__name__)

Source: TypeAlias = "Mapping[str, Any] | str | os.PathLike[str] | Iterable[Source]"
Configuration: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]
Selector: TypeAlias = Mapping[str, str] | str
Taint: TypeAlias = Mapping[str, str] | str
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


def _is_text(source: str) -> bool:
    return "\n" in source or source.startswith("{")


def is_path(source: object) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and not _is_text(source))


def one_or_more(given: Any) -> list[Any]:
    """A lone string or dict must not be taken apart."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


def arguments_of(sources: Sequence[Source]) -> Iterator[Item]:
    return items_of(sources[0] if len(sources) == 1 else sources)


def manifests_of(sources: Sequence[Source]) -> Iterator[Item]:
    """A file of a folder that is passed over may be a manifest with a slip in it."""
    for item in arguments_of(sources):
        if item.obj["kind"] == NOTE_KIND and "skipped" in item.obj:
            log.warning("%s was skipped: %s", item.origin, item.obj["skipped"])
        yield item


def items_of(source: Source, origin: str = "argument") -> Iterator[Item]:
    """A mapping is an object, text of several lines is YAML or JSON, and any other text is a path."""
    if isinstance(source, Mapping):
        yield from items_in([Piece(json_copy(source, origin), 1)], origin)
    elif isinstance(source, str) and _is_text(source):
        yield from read_stream(io.BytesIO(source.encode(errors="surrogatepass")), "text")
    elif isinstance(source, str | os.PathLike):
        yield from read_paths([source])
    elif hasattr(source, "to_dict"):  # A model of the kubernetes client, which can be iterated over.
        raise UserError(
            f"{origin}: turn the {type(source).__name__} into a dict with ApiClient().sanitize_for_serialization"
        )
    elif isinstance(source, Iterable) and not isinstance(source, bytes | io.IOBase):
        for position, member in enumerate(source):
            yield from items_of(member, f"{origin}[{position}]")
    else:
        raise UserError(f"{origin}: expected an object as a dict, YAML text or a path, not {type(source).__name__}")


def configuration_of(source: Configuration) -> Object:
    if isinstance(source, Mapping):
        return dict(json_copy(source, "the scheduler configuration"))
    if is_path(source):
        configuration, warnings = read_configuration_file(Path(source))
    elif isinstance(source, str):
        try:
            configuration, warnings = parse_configuration(source.encode())
        except ValueError as error:
            raise UserError(f"the scheduler configuration: {error}") from None
    else:
        raise UserError(f"expected a scheduler configuration as a dict, YAML text or a path, not {source!r}")
    warn_of_configuration(warnings)
    return configuration


def warn_of_configuration(warnings: Iterable[str]) -> None:
    for warning in warnings:
        log.warning("scheduler configuration: %s", warning)


def selector_text(selector: Selector) -> str:
    return ",".join(f"{key}={value}" for key, value in selector.items()) if isinstance(selector, Mapping) else selector


def taint_of(taint: Taint) -> Mapping[str, str]:
    if not isinstance(taint, str):
        return taint
    pair, colon, effect = taint.rpartition(":")
    if not colon:
        raise UserError(f"taints: {taint!r} has no effect; write it as key=value:NoSchedule")
    key, _, value = pair.partition("=")
    return {"key": key, "value": value, "effect": effect}


def seconds_of(duration: Duration) -> float:
    try:
        if isinstance(duration, timedelta):
            seconds = duration.total_seconds()
        else:
            seconds = parse_days(duration) if isinstance(duration, str) else float(duration)
    except (ValueError, TypeError):
        seconds = math.nan
    if not 0 <= seconds <= (date.max - date.min).total_seconds() / 100:
        raise UserError(f"{duration!r} is not a duration of up to a century, such as 90, '1h30m' or '2d'")
    return seconds
