"""Checks a custom resource against its schema. CEL rules are not run."""

import math
from collections.abc import Iterator
from typing import Any

import orjson

from kubesim.apiserver.crds.keywords import EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, field_schema, item_schema
from kubesim.apiserver.crds.patterns import MATCH_SECONDS, has_format, has_pattern
from kubesim.kube.errors import ApiError, FieldError, quoted
from kubesim.kube.objects import Object

Errors = Iterator[FieldError]

NOTHING: Any = object()
_ROOT = "<nil>"
_TYPE_NAMES = {dict: "object", list: "array", str: "string", int: "integer", float: "number", bool: "boolean"}


def value_errors(schema: Object, value: Any, path: str = "", old: Any = NOTHING) -> Errors:
    """What an update leaves as it was is not checked again, so that a stricter schema does not trap old objects."""
    if (type(value) is type(old) and value == old) or (value is None and schema.get("nullable")):
        return
    found = _TYPE_NAMES.get(type(value), "null")
    wanted = "integer,string" if schema.get(INT_OR_STRING) else schema.get("type", found)
    if found not in wanted and (found, wanted) != ("integer", "number"):
        yield _wrong_type(path, wanted, found)
    if "enum" in schema and not any(each == value and (each is value or found != "boolean") for each in schema["enum"]):
        choices = (each if type(each) is str else quoted(each) for each in schema["enum"])
        yield FieldError.unsupported(path, value, choices)
    if found == "object":
        yield from _object_errors(schema, value, path, old if type(old) is dict else {})
    elif found == "array":
        yield from _array_errors(schema, value, path, old if type(old) is list else [])
    elif found == "string":
        yield from _string_errors(schema, value, path)
    elif found in ("integer", "number"):
        yield from _number_errors(schema, value, path)
    if value is not None:
        yield from _combination_errors(schema, value, path)


def _invalid(path: str, value: Any, rule: str) -> FieldError:
    return FieldError.invalid(path or _ROOT, value, f"{path} in body {rule}")


def _wrong_type(path: str, wanted: str, found: str) -> FieldError:
    problem = _invalid(path, found, f"must be of type {wanted}: {quoted(found)}")
    return problem._replace(reason="FieldValueTypeInvalid")


def _string_errors(schema: Object, text: str, path: str) -> Errors:
    try:
        if len(text) > schema.get("maxLength", math.inf):
            yield FieldError.too_long(path, schema["maxLength"])
        elif len(text) < schema.get("minLength", 0):
            yield _invalid(path, text, f"should be at least {schema['minLength']} chars long")
        elif "pattern" in schema and not has_pattern(schema["pattern"], text):
            yield _invalid(path, text, f"should match '{schema['pattern']}'")
    except TimeoutError:
        why = f"{path}: kubesim gave up matching the pattern '{schema['pattern']}' after {MATCH_SECONDS} s"
        raise ApiError(422, "Invalid", why) from None
    if "format" in schema and not has_format(schema["format"], text):
        yield _wrong_type(path, schema["format"], text)


def _number_errors(schema: Object, number: float, path: str) -> Errors:
    for keyword, sign, word in (("Maximum", 1, "less"), ("Minimum", -1, "greater")):
        if (bound := schema.get(keyword.lower())) is not None:
            exclusive = schema.get(f"exclusive{keyword}")
            if sign * number > sign * bound or (exclusive and number == bound):
                yield _invalid(path, number, f"should be {word} than {'' if exclusive else 'or equal to '}{bound}")
    if (factor := schema.get("multipleOf")) and abs(math.remainder(number, factor)) > abs(factor) * 1e-9:
        yield _invalid(path, number, f"should be a multiple of {factor}")


def _size_errors(schema: Object, size: int, path: str, unit: str) -> Errors:
    if size > (most := schema.get(f"max{unit}", math.inf)):
        yield FieldError.too_many(path or _ROOT, size, most)
    if size < (least := schema.get(f"min{unit}", 0)):
        yield _invalid(path, size, f"should have at least {least} {unit.lower()}")


def _object_errors(schema: Object, obj: Object, path: str, old: Object) -> Errors:
    prefix = f"{path}." if path else ""
    yield from _size_errors(schema, len(obj), path, "Properties")
    for name, value in obj.items():
        if inner := field_schema(schema, name):
            yield from value_errors(inner, value, prefix + name, old.get(name, NOTHING))
    for name in schema.get("required", ()):
        if name not in obj:
            yield FieldError.required(prefix + name)
    for name in ("apiVersion", "kind") if schema.get(EMBEDDED) else ():
        if name not in obj:
            yield FieldError.required(prefix + name, "must not be empty")
        elif not obj[name] or type(obj[name]) is not str:
            yield FieldError.invalid(prefix + name, obj[name], "must be a string that is not empty")


def _identity(schema: Object, item: Any) -> bytes:
    if LIST_KEYS in schema and type(item) is dict:
        item = {key: item[key] for key in schema[LIST_KEYS] if key in item}
    return orjson.dumps(item, option=orjson.OPT_SORT_KEYS)


def _array_errors(schema: Object, items: list[Any], path: str, old: list[Any]) -> Errors:
    yield from _size_errors(schema, len(items), path, "Items")
    is_keyed = schema.get(LIST_TYPE, "atomic") != "atomic"
    before = {_identity(schema, item): item for item in old} if LIST_KEYS in schema else {}
    seen = set()
    for index, item in enumerate(items):
        identity = _identity(schema, item) if is_keyed else b""
        yield from value_errors(item_schema(schema), item, f"{path}[{index}]", before.get(identity, NOTHING))
        if is_keyed and identity in seen:
            yield FieldError.duplicate(f"{path}[{index}]", orjson.loads(identity))
        seen.add(identity)


def _combination_errors(schema: Object, value: Any, path: str) -> Errors:
    def failed(rule: str) -> FieldError:
        return FieldError.invalid(_ROOT, "", f"{quoted(path)} must {rule}")

    for keyword in ("anyOf", "oneOf", "allOf"):
        if keyword not in schema:
            continue
        results = [list(value_errors(each, value, path)) for each in schema[keyword]]
        passed = results.count([])
        if keyword == "allOf" and passed < len(results):
            yield from (problem for result in results for problem in result)
            yield failed(f"validate all the schemas (allOf){'' if passed else '. None validated'}")
        elif keyword == "anyOf" and not passed:
            yield failed("validate at least one schema (anyOf)")
            yield from min(results, key=len)
        elif keyword == "oneOf" and passed != 1:
            found = f"{passed} valid alternatives" if passed else "none valid"
            yield failed(f"validate one and only one schema (oneOf). Found {found}")
            yield from min(results, key=len)
    if "not" in schema and not any(value_errors(schema["not"], value, path)):
        yield failed("not validate the schema (not)")
