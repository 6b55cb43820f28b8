"""What a CRD's schema must be: structural, and within the part of OpenAPI that Kubernetes supports."""

from kubesim.apiserver.crds import keywords
from kubesim.apiserver.crds.keywords import EMBEDDED, INT_OR_STRING, KEEPS_UNKNOWN, LIST_KEYS, LIST_TYPE, MAP_TYPE
from kubesim.apiserver.crds.patterns import compile_pattern
from kubesim.apiserver.crds.pruning import Pruner
from kubesim.apiserver.crds.value_rules import Errors, value_errors
from kubesim.apiserver.decoding import Mismatch
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNSUPPORTED = ("id", "$schema", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies")
_NOT_IN_CONDITIONS = ("type", "additionalProperties", "default", "title", "description", "nullable", KEEPS_UNKNOWN)
_INTEGER_OR_STRING = [{"type": "integer"}, {"type": "string"}]


def schema_errors(schema: Object, path: str) -> list[FieldError]:
    nodes = list(keywords.walk(schema, path))
    problems = [each for node in nodes for each in (*_keyword_errors(*node), *_topology_errors(*node))]
    if schema.get("nullable"):
        problems.append(FieldError.forbidden(f"{path}.nullable", "nullable cannot be true at the root"))
    if any(each.reason == "FieldValueForbidden" and each.field.endswith((*_UNSUPPORTED, "items")) for each in problems):
        return problems
    structural = [*_root_errors(schema, path), *_structure_errors(schema, path, "at the root")]
    structural += (each for node in nodes for each in _pattern_errors(*node))
    return problems + (structural or [each for node in nodes for each in _default_errors(*node)])


def _keyword_errors(schema: Object, path: str) -> Errors:
    for keyword in _UNSUPPORTED:
        if keyword in schema:
            yield FieldError.forbidden(f"{path}.{keyword}", f"{keyword} is not supported")
    if schema.get("type", "object") not in TYPES:
        yield FieldError.unsupported(f"{path}.type", schema["type"], TYPES)
    if isinstance(schema.get("items"), list):
        yield FieldError.forbidden(f"{path}.items", "items must be a schema object and not an array")
    if schema.get("uniqueItems"):
        why = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"
        yield FieldError.forbidden(f"{path}.uniqueItems", why)
    if "properties" in schema and schema.get("additionalProperties", True) is not True:
        why = "additionalProperties and properties are mutual exclusive"
        yield FieldError.forbidden(f"{path}.additionalProperties", why)
    if schema.get(KEEPS_UNKNOWN) is False:
        yield FieldError.invalid(f"{path}.{KEEPS_UNKNOWN}", False, "must be true or undefined")


def _topology_errors(schema: Object, path: str) -> Errors:
    for keyword, holder, choices in (
        (MAP_TYPE, "object", ("atomic", "granular")),
        (LIST_TYPE, "array", ("atomic", "set", "map")),
    ):
        if keyword in schema and schema[keyword] not in choices:
            yield FieldError.unsupported(f"{path}.{keyword}", schema[keyword], choices)
        if keyword in schema and schema.get("type") != holder:
            yield _must_be(schema, path, "type", f"must be {holder} if {keyword} is specified")
    items = keywords.item_schema(schema)
    if LIST_KEYS in schema and schema.get(LIST_TYPE) != "map":
        yield _must_be(schema, path, LIST_TYPE, f"must be map if {LIST_KEYS} is non-empty")
    if schema.get(LIST_TYPE) == "set" and items.get("type") == "object" and items.get(MAP_TYPE) != "atomic":
        why = f"must be atomic as item of a list with {LIST_TYPE}=set"
        yield FieldError.invalid(f"{path}.items.{MAP_TYPE}", items.get(MAP_TYPE), why)
    if schema.get(LIST_TYPE) == "map":
        yield from _key_errors(schema.get(LIST_KEYS, []), items, path)


def _key_errors(keys: list[str], items: Object, path: str) -> Errors:
    if not keys:
        yield FieldError.required(f"{path}.{LIST_KEYS}", f"must not be empty if {LIST_TYPE} is map")
    if items.get("type") != "object":
        why = f"must be object if parent array's {LIST_TYPE} is map"
        yield FieldError.invalid(f"{path}.items.type", items.get("type", ""), why)
        return
    for key in keys:
        place = f"{path}.items.properties[{key}]"
        if (field := items.get("properties", {}).get(key)) is None:
            yield FieldError.invalid(f"{path}.{LIST_KEYS}", keys, "entries must all be names of item properties")
        elif field.get("type") in ("array", "object"):
            why = f"must be a scalar type if parent array's {LIST_TYPE} is map"
            yield FieldError.invalid(f"{place}.type", field["type"], why)
        elif "default" not in field and key not in items.get("required", ()):
            why = f"this property is in {LIST_KEYS}, so it must have a default or be a required property"
            yield FieldError.required(f"{place}.default", why)


def _must_be(schema: Object, path: str, keyword: str, why: str) -> FieldError:
    place = f"{path}.{keyword}"
    return FieldError.invalid(place, schema[keyword], why) if keyword in schema else FieldError.required(place, why)


def _root_errors(schema: Object, path: str) -> Errors:
    if schema.get("type", "object") != "object":
        yield FieldError.invalid(f"{path}.type", schema["type"], "must be object at the root")
    if "additionalProperties" in schema:
        yield FieldError.forbidden(f"{path}.additionalProperties", "must not be used at the root")
    metadata = schema.get("properties", {}).get("metadata", {})
    if metadata.keys() - {"type", "properties", "default"} or metadata.get("properties", {}).keys() - {
        "name",
        "generateName",
    }:
        why = "must not specify anything other than name and generateName, but metadata is implicitly specified"
        yield FieldError.forbidden(f"{path}.properties[metadata]", why)


def _structure_errors(schema: Object, path: str, level: str) -> Errors:
    if schema.get(EMBEDDED) and schema.get("type") != "object":
        yield _must_be(schema, path, "type", f"must be object if {EMBEDDED} is true")
    elif not ("type" in schema or schema.get(INT_OR_STRING) or schema.get(KEEPS_UNKNOWN)):
        yield FieldError.required(f"{path}.type", f"must not be empty {level}")
    if schema.get(EMBEDDED) and not ("properties" in schema or schema.get(KEEPS_UNKNOWN)):
        why = f"must not be empty if {EMBEDDED} is true without {KEEPS_UNKNOWN}"
        yield FieldError.required(f"{path}.properties", why)
    if schema.get("type") == "array" and "items" not in schema:
        yield FieldError.required(f"{path}.items", "must be specified")
    for inner, place in keywords.parts(schema, path):
        level = "for specified array items" if place.endswith(".items") else "for specified object fields"
        yield from _structure_errors(inner, place, level)
    for condition, place in keywords.conditions(schema, path):
        if schema.get("anyOf") == _INTEGER_OR_STRING and condition in _INTEGER_OR_STRING:
            continue
        for inner, inner_place in (
            keywords.walk(condition, place) if condition.get("anyOf") != _INTEGER_OR_STRING else ()
        ):
            for keyword in filter(inner.__contains__, _NOT_IN_CONDITIONS):
                yield FieldError.forbidden(f"{inner_place}.{keyword}", "must be empty to be structural")


def _pattern_errors(schema: Object, path: str) -> Errors:
    try:
        if "pattern" in schema:
            compile_pattern(schema["pattern"])
    except ValueError as error:
        why = f"must be a valid regular expression, but isn't: {error}"
        yield FieldError.invalid(f"{path}.pattern", schema["pattern"], why)


def _default_errors(schema: Object, path: str) -> Errors:
    if "default" in schema:
        default, pruner = schema["default"], Pruner(defaults=False)
        try:
            pruner.value(schema, default)
        except Mismatch as mismatch:
            yield FieldError.invalid(f"{path}.default", default, f"must result in valid metadata: {mismatch}")
        if pruner.unknown:
            yield FieldError.invalid(f"{path}.default", default, "must not have unknown fields")
        yield from value_errors(schema, default, f"{path}.default")
