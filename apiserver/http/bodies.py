"""Request bodies, from bytes to JSON values."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import orjson
import yaml
from aiohttp import web

from kubesim.apiserver import limits, protobuf
from kubesim.apiserver.intake import MAX_FIELD_WARNINGS
from kubesim.apiserver.patch import unsupported_format
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.yaml_text import load_yaml

OBJECT_TYPES = ("application/json", "application/yaml")
# A body may hold an object of the greatest depth inside a JSON patch, or along with its managedFields.
MAX_BODY_DEPTH = limits.MAX_DEPTH + 10


class Body(NamedTuple):
    content: Any  # None if the body is empty
    duplicates: tuple[str, ...] = ()  # a complaint for each field that it gives twice


def media_type(request: web.Request) -> str:
    """The Python client sends JSON without saying so."""
    return request.headers.get("Content-Type", "").partition(";")[0].strip().lower() or "application/json"


async def read_body(request: web.Request, strategy: Strategy) -> Body:
    if (request.content_length or 0) > limits.MAX_BODY_BYTES:
        raise limits.too_large()
    data, given = await request.read(), media_type(request)
    if request.method == "PATCH":
        if given not in strategy.patch_types:
            raise unsupported_format(strategy.patch_types)
    elif not data:
        return Body(None)
    elif given not in OBJECT_TYPES:
        takes_protobuf = strategy.is_builtin or request.method == "DELETE"
        if given != protobuf.MEDIA_TYPE or not takes_protobuf:
            raise unsupported_format((*OBJECT_TYPES, protobuf.MEDIA_TYPE) if takes_protobuf else OBJECT_TYPES)
    try:
        if given == protobuf.MEDIA_TYPE:
            return Body(protobuf.load_protobuf(data))
        return _read_yaml(data) if given.endswith("yaml") else _read_json(data)
    except ValueError as error:
        raise ApiError.bad_request(f"the body is not valid {given}: {error}") from None


def _read_json(data: bytes) -> Body:
    if (content := orjson.loads(data)) is None:
        return Body({})  # Go reads null as an object with nothing set.
    # Every field has a colon, and so one that the parser dropped shows in the count.
    if limits.encoded(content, MAX_BODY_DEPTH).count(b":") == data.count(b":"):
        return Body(content)
    repeated = islice(_repeated_in_json(json.loads(data, object_pairs_hook=tuple), ""), MAX_FIELD_WARNINGS)
    return Body(content, tuple(f"duplicate field {quoted(path)}" for path in dict.fromkeys(repeated)))


def _repeated_in_json(value: Any, path: str) -> Iterator[str]:
    if type(value) is list:
        for index, item in enumerate(value):
            yield from _repeated_in_json(item, f"{path}[{index}]")
    elif type(value) is tuple:
        seen = set()
        for name, item in value:
            place = f"{path}.{name}" if path else name
            if name in seen:
                yield place
            seen.add(name)
            yield from _repeated_in_json(item, place)


def _read_yaml(data: bytes) -> Body:
    try:
        return _read_json(data)  # What Go clients send, and far quicker to read.
    except ValueError:
        content = next(iter(load_yaml(data)), None)
    limits.encoded(content, MAX_BODY_DEPTH)
    root = next(yaml.compose_all(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), None)
    return Body(content, tuple(islice(_repeated_in_yaml(root), MAX_FIELD_WARNINGS)))


def _repeated_in_yaml(node: yaml.Node | None) -> Iterator[str]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_in_yaml(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, item in node.value:
            if (name := str(key.value)) in seen and name != "<<":
                yield f"line {item.start_mark.line + 1}: key {quoted(name)} already set in map"
            seen.add(name)
            yield from _repeated_in_yaml(item)
