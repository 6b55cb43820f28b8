"""What ownership needs to know of a type: which parts can have owners of their own, and what names a list's items."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any

import orjson

from kubesim.kube.objects import Object
from kubesim.kube.schema import Field, Shape, shape_of

_SCALARS = {
    **dict.fromkeys(("string", "bytes"), "string"),
    **dict.fromkeys(("bool", "boolean"), "boolean"),
    **dict.fromkeys(("int32", "int64", "float64", "integer", "number"), "numeric"),
    **dict.fromkeys(("Quantity", "IntOrString", "Time", "MicroTime"), "scalar"),
}


@dataclass(eq=False)
class Layout:
    holds: str  # map, list, string, numeric, boolean, scalar or anything
    divisible: Any = None  # dict or list, if a value of that type is not owned as one piece
    fields: dict[str, "Layout"] = field(default_factory=dict, repr=False)
    item: "Layout | None" = field(default=None, repr=False)  # of a list, or of a map's keys beyond `fields`
    keys: tuple[tuple[str, Any], ...] = ()  # of a list of maps: the fields that name an item, with their defaults

    @cached_property
    def _branches(self) -> dict[str, "Layout"]:
        return {name: each for name, each in self.fields.items() if each.divisible}

    def branches_in(self, value: Object) -> Iterable[str]:
        """The keys of a map whose values may have parts of their own."""
        if self.item and self.item.divisible:
            return value
        return () if self._branches.keys().isdisjoint(value) else filter(self._branches.__contains__, value)

    def child(self, name: str) -> "Layout":
        return self.fields.get(name) or self.item or OPAQUE

    def step_of(self, item: Any) -> str:
        """The key of a list's item in a field set."""
        if not self.keys or type(item) is not dict:
            return "v:" + _json(item)
        try:
            if len(self.keys) == 1:
                return _keyed_step(self, item.get(*self.keys[0]))
            return _keyed_step(self, *starmap(item.get, self.keys))
        except TypeError:  # Not hashable, and so not valid either.
            return _keyed_step.__wrapped__(self, *starmap(item.get, self.keys))

    def outline(self, value: Any) -> Hashable:
        """All that a value's field set depends on: its keys, its items' names, and which of its leaves are zero."""
        if type(value) is not self.divisible or not value:
            return value is None
        if type(value) is list:
            return *map(self.step_of, value), *map(self.child("").outline, value)
        parts = [*value, *map(bool, value.values())]
        if self.item and self.item.divisible:
            parts += [self.child(name).outline(each) for name, each in value.items()]
        elif branches := self._branches:
            for name in value:
                if name in branches:
                    parts.append(branches[name].outline(value[name]))
        return tuple(parts)


def _json(value: Any) -> str:
    text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
    return text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")


@lru_cache(maxsize=4096, typed=True)
def _keyed_step(layout: Layout, *values: Any) -> str:
    return "k:" + _json({name: each for (name, _), each in zip(layout.keys, values, strict=True) if each is not None})


OPAQUE = Layout("anything")
# Where no schema says otherwise, maps are owned key by key and lists whole.
UNTYPED = Layout("anything", dict)
UNTYPED.item = UNTYPED

_structs: dict[tuple[Shape, bool], Layout] = {}


def layout_of_shape(shape: Shape, facts: Field | None = None) -> Layout:
    atomic = facts.map_type == "atomic" if facts and facts.map_type else shape.atomic
    if shape.kind == "struct":
        if (shape, atomic) not in _structs:
            # Registered before its fields are read, because a type may contain itself.
            layout = _structs[shape, atomic] = Layout("map", None if atomic else dict)
            layout.fields = {name: layout_of_shape(each.shape, each) for name, each in shape.fields.items()}
        return _structs[shape, atomic]
    if shape.item is None:
        return Layout(_SCALARS[shape.kind]) if shape.kind in _SCALARS else OPAQUE
    item = layout_of_shape(shape.item)
    if shape.kind == "map":
        return Layout("map", None if atomic else dict, item=item)
    if not facts or facts.list_type == "atomic" or not (facts.list_type or "merge" in facts.patch_strategy):
        return Layout("list", item=item)
    names = facts.list_keys or filter(None, [facts.patch_key])
    return Layout("list", list, item=item, keys=tuple((name, shape.item.fields[name].default) for name in names))


def layout_of_schema(schema: Any, *, is_resource: bool = False, keeps_unknown: bool = False) -> Layout:
    """Of a CRD's structural schema."""
    if not isinstance(schema, dict):
        return UNTYPED
    keeps_unknown = keeps_unknown or schema.get("x-kubernetes-preserve-unknown-fields", False)
    if (kind := schema.get("type", "")) == "array":
        return _list_of_schema(schema, keeps_unknown)
    if kind != "object" and not is_resource:
        return Layout(_SCALARS[kind]) if kind in _SCALARS else UNTYPED
    fields = {name: layout_of_schema(each) for name, each in schema.get("properties", {}).items()}
    others = schema.get("additionalProperties")
    item = layout_of_schema(others) if others or keeps_unknown or not (fields or is_resource) else None
    if is_resource or schema.get("x-kubernetes-embedded-resource"):
        metadata = layout_of_shape(shape_of("meta.v1.ObjectMeta"))
        fields.update(apiVersion=Layout("string"), kind=Layout("string"), metadata=metadata)
    return Layout("map", None if schema.get("x-kubernetes-map-type") == "atomic" else dict, fields, item)


def _list_of_schema(schema: Object, keeps_unknown: bool) -> Layout:
    item = layout_of_schema(schema.get("items"), keeps_unknown=keeps_unknown)
    if schema.get("x-kubernetes-list-type", "atomic") == "atomic":
        return Layout("list", item=item)
    properties = schema["items"].get("properties", {})
    keys = tuple((name, properties[name].get("default")) for name in schema.get("x-kubernetes-list-map-keys", ()))
    return Layout("list", list, item=item, keys=keys)
