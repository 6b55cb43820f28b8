"""Turns a JSON value into what Go would store for it: checked, pruned, defaulted, and without omitted zero values.

The result shares no list or dict with the input, apart from opaque values such as `fieldsV1`.
"""

import base64
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any

import orjson

from kubesim.apiserver.defaults import DEFAULTS
from kubesim.apiserver.ownership.field_sets import is_well_formed
from kubesim.apiserver.recalling import Decoder, recalling
from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object
from kubesim.kube.quantity import canonical
from kubesim.kube.schema import Field, Shape, shape_of

_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "bool", list: "array", dict: "object"}
_PLAIN = {"string": str, "bool": bool}
_ZEROS = {"string": "", "bool": False, "int32": 0, "int64": 0, "float64": 0, "IntOrString": 0, "Quantity": "0"}
_NEVER_OMITTED = ("struct", "Quantity", "IntOrString", "RawExtension", "JSON")
_SCHEMA = "apiextensions.v1.JSONSchemaProps"
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)


class Mismatch(Exception):
    """A value that its field cannot hold."""

    def __init__(self, problem: str = "", found: str = "", wanted: str = "") -> None:
        self.problem, self.found, self.wanted = problem, found, wanted
        self.owner = ""  # the innermost struct
        self.path: list[str] = []

    def __str__(self) -> str:
        path = ".".join(self.path)
        if self.problem:
            return f"{self.problem} (at {path})"
        place = f"struct field {self.owner}.{path}" if path else "value"
        return f"json: cannot unmarshal {self.found} into Go {place} of type {self.wanted}"


def _wrong_type(value: Any, wanted: str) -> Mismatch:
    return Mismatch(found=_JSON_TYPES.get(type(value), "null"), wanted=wanted)


def _plain(kind: str, value: Any, _: list[str]) -> Any:
    if type(value) is not _PLAIN[kind]:
        raise _wrong_type(value, kind)
    return value


def _integer(bits: int) -> Decoder:
    bound = 2 ** (bits - 1)

    def decode(value: Any, _: list[str]) -> int:
        if type(value) is int and -bound <= value < bound:
            return value
        if type(value) in (int, float):
            raise Mismatch(found=f"number {value}", wanted=f"int{bits}")
        raise _wrong_type(value, f"int{bits}")

    return decode


_int32 = _integer(32)


def _float(value: Any, _: list[str]) -> Any:
    if type(value) not in (int, float):
        raise _wrong_type(value, "float64")
    return int(value) if float(value).is_integer() and abs(value) < 2**63 else value


def _quantity(value: Any, _: list[str], to_milli: bool = False) -> str:
    try:
        return canonical(value.strip() if type(value) is str else quoted(value), to_milli)
    except ValueError as error:
        raise Mismatch(str(error)) from None


@lru_cache(maxsize=256)
def _in_utc(text: str, precision: str) -> str | None:
    match = _RFC_3339.fullmatch(text)
    if not match or (precision == "microseconds" and len(match[1] or "") != 7):
        raise ValueError(text)
    moment = datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)
    return None if moment == datetime.min else moment.isoformat(timespec=precision) + "Z"


def _time(precision: str, layout: str, value: Any, unknown: list[str]) -> str | None:
    try:
        return _in_utc(value if type(value) is str else _plain("string", value, unknown), precision)
    except (ValueError, OverflowError):
        raise Mismatch(f'parsing time {quoted(value)} as "{layout}": not a time of that form') from None


def _bytes(value: Any, _: list[str]) -> str:
    if type(value) is not str:
        raise _wrong_type(value, "[]uint8")
    try:
        return base64.b64encode(base64.b64decode(value.replace("\n", "").replace("\r", ""), validate=True)).decode()
    except ValueError:
        raise Mismatch("illegal base64 data") from None


def _schema_or(other: type, value: Any, unknown: list[str]) -> Any:
    """The places in a CRD's schema that hold either a schema or something simpler."""
    return value if type(value) is other else decoder_for(shape_of(_SCHEMA))(value, unknown)


_LEAVES: dict[str, Decoder] = {
    "string": partial(_plain, "string"),
    "bool": partial(_plain, "bool"),
    "int32": _int32,
    "int64": _integer(64),
    "float64": _float,
    "Quantity": _quantity,
    "IntOrString": lambda value, unknown: value if type(value) is str else _int32(value, unknown),
    "Time": partial(_time, "seconds", "2006-01-02T15:04:05Z07:00"),
    "MicroTime": partial(_time, "microseconds", "2006-01-02T15:04:05.000000Z07:00"),
    "bytes": _bytes,
    "JSONSchemaPropsOrArray": partial(_schema_or, list),
    "JSONSchemaPropsOrBool": partial(_schema_or, bool),
    "JSONSchemaPropsOrStringArray": partial(_schema_or, list),
    "FieldsV1": lambda value, _: value if is_well_formed(value) else None,
}
_decoders: dict[tuple[Shape, bool], Decoder] = {}


def _zero(shape: Shape) -> Any:
    return decoder_for(shape)({}, []) if shape.kind == "struct" else _ZEROS.get(shape.kind)


def _spelling(shape: Shape) -> str:
    if shape.item:
        return ("[]" if shape.kind == "list" else "map[string]") + _spelling(shape.item)
    return shape.name.partition(".")[2] or shape.kind


