"""Named schemas in OpenAPI v3's form: from the schema table for built-in kinds, and from CRDs for the others."""

from collections.abc import Iterable
from functools import cache

from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object
from kubesim.kube.schema import Field, Shape, shape_of, shape_of_kind, table

REF = "#/components/schemas/"
GVK = "x-kubernetes-group-version-kind"

_META = "io.k8s.apimachinery.pkg.apis.meta"
_EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions"
_PACKAGES = {
    "meta": _META,
    "apiextensions": _EXTENSIONS,
    "apiregistration": "io.k8s.kube-aggregator.pkg.apis.apiregistration",
}
_STRING = {"type": "string"}
_PRIMITIVES: dict[str, Object] = {
    "string": _STRING,
    "bool": {"type": "boolean"},
    "int32": {"type": "integer", "format": "int32"},
    "int64": {"type": "integer", "format": "int64"},
    "float64": {"type": "number", "format": "double"},
    "bytes": {"type": "string", "format": "byte"},
    "StringList": {"type": "array", "items": _STRING},
}
_NAMED_LEAVES: dict[str, tuple[str, Object]] = {
    "Quantity": ("io.k8s.apimachinery.pkg.api.resource", {"oneOf": [_STRING, {"type": "number"}]}),
    "IntOrString": (
        "io.k8s.apimachinery.pkg.util.intstr",
        {"format": "int-or-string", "oneOf": [{"type": "integer"}, _STRING]},
    ),
    "Time": (f"{_META}.v1", {"type": "string", "format": "date-time"}),
    "MicroTime": (f"{_META}.v1", {"type": "string", "format": "date-time"}),
    "FieldsV1": (f"{_META}.v1", {"type": "object"}),
    "RawExtension": ("io.k8s.apimachinery.pkg.runtime", {"type": "object"}),
}
_ANY_VALUE: tuple[str, Object] = f"{_EXTENSIONS}.v1", {}


def _name(shape: Shape) -> str:
    if shape.kind != "struct":
        return f"{_NAMED_LEAVES.get(shape.kind, _ANY_VALUE)[0]}.{shape.kind}"
    package, _, rest = shape.name.partition(".")
    return f"{_PACKAGES.get(package, f'io.k8s.api.{package}')}.{rest}"


def _use(shape: Shape, enum: tuple[str, ...] = ()) -> Object:
    if shape.item:
        container, slot = ("array", "items") if shape.kind == "list" else ("object", "additionalProperties")
        return {"type": container, slot: _use(shape.item, enum)}
    if primitive := _PRIMITIVES.get(shape.kind):
        return {**primitive, "enum": list(enum)} if enum else primitive
    return {"$ref": REF + _name(shape)}


def _property(field: Field) -> Object:
    use = _use(field.shape, field.enum)
    notes = {
        "x-kubernetes-list-map-keys": list(field.list_keys),
        "x-kubernetes-list-type": field.list_type,
        "x-kubernetes-map-type": field.map_type,
        "x-kubernetes-patch-merge-key": field.patch_key,
        "x-kubernetes-patch-strategy": field.patch_strategy,
    }
    extras: Object = {key: value for key, value in notes.items() if value}
    if field.default is not None:
        extras["default"] = field.default
    return {"allOf": [use], **extras} if "$ref" in use and extras else {**use, **extras}


def gvk(api_version: str, kind: str) -> Object:
    group, _, version = api_version.rpartition("/")
    return {"group": group, "version": version, "kind": kind}


@cache
def _kinds_by_type() -> dict[str, list[Object]]:
    kinds: dict[str, list[Object]] = {}
    for key, type_name in table()["kinds"].items():
        kinds.setdefault(type_name, []).append(gvk(*key.rsplit("/", 1)))
    return kinds


@cache
def _definition(shape: Shape) -> Object:
    if shape.kind != "struct":
        return _NAMED_LEAVES.get(shape.kind, _ANY_VALUE)[1]
    parts = {
        "type": "object",
        "required": [name for name, field in shape.fields.items() if field.required],
        "properties": {name: _property(field) for name, field in sorted(shape.fields.items())},
        "x-kubernetes-map-type": "atomic" if shape.atomic else "",
        GVK: _kinds_by_type().get(shape.name),
    }
    return {key: value for key, value in parts.items() if value}


def _collect(shape: Shape, found: Object) -> None:
    if shape.item:
        _collect(shape.item, found)
    elif shape.kind not in _PRIMITIVES and (name := _name(shape)) not in found:
        found[name] = _definition(shape)
        for field in shape.fields.values():
            _collect(field.shape, found)


def _custom(strategy: Strategy, schema: Object, found: Object) -> None:
    resource = strategy.resource
    package = ".".join([*reversed(resource.group.split(".")), resource.version])
    items = {"type": "array", "items": {"$ref": f"{REF}{package}.{resource.kind}"}}
    list_schema: Object = {"type": "object", "required": ["items"], "properties": {"items": items}}
    for kind, own, meta in ((resource.kind, schema, "ObjectMeta"), (strategy.list_kind, list_schema, "ListMeta")):
        _collect(metadata := shape_of(f"meta.v1.{meta}"), found)
        properties = {**own.get("properties", {}), "apiVersion": _STRING, "kind": _STRING, "metadata": _use(metadata)}
        found[f"{package}.{kind}"] = {**own, "properties": properties, GVK: [gvk(resource.api_version, kind)]}


def definitions(strategies: Iterable[Strategy]) -> Object:
    """Of these resources, their lists, their subresources, and all that they refer to."""
    found: Object = {}
    for strategy in strategies:
        if strategy.custom_schema is not None:
            _custom(strategy, strategy.custom_schema, found)
        kinds = [(strategy.resource.api_version, strategy.list_kind)]
        for api_version, kind in (*kinds, *map(strategy.kind_at, strategy.discovery)):
            if shape := shape_of_kind(api_version, kind):
                _collect(shape, found)
    return found
