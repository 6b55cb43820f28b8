"""OpenAPI v2: one document, which Go clients read only as protobuf. kubectl validates `kind: List` files with it."""

from collections.abc import Iterable, Sequence

import orjson

from kubesim.apiserver.openapi.definitions import REF, definitions
from kubesim.apiserver.openapi.paths import info, operations
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object

_METHOD_NUMBERS = {"get": 2, "put": 3, "post": 4, "delete": 5, "patch": 8}
_KEPT = ("type", "format", "description", "required", "enum")


def _downgraded(schema: Object) -> Object:
    """What v2 cannot express is left open, so that kubectl never refuses what the server would take."""
    if "$ref" in (wrapped := (schema.get("allOf") or [schema])[0]):
        extensions = {key: value for key, value in schema.items() if key.startswith("x-")}
        return {"$ref": wrapped["$ref"].replace(REF, "#/definitions/"), **extensions}
    result = {key: value for key, value in schema.items() if key in _KEPT or key.startswith("x-")}
    if "type" not in schema and all("type" in each for each in schema.get("oneOf") or [{}]):
        return {**result, "type": "string"}  # A quantity or an int-or-string; kubectl takes any scalar for a string.
    if schema.get("nullable") or schema.get("x-kubernetes-preserve-unknown-fields"):
        return {key: value for key, value in result.items() if key not in ("type", "required")}
    if properties := schema.get("properties"):
        result["properties"] = {name: _downgraded(each) for name, each in properties.items()}
        if schema.get("x-kubernetes-embedded-resource"):
            result["properties"].update(apiVersion={"type": "string"}, kind={"type": "string"}, metadata={})
        if "required" in result:
            optional = {name for name, each in properties.items() if each.get("nullable")}
            result["required"] = [name for name in result["required"] if name not in optional]
    for slot in ("items", "additionalProperties"):
        if isinstance(schema.get(slot), dict):
            result[slot] = _downgraded(schema[slot])
    return result


def document(strategies: Sequence[Strategy]) -> Object:
    paths: Object = {}
    for path, method, parameters, patch_types, common in operations(strategies):
        query = [{"name": name, "in": "query", "type": "string"} for name in parameters]
        paths.setdefault(path, {})[method] = {**common, "parameters": query, "consumes": list(patch_types or ["*/*"])}
    named = {name: _downgraded(schema) for name, schema in definitions(strategies).items()}
    return {"swagger": "2.0", "info": info(), "paths": paths, "definitions": named}


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _field(number: int, *parts: bytes | str) -> bytes:
    content = b"".join([part.encode() if isinstance(part, str) else part for part in parts])
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _named(number: int, pairs: Iterable[tuple[str, bytes]]) -> bytes:
    return b"".join([_field(number, _field(1, name), _field(2, content)) for name, content in pairs])


def _extensions(number: int, holder: Object) -> bytes:
    return _named(number, ((key, _field(2, orjson.dumps(value))) for key, value in holder.items() if key[:2] == "x-"))


def _schema(schema: Object) -> bytes:
    parts = [
        _field(number, schema[key]) for number, key in ((1, "$ref"), (2, "format"), (4, "description")) if key in schema
    ]
    parts += [_field(19, name) for name in schema.get("required", ())]
    if "additionalProperties" in schema:
        parts.append(_field(21, _field(1, _schema(schema["additionalProperties"]))))
    if "type" in schema:
        parts.append(_field(22, _field(1, schema["type"])))
    if "items" in schema:
        parts.append(_field(23, _field(1, _schema(schema["items"]))))
    if "properties" in schema:
        parts.append(_field(25, _schemas(schema["properties"])))
    return b"".join(parts) + _extensions(31, schema)


def _schemas(named: Object) -> bytes:
    return _named(1, ((name, _schema(schema)) for name, schema in named.items()))


def _operation(operation: Object) -> bytes:
    queries = (
        _field(3, _field(2, "query"), _field(4, each["name"]), _field(6, "string")) for each in operation["parameters"]
    )
    parts = [_field(7, media_type) for media_type in operation["consumes"]]
    parts += [_field(8, _field(1, _field(2, query))) for query in queries]
    return b"".join(parts) + _extensions(13, operation)


def as_protobuf(content: Object) -> bytes:
    paths = (
        (path, b"".join([_field(_METHOD_NUMBERS[method], _operation(each)) for method, each in item.items()]))
        for path, item in content["paths"].items()
    )
    return (
        _field(1, content["swagger"])
        + _field(2, _field(1, content["info"]["title"]), _field(2, content["info"]["version"]))
        + _field(8, _named(2, paths))
        + _field(9, _schemas(content["definitions"]))
    )
