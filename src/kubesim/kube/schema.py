"""The API's schema facts, from the table that `tools/schema_facts.py` generates, compiled per type on first use."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource


@dataclass(eq=False, slots=True)
class Shape:
    """The form of a value. `kind` is "struct", "list", "map", or a leaf's name: "string", "int32", "Quantity"..."""

    kind: str
    name: str = ""  # of a struct: "core.v1.Pod"
    fields: dict[str, "Field"] = field(default_factory=dict, repr=False)
    item: "Shape | None" = None  # of a list or a map
    atomic: bool = False


@dataclass(eq=False, slots=True)
class Field:
    shape: Shape
    pointer: bool = False
    pb: tuple[int, ...] = ()  # protobuf field numbers; more than one inside an inlined struct
    omitempty: bool = False
    omitzero: bool = False
    required: bool = False
    default: Any = None
    enum: tuple[str, ...] = ()
    patch_strategy: str = ""
    patch_key: str = ""
    list_type: str = ""
    list_keys: tuple[str, ...] = ()
    map_type: str = ""


@cache
def table() -> Object:
    """`{version, resources, kinds, types}`, as generated."""
    facts: Object = orjson.loads(Path(__file__).with_name("schema.json").read_bytes())
    return facts


_shapes: dict[str, Shape] = {}


def shape_of(type_name: str) -> Shape:
    """The shape of a type spelt as in Go: "core.v1.Pod", "[]string", "map[]Quantity"."""
    type_name = type_name.removeprefix("*")
    if known := _shapes.get(type_name):
        return known
    if type_name.startswith(("[]", "map[]")):
        container, _, item = type_name.partition("[]")
        return _shapes.setdefault(type_name, Shape(container or "list", item=shape_of(item)))
    if (facts := table()["types"].get(type_name)) is None:
        return _shapes.setdefault(type_name, Shape(type_name))
    # Registered before its fields are read, because a type may contain itself.
    shape = _shapes[type_name] = Shape("struct", type_name, atomic=facts.get("atomic", False))
    shape.fields = {name: _field(each) for name, each in facts["fields"].items()}
    return shape


def shape_of_kind(api_version: str, kind: str) -> Shape | None:
    type_name = table()["kinds"].get(f"{api_version}/{kind}")
    return shape_of(type_name) if type_name else None


@cache
def builtin_resources() -> dict[Resource, Object]:
    """Every resource that Kubernetes serves, with its discovery entry."""
    return {
        Resource(api_version, entry["name"], entry["kind"], entry["namespaced"]): entry
        for api_version, entries in table()["resources"].items()
        for entry in entries
        if "/" not in entry["name"]
    }


def _field(facts: Object) -> Field:
    return Field(
        shape_of(facts["type"]),
        pointer=facts["type"].startswith("*"),
        pb=tuple(facts.get("pb", ())),
        omitempty=facts.get("omitempty", False),
        omitzero=facts.get("omitzero", False),
        required=facts.get("required", False),
        default=facts.get("default"),
        enum=tuple(facts.get("enum", ())),
        patch_strategy=facts.get("patchStrategy", ""),
        patch_key=facts.get("patchKey", ""),
        list_type=facts.get("listType", ""),
        list_keys=tuple(facts.get("listKeys", ())),
        map_type=facts.get("mapType", ""),
    )
