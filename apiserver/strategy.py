"""What is special about one resource. The registry owns the order of steps; a strategy overrides only its rules."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson

from kubesim.apiserver.decoding import decoder_for, unknown_fields, zero_value
from kubesim.apiserver.ownership.layout import Layout, layout_of_shape
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Request
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import Resource
from kubesim.kube.schema import Shape, shape_of_kind, table
from kubesim.kube.writes import APPLY_PATCH, JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH

if TYPE_CHECKING:
    from kubesim.apiserver.registry import Registry
    from kubesim.apiserver.tables.columns import Columns

SelectableField = Callable[[Object], str]

_UNWRITABLE = {
    ("pods", "status"): ("spec", "metadata.deletionTimestamp", "metadata.ownerReferences"),
    ("pods", "resize"): ("metadata", "status"),
    ("pods", "ephemeralcontainers"): ("metadata", "status"),
    ("deployments.apps", "status"): ("spec", "metadata.labels"),
    ("certificatesigningrequests.certificates.k8s.io", "approval"): ("spec", "status.certificate"),
}


def field_at(path: str, absent: str = "") -> SelectableField:
    keys = path.split(".")

    def text(obj: Object) -> str:
        value = dig(obj, *keys)
        return absent if value is None else value if isinstance(value, str) else orjson.dumps(value).decode()

    return text


class Strategy:
    """Alone, it serves a kind that is stored and checked against its schema, and nothing more.

    The hooks get an object of their own to change. `old` is the stored one, and so is any part copied from it.
    """

    name_rule = staticmethod(syntax.dns_subdomain)
    selectable_fields: Mapping[str, SelectableField] = {}  # beside metadata.name and metadata.namespace
    counts_generations = False
    creates_on_update = False
    needs_version_to_update = False
    returns_deleted = False  # DELETE answers with the object instead of a Status
    default_propagation = "Background"
    is_builtin = True
    patch_types: tuple[str, ...] = (JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, APPLY_PATCH)
    custom_schema: Object | None = None  # of a kind that is not built in, as its CRD gives it
    scale_paths: Object | None = None  # likewise: its `subresources.scale`
    deprecation = ""  # a warning for every request
    columns: "Columns | None" = None  # of a kind that is not built in; `tables` has the others

    def __init__(self, resource: Resource, registry: "Registry") -> None:
        self.resource = resource
        self.registry = registry
        self.storage = resource.name
        self.list_kind = f"{resource.kind}List"
        self._type_meta = orjson.dumps({"kind": resource.kind, "apiVersion": resource.api_version})[:-1] + b","

    @cached_property
    def discovery(self) -> dict[str, Object]:
        """Discovery entries by subresource; the resource's own is under ""."""
        entries = ((each["name"].partition("/"), each) for each in table()["resources"][self.resource.api_version])
        return {subresource: each for (plural, _, subresource), each in entries if plural == self.resource.plural}

    def kind_at(self, subresource: str) -> tuple[str, str]:
        """The API version and kind of a subresource's bodies."""
        entry = self.discovery[subresource]
        own = "/".join(filter(None, (entry.get("group"), entry.get("version"))))
        return own or self.resource.api_version, entry["kind"]

    @cached_property
    def shape(self) -> Shape:
        shape = shape_of_kind(self.resource.api_version, self.resource.kind)
        assert shape, f"{self.resource.kind} is not in the schema table"
        return shape

    def decode(self, body: Any) -> tuple[Object, list[str]]:
        """A defaulted copy, and the paths of the unknown fields left out of it. Raises Mismatch."""
        unknown: list[str] = []
        obj = decoder_for(self.shape)(body, unknown)
        return obj, list(unknown_fields(self.shape, body)) if unknown else unknown

    @cached_property
    def blank(self) -> Object:
        """The kind's zero value, without defaults: what a bookmark carries, and what a creation is a change from."""
        return zero_value(self.shape)

    @cached_property
    def layout(self) -> Layout:
        return layout_of_shape(self.shape)

    @property
    def replicas_path(self) -> tuple[str, ...]:
        return tuple((self.scale_paths or {}).get("specReplicasPath", ".spec.replicas").split(".")[1:])

    def unwritable_fields(self, subresource: str) -> tuple[str, ...]:
        """What a write through this subresource, or through none, comes to own nothing of."""
        if special := _UNWRITABLE.get((self.storage, subresource)):
            return special
        return ("spec",) if subresource == "status" else ("status",) if "status" in self.discovery else ()

    def to_storage(self, obj: Object) -> Object:
        """For a kind that is stored as another version. The hooks see the served form."""
        return obj

    def from_storage(self, obj: Object) -> Object:
        return obj

    def encode(self, record: Record) -> bytes:
        stored = record.json
        return stored if stored.startswith(self._type_meta) else orjson.dumps(self.from_storage(record.obj))

    def encode_item(self, record: Record) -> bytes:
        """As an item of a list, where a built-in object does not repeat its kind."""
        encoded = self.encode(record)
        if self.is_builtin and encoded.startswith(self._type_meta):
            return b"{" + encoded[len(self._type_meta) :]
        return encoded

    def index_terms(self, stored: Object) -> tuple[Hashable, ...]:
        """What `Store.find` finds this object by. A `(field, value)` pair also speeds up that field's selector."""
        return ()

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        if "status" in self.discovery:
            self.reset_status(obj)

    def reset_status(self, obj: Object) -> None:
        obj["status"] = decoder_for(self.shape.fields["status"].shape)({}, [])

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        if "status" in self.discovery:
            copy_part(old, new, "status")

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        for part in (new.keys() | old.keys()) - {"metadata", "status"}:
            copy_part(old, new, part)

    def starts_generation(self, new: Object, old: Object) -> bool:
        return new.get("spec") != old.get("spec")

    def validate(self, obj: Object) -> Iterable[FieldError]:
        """Checks a new object, and by default an updated one too."""
        return ()

    def validate_update(self, new: Object, old: Object) -> Iterable[FieldError]:
        return self.validate(new)

    def validate_status_update(self, new: Object, old: Object) -> Iterable[FieldError]:
        return ()

    def validate_subresource_update(self, new: Object, old: Object, subresource: str) -> Iterable[FieldError]:
        """For a subresource other than `status`."""
        return self.validate_update(new, old)

    def grace_seconds(self, obj: Object, asked: int | None) -> int | None:
        """How long a deletion waits for the object to end by itself. None for a kind that never waits."""
        return None

    def prepare_for_delete(self, obj: Object, request: Request) -> bool:
        """May replace top-level parts of the object. True for a kind that is marked first, whatever its finalizers."""
        return False

    def is_held(self, obj: Object) -> bool:
        """Whether anything but its grace period keeps a deleted object."""
        return bool(obj["metadata"].get("finalizers"))

    def after_write(self, new: Object | None, old: Object | None) -> None:
        """Runs in the write's transaction, and may make more writes. `new` is None once the object has gone."""


def copy_part(source: Object, target: Object, part: str) -> None:
    if part in source:
        target[part] = source[part]
    else:
        target.pop(part, None)
