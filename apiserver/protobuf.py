"""Reads Kubernetes' protobuf bodies into the JSON that says the same, by the field numbers of the schema table."""

import base64
import struct
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

import orjson

from kubesim.kube.objects import Object
from kubesim.kube.schema import Field, Shape, shape_of, shape_of_kind

MEDIA_TYPE = "application/vnd.kubernetes.protobuf"
MAGIC = b"k8s\0"

_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5
_EPOCH = datetime(1970, 1, 1)
_NEVER_OMITTED = ("struct", "IntOrString", "RawExtension")
_SCHEMA = "apiextensions.v1.JSONSchemaProps"
# Of any group version, since clients send them in that of the resource.
_META_KINDS = {kind: f"meta.v1.{kind}" for kind in ("DeleteOptions", "Status")}

Raw = int | bytes
Reader = Callable[[Any], Any]
# By field number: a field, or the plan of an inlined struct.
Plan = dict[int, "tuple[str, Field, Reader] | Plan"]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ValueError("integer overflow")


def _fields(data: bytes) -> Iterator[tuple[int, Raw]]:
    at, end = 0, len(data)
    while at < end:
        tag, at = (data[at], at + 1) if data[at] < 0x80 else _varint(data, at)
        if (wire_type := tag & 7) in (_VARINT, _SIZED):
            size, at = (data[at], at + 1) if data[at] < 0x80 else _varint(data, at)
            if wire_type == _VARINT:
                yield tag >> 3, size
                continue
        elif wire_type in (_FIXED64, _FIXED32):
            size = 8 if wire_type == _FIXED64 else 4
        else:
            raise ValueError(f"illegal wire type {wire_type}")
        if at + size > end:
            raise ValueError("unexpected EOF")
        yield tag >> 3, data[at : at + size]
        at += size


def _repeated(data: bytes, wanted: int, read: Reader) -> list[Any]:
    return [read(raw) for number, raw in _fields(data) if number == wanted]


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _signed(bits: int, raw: int) -> int:
    return (raw + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _time(precision: str, data: bytes) -> str | None:
    if not data:
        return None
    parts: dict[int, Any] = dict(_fields(data))
    moment = _EPOCH + timedelta(seconds=_signed(64, parts.get(1, 0)), microseconds=_signed(32, parts.get(2, 0)) // 1000)
    return moment.isoformat(timespec=precision) + "Z"


def _int_or_string(data: bytes) -> int | str:
    parts: dict[int, Any] = dict(_fields(data))
    return _text(parts.get(3, b"")) if parts.get(1) else _signed(32, parts.get(2, 0))


def _last(data: bytes, number: int, read: Reader, absent: Any = None) -> Any:
    found = _repeated(data, number, read)
    return found[-1] if found else absent


def _embedded_json(data: bytes) -> Any:
    return _last(data, 1, lambda text: orjson.loads(text) if text else None)


def _schema(data: bytes) -> Object:
    return _message(shape_of(_SCHEMA), data)


_LEAVES: dict[str, Reader] = {
    "string": _text,
    "bool": lambda raw: raw > 0,
    "int32": partial(_signed, 32),
    "int64": partial(_signed, 64),
    "float64": lambda raw: struct.unpack("<d", raw)[0],
    "bytes": lambda raw: base64.b64encode(raw).decode(),
    "Quantity": lambda data: _last(data, 1, _text, "0"),
    "IntOrString": _int_or_string,
    "Time": partial(_time, "seconds"),
    "MicroTime": partial(_time, "microseconds"),
    "StringList": lambda data: _repeated(data, 1, _text),
    "RawExtension": _embedded_json,
    "FieldsV1": _embedded_json,
    "JSON": _embedded_json,
    "JSONSchemaPropsOrArray": lambda data: _repeated(data, 2, _schema) or _last(data, 1, _schema),
    "JSONSchemaPropsOrBool": lambda data: _last(data, 2, _schema, _last(data, 1, bool, False)),
    "JSONSchemaPropsOrStringArray": lambda data: _repeated(data, 2, _text) or _last(data, 1, _schema),
}


def _reader(shape: Shape) -> Reader:
    if shape.item:
        return _reader(shape.item)
    return partial(_message, shape) if shape.kind == "struct" else _LEAVES[shape.kind]


@cache
def _plan(shape: Shape) -> Plan:
    plan: Plan = {}
    for name, field in shape.fields.items():
        if field.pb:
            level: Any = plan
            for number in field.pb[:-1]:
                level = level.setdefault(number, {})
            level[field.pb[-1]] = name, field, _reader(field.shape)
    return plan


def _fill(result: Object, plan: Plan, data: Any) -> None:
    for number, raw in _fields(data):
        if (entry := plan.get(number)) is None:
            continue
        if isinstance(entry, dict):
            _fill(result, entry, raw)
            continue
        name, field, read = entry
        if (kind := field.shape.kind) == "list":
            result.setdefault(name, []).append(read(raw))
        elif kind == "map":
            pair: dict[int, Any] = dict(_fields(raw))  # type: ignore[arg-type]
            result.setdefault(name, {})[_text(pair.get(1, b""))] = read(pair.get(2, b""))
        # Go writes the zero values that its JSON leaves out.
        elif (value := read(raw)) or field.pointer or not field.omitempty or kind in _NEVER_OMITTED:
            result[name] = value


def _message(shape: Shape, data: bytes) -> Object:
    result: Object = {}
    _fill(result, _plan(shape), data)
    return result


def load_protobuf(data: bytes) -> Object:
    """Raises ValueError."""
    if not data.startswith(MAGIC):
        raise ValueError("it does not start with the prefix k8s\\0")
    try:
        envelope: dict[int, Any] = dict(_fields(data[len(MAGIC) :]))
        api_version, kind = (_last(envelope.get(1, b""), number, _text, "") for number in (1, 2))
        shape = shape_of(_META_KINDS[kind]) if kind in _META_KINDS else shape_of_kind(api_version, kind)
        if shape is None:
            raise ValueError(f'no kind "{kind}" is registered for version "{api_version}"')
        return {"kind": kind, "apiVersion": api_version, **_message(shape, envelope.get(2, b""))}
    except IndexError:
        raise ValueError("unexpected EOF") from None
    except (TypeError, AttributeError, struct.error):  # A number where bytes belong, or the reverse.
        raise ValueError("a field has the wrong wire type") from None
    except OverflowError:
        raise ValueError("a time is out of range") from None