def _list_decoder(shape: Shape, item: Shape, decode_item: Decoder) -> Decoder:
    def decode(value: Any, unknown: list[str]) -> list[Any]:
        if type(value) is not list:
            raise _wrong_type(value, _spelling(shape))
        return [_zero(item) if each is None else decode_item(each, unknown) for each in value]

    return decode


def _map_decoder(shape: Shape, item: Shape, decode_item: Decoder) -> Decoder:
    plain = _PLAIN.get(item.kind)

    def decode(value: Any, unknown: list[str]) -> Object:
        if type(value) is not dict:
            raise _wrong_type(value, _spelling(shape))
        return {
            key: each if type(each) is plain else _zero(item) if each is None else decode_item(each, unknown)
            for key, each in value.items()
        }

    return decode


def _field_decoder(owner: Shape, field: Field, sharing: bool) -> Decoder:
    item = field.shape.item
    if field.shape.kind == "map" and item and item.kind == "Quantity" and owner.name.startswith("core."):
        return _map_decoder(field.shape, item, lambda value, unknown: _quantity(value, unknown, True))
    return decoder_for(field.shape, sharing=sharing)


def _is_always_written(field: Field) -> bool:
    if field.omitzero or not field.omitempty:
        return not field.omitzero
    return not field.pointer and field.shape.kind in (*_NEVER_OMITTED, "Time", "MicroTime")


def zero_value(shape: Shape) -> Object:
    """A struct as Go writes it when nothing is set."""
    written = ((name, field.shape, field.pointer) for name, field in shape.fields.items() if _is_always_written(field))
    return {
        name: None if pointer else zero_value(inner) if inner.kind == "struct" else _ZEROS.get(inner.kind)
        for name, inner, pointer in written
    }


def _zero_maker(field: Field) -> Callable[[], Any]:
    zero = None if field.pointer else _zero(field.shape)
    return partial(orjson.loads, orjson.dumps(zero)) if isinstance(zero, dict) else lambda: zero


def _struct_decoder(shape: Shape, sharing: bool) -> Decoder:
    set_defaults = DEFAULTS.get(shape.name)
    always = [(name, field) for name, field in shape.fields.items() if _is_always_written(field)]
    zeros: dict[str, Callable[[], Any]] = {}
    # Filled as fields are met: most of a Pod's hundreds of nested types never are.
    compiled: dict[str, tuple[type | None, Decoder, bool]] = {}

    def compile_field(name: str) -> tuple[type | None, Decoder, bool] | None:
        if (field := shape.fields.get(name)) is None:
            return None
        keeps_zero = not field.omitempty or field.pointer or field.shape.kind in _NEVER_OMITTED
        compiled[name] = _PLAIN.get(field.shape.kind), _field_decoder(shape, field, sharing), keeps_zero
        return compiled[name]

    def decode(value: Any, unknown: list[str]) -> Object:
        if type(value) is not dict:
            raise _wrong_type(value, _spelling(shape))
        result: Object = {}
        for name, item in value.items():
            entry = compiled.get(name) or compile_field(name)
            if entry is None:
                unknown.append(name)
                continue
            plain, decode_field, keeps_zero = entry
            if type(item) is not plain and item is not None:
                try:
                    item = decode_field(item, unknown)
                except Mismatch as mismatch:
                    mismatch.owner = mismatch.owner or shape.name.rpartition(".")[2]
                    mismatch.path.insert(0, name)
                    raise
            if item or (keeps_zero and item is not None):
                result[name] = item
        for name, field in always:
            if name not in result:
                result[name] = (zeros.get(name) or zeros.setdefault(name, _zero_maker(field)))()
        if set_defaults:
            set_defaults(result)
        return result

    return decode


def decoder_for(shape: Shape, *, sharing: bool = False) -> Decoder:
    """A function that raises Mismatch. With `sharing` it is quicker, but its results have inner parts in common."""
    if known := _decoders.get((shape, sharing)):
        return known
    if shape.kind == "struct":
        decoder = _struct_decoder(shape, sharing)
    elif shape.item:
        make = _list_decoder if shape.kind == "list" else _map_decoder
        decoder = make(shape, shape.item, decoder_for(shape.item, sharing=sharing))
    elif shape.kind == "StringList":
        decoder = _list_decoder(shape, Shape("string"), _LEAVES["string"])
    else:
        decoder = _LEAVES.get(shape.kind, lambda value, _: value)
    return _decoders.setdefault((shape, sharing), recalling(shape, decoder, sharing=sharing))


def unknown_fields(shape: Shape, value: Any, path: str = "") -> Iterator[str]:
    if shape.kind.startswith("JSONSchemaPropsOr"):
        shape = shape_of(_SCHEMA)
    if shape.kind == "struct" and isinstance(value, dict):
        for name, item in value.items():
            place = f"{path}.{name}" if path else name
            if field := shape.fields.get(name):
                yield from unknown_fields(field.shape, item, place)
            else:
                yield place
    elif shape.item and isinstance(value, list):
        for index, item in enumerate(value):
            yield from unknown_fields(shape.item, item, f"{path}[{index}]")
    elif shape.item and isinstance(value, dict):
        for name, item in value.items():
            yield from unknown_fields(shape.item, item, f"{path}.{name}")
