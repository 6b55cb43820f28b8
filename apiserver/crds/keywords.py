"""Kubernetes' additions to OpenAPI schemas, and a walk over a schema."""

from collections.abc import Iterator

from kubesim.kube.objects import Object

KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
RULES = "x-kubernetes-validations"


def schema_of(version: Object) -> Object:
    schema: Object = version.get("schema", {}).get("openAPIV3Schema", {})
    return schema


def field_schema(schema: Object, name: str) -> Object | None:
    if (declared := schema.get("properties", {}).get(name)) is None:
        declared = schema.get("additionalProperties")
    return {} if declared is True else declared if isinstance(declared, dict) else None


def item_schema(schema: Object) -> Object:
    return items if isinstance(items := schema.get("items"), dict) else {}


def parts(schema: Object, path: str) -> Iterator[tuple[Object, str]]:
    """The schemas of the value's fields and items."""
    for name, each in schema.get("properties", {}).items():
        yield each, f"{path}.properties[{name}]"
    for slot in ("items", "additionalProperties"):
        if isinstance(schema.get(slot), dict):
            yield schema[slot], f"{path}.{slot}"


def conditions(schema: Object, path: str) -> Iterator[tuple[Object, str]]:
    """The further schemas that the same value is checked against."""
    for slot in ("allOf", "anyOf", "oneOf"):
        for index, each in enumerate(schema.get(slot, ())):
            yield each, f"{path}.{slot}[{index}]"
    if "not" in schema:
        yield schema["not"], f"{path}.not"


def walk(schema: Object, path: str = "") -> Iterator[tuple[Object, str]]:
    yield schema, path
    for inner, place in (*parts(schema, path), *conditions(schema, path)):
        yield from walk(inner, place)
