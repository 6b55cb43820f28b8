"""Turns a JSON value into what is stored for a custom resource: without unknown fields, and with defaults."""

from typing import Any

from kubesim.apiserver.crds.keywords import EMBEDDED, KEEPS_UNKNOWN, field_schema, item_schema
from kubesim.apiserver.decoding import Mismatch, decoder_for, unknown_fields
from kubesim.kube.objects import Object
from kubesim.kube.schema import shape_of

_OPEN = {KEEPS_UNKNOWN: True}


class Pruner:
    """Its results share nothing with its inputs. Raises Mismatch for `metadata` that cannot be read."""

    def __init__(self, *, defaults: bool = True) -> None:
        self.unknown: list[str] = []  # the paths of the fields left out
        self._defaults = defaults

    def resource(self, schema: Object, obj: Object) -> Object:
        return {"metadata": {}, **self._fields(schema, obj, "", is_resource=True)}

    def value(self, schema: Object, value: Any, path: str = "") -> Any:
        if type(value) is dict:
            return self._fields(schema, value, f"{path}." if path else "", is_resource=schema.get(EMBEDDED, False))
        if type(value) is list:
            items = {**item_schema(schema), **_OPEN} if schema.get(KEEPS_UNKNOWN) else item_schema(schema)
            return [self.value(items, self._or_default(items, each), f"{path}[{i}]") for i, each in enumerate(value)]
        return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**63 else value

    def _or_default(self, schema: Object, value: Any) -> Any:
        return schema.get("default") if value is None and self._defaults and not schema.get("nullable") else value

    def _fields(self, schema: Object, obj: Object, prefix: str, *, is_resource: bool) -> Object:
        result: Object = {}
        for name, value in obj.items():
            if is_resource and name == "metadata":
                result[name] = self._metadata(value, prefix + name)
            elif is_resource and name in ("apiVersion", "kind"):
                result[name] = value
            elif (inner := field_schema(schema, name)) is None and not schema.get(KEEPS_UNKNOWN):
                self.unknown.append(prefix + name)
            elif not inner:
                result[name] = self.value(_OPEN if inner is None else inner, value, prefix + name)
            elif (value := self._or_default(inner, value)) is not None or inner.get("nullable"):
                result[name] = self.value(inner, value, prefix + name)
        for name, inner in schema.get("properties", {}).items() if self._defaults else ():
            if "default" in inner and name not in result:
                result[name] = self.value(inner, inner["default"], prefix + name)
        return result

    def _metadata(self, value: Any, path: str) -> Any:
        shape = shape_of("meta.v1.ObjectMeta")
        unknown: list[str] = []
        try:
            metadata = decoder_for(shape)({} if value is None else value, unknown)
        except Mismatch as mismatch:
            mismatch.path.insert(0, path)
            raise
        if unknown:
            self.unknown += unknown_fields(shape, value, path)
        return metadata
