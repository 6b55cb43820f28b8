"""The strategy of one version of a custom resource."""

import base64
from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import sha256
from itertools import islice
from typing import Any

import orjson

from kubesim.apiserver.crds.keywords import schema_of
from kubesim.apiserver.crds.printing import columns_of_version
from kubesim.apiserver.crds.pruning import Pruner
from kubesim.apiserver.crds.value_rules import NOTHING, value_errors
from kubesim.apiserver.decoding import Mismatch
from kubesim.apiserver.ownership.layout import Layout, layout_of_schema
from kubesim.apiserver.record import Record
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.request import Request
from kubesim.apiserver.strategy import Strategy, copy_part, field_at
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object, dig, is_terminating
from kubesim.kube.resources import CRDS, Resource
from kubesim.kube.writes import APPLY_PATCH, JSON_PATCH, MERGE_PATCH

MAX_REPORTED_ERRORS = 1000
_VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]
_SUBRESOURCE_KINDS: dict[str, Object] = {
    "status": {},
    "scale": {"group": "autoscaling", "version": "v1", "kind": "Scale"},
}


def names_of(crd: Object) -> Object:
    accepted: Object = crd["status"].get("acceptedNames", {})
    return accepted if accepted.get("kind") else crd["spec"]["names"]


def storage_version(crd: Object) -> Object:
    versions: list[Object] = crd["spec"]["versions"]
    return max(versions, key=lambda version: version["storage"])


class CustomStrategy(Strategy):
    """Objects pass between versions as they are, but for `apiVersion`: no conversion webhook is called."""

    is_builtin = False
    counts_generations = True
    needs_version_to_update = True
    patch_types = (JSON_PATCH, MERGE_PATCH, APPLY_PATCH)

    def __init__(
        self, definition: Record, version: Object, registry: Registry, on_removal: Callable[[str], None]
    ) -> None:
        crd = definition.obj
        spec, self._names = crd["spec"], names_of(crd)
        namespaced = spec["scope"] == "Namespaced"
        resource = Resource(
            f"{spec['group']}/{version['name']}", spec["names"]["plural"], self._names["kind"], namespaced
        )
        super().__init__(resource, registry)
        self._defined_at, self._on_removal = definition.revision, on_removal
        self._subresources = version.get("subresources", {})
        self._schemas = {f"{spec['group']}/{each['name']}": schema_of(each) for each in spec["versions"]}
        self._stored_as = f"{spec['group']}/{storage_version(crd)['name']}"
        self._schema = self.custom_schema = schema_of(version)
        self.list_kind = self._names.get("listKind", self.list_kind)
        self.scale_paths = self._subresources.get("scale")
        self.columns = columns_of_version(version)
        paths = (each["jsonPath"][1:] for each in version.get("selectableFields", ()))
        self.selectable_fields = {path: field_at(path) for path in paths}
        self.blank = {"metadata": {}}

    @cached_property
    def discovery(self) -> dict[str, Object]:
        resource = self.resource
        common: Object = {
            "name": resource.plural,
            "singularName": "",
            "namespaced": resource.namespaced,
            "kind": resource.kind,
        }
        digest = sha256(f"{self._stored_as}/{resource.kind}".encode()).digest()
        own: Object = {
            **common,
            "singularName": self._names.get("singular", ""),
            "verbs": _VERBS,
            **{key: self._names[key] for key in ("shortNames", "categories") if key in self._names},
            "storageVersionHash": base64.b64encode(digest[:8]).decode(),
        }
        subresources = {
            name: {**common, "name": f"{resource.plural}/{name}", **kind, "verbs": ["get", "patch", "update"]}
            for name, kind in _SUBRESOURCE_KINDS.items()
            if name in self._subresources
        }
        return {"": own, **subresources}

    @cached_property
    def layout(self) -> Layout:
        return layout_of_schema(self._schema, is_resource=True)

    def unwritable_fields(self, subresource: str) -> tuple[str, ...]:
        return ("metadata", "spec") if subresource == "status" else super().unwritable_fields(subresource)

    def decode(self, body: Any) -> tuple[Object, list[str]]:
        pruner = Pruner()
        obj = pruner.resource(self._schema, body)
        return {**obj, "apiVersion": self.resource.api_version, "kind": self.resource.kind}, sorted(pruner.unknown)

    def to_storage(self, obj: Object) -> Object:
        if obj["apiVersion"] == self._stored_as:
            return obj
        return self._pruned({**obj, "apiVersion": self._stored_as}, defaults=True)

    def from_storage(self, obj: Object) -> Object:
        """What was stored under an earlier schema is pruned and defaulted as it is read."""
        if int(obj["metadata"].get("resourceVersion", 0)) < self._defined_at:
            obj = self._pruned(obj, defaults=True)
        if obj["apiVersion"] == self.resource.api_version:
            return obj
        return self._pruned({**obj, "apiVersion": self.resource.api_version}, defaults=False)

    def _pruned(self, obj: Object, *, defaults: bool) -> Object:
        schema = self._schemas.get(obj["apiVersion"], self._schema)
        try:
            content = Pruner(defaults=defaults).resource(schema, {**obj, "metadata": None})
        except Mismatch:  # The schema has come to call a field an embedded resource, and what it holds is none.
            return obj
        return {"kind": obj["kind"], "apiVersion": obj["apiVersion"], **content, "metadata": obj["metadata"]}

    def encode(self, record: Record) -> bytes:
        if record.revision < self._defined_at:
            return orjson.dumps(self.from_storage(record.obj))
        return super().encode(record)

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        if not (definition := self.registry.store.get(CRDS.name, ("", self.storage))):
            raise ApiError.no_such_path()
        if is_terminating(definition.obj):
            why = "create not allowed while custom resource definition is terminating"
            raise ApiError.forbidden(self.resource, obj["metadata"].get("name", ""), why)
        if "status" in self._subresources:
            self.reset_status(obj)

    def reset_status(self, obj: Object) -> None:
        obj.pop("status", None)
        if "default" in (status := self._schema.get("properties", {}).get("status", {})):
            obj["status"] = Pruner().value(status, status["default"])

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        for field in (new["metadata"].keys() | old["metadata"].keys()) - {"managedFields"}:
            copy_part(old["metadata"], new["metadata"], field)

    def starts_generation(self, new: Object, old: Object) -> bool:
        return {**new, "metadata": None} != {**old, "metadata": None}

    def validate(self, obj: Object) -> Iterator[FieldError]:
        return self.validate_update(obj, NOTHING)

    def validate_update(self, new: Object, old: Object) -> Iterator[FieldError]:
        yield from islice(value_errors(self._schema, new, "", old), MAX_REPORTED_ERRORS)
        for field in ("specReplicasPath", "statusReplicasPath") if self.scale_paths else ():
            path = self._subresources["scale"][field]
            count = dig(new, *path.split(".")[1:])
            if count is not None and not (type(count) is int and 0 <= count < 2**31):
                yield FieldError.invalid(path, count, "should be a non-negative integer of 32 bits")

    def validate_status_update(self, new: Object, old: Object) -> Iterator[FieldError]:
        return self.validate_update(new, old)

    def after_write(self, new: Object | None, old: Object | None) -> None:
        if new is None:
            self._on_removal(self.storage)
