"""The forms in which a client can ask for objects: whole, as their metadata, or as a Table."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import orjson
from aiohttp import web

from kubesim.apiserver.http.responses import YAML
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Scale
from kubesim.apiserver.strategy import Strategy
from kubesim.apiserver.tables import SCALE, columns_of
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.objects import Object

_JSON_RANGES = ("application/json", "application/*", "*/*")
_META_KINDS = ("Table", "PartialObjectMetadata", "PartialObjectMetadataList")
_PROTOBUF = "application/vnd.kubernetes.protobuf"


class View:
    """Whole objects. A list is its head, its items joined by commas, and `]}`."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy

    def one(self, record: Record) -> bytes:
        return record.json if type(record) is Scale else self.strategy.encode(record)

    def items(self, records: Sequence[Record]) -> Iterator[bytes]:
        return map(self.strategy.encode_item, records)

    def head(self, metadata: Object) -> bytes:
        resource = self.strategy.resource
        metadata = metadata if self.strategy.is_builtin else {"continue": "", **metadata}
        return _opened({"kind": self.strategy.list_kind, "apiVersion": resource.api_version, "metadata": metadata})

    def bookmark(self, metadata: Object) -> bytes:
        resource = self.strategy.resource
        blank = {"kind": resource.kind, "apiVersion": resource.api_version}
        if self.strategy.is_builtin:
            blank.update(self.strategy.blank)
        return orjson.dumps({**blank, "metadata": metadata})


class MetadataView(View):
    def __init__(self, strategy: Strategy, api_version: str) -> None:
        super().__init__(strategy)
        self.api_version = api_version

    def partial(self, metadata: Object) -> Object:
        return {"kind": "PartialObjectMetadata", "apiVersion": self.api_version, "metadata": metadata}

    def one(self, record: Record) -> bytes:
        return orjson.dumps(self.partial(record.obj["metadata"]))

    def items(self, records: Sequence[Record]) -> Iterator[bytes]:
        return map(self.one, records)

    def head(self, metadata: Object) -> bytes:
        return _opened({"kind": "PartialObjectMetadataList", "apiVersion": self.api_version, "metadata": metadata})

    def bookmark(self, metadata: Object) -> bytes:
        return orjson.dumps(self.partial(metadata))


class TableView(MetadataView):
    def __init__(self, strategy: Strategy, api_version: str, include: str) -> None:
        super().__init__(strategy, api_version)
        if include not in ("None", "Metadata", "Object"):
            raise ApiError.bad_request(
                f"includeObject: Invalid value: {quoted(include)}: must be Metadata, Object or None"
            )
        self._include = include
        self._columns = columns_of(strategy)
        self._described = False  # A watch describes its columns only once.

    def one(self, record: Record) -> bytes:
        if type(record) is Scale:
            self._columns = SCALE
        version = record.obj["metadata"].get("resourceVersion")
        return self.head({"resourceVersion": version} if version else {}) + next(self.items([record])) + b"]}"

    def items(self, records: Sequence[Record]) -> Iterator[bytes]:
        now = self.strategy.registry.clock.now()
        for record in records:
            obj = record.obj if type(record) is Scale else self.strategy.from_storage(record.obj)
            included = {"None": None, "Object": obj, "Metadata": self.partial(obj["metadata"])}[self._include]
            yield orjson.dumps(
                {**self._columns.row(record.obj if self.strategy.is_builtin else obj, now), "object": included}
            )

    def head(self, metadata: Object) -> bytes:
        definitions, self._described = None if self._described else self._columns.definitions, True
        table = {"kind": "Table", "apiVersion": self.api_version, "metadata": metadata}
        return _opened({**table, "columnDefinitions": definitions}, b"rows")

    def bookmark(self, metadata: Object) -> bytes:
        return self.head({"resourceVersion": metadata["resourceVersion"]}) + b"]}"


def _opened(fields: Object, key: bytes = b"items") -> bytes:
    return orjson.dumps(fields)[:-1] + b',"' + key + b'":['


@lru_cache(maxsize=64)
def _wanted(accept: str) -> tuple[str, str] | None:
    """The meta kind and version of the first choice that can be served, or "" for whole objects."""
    for choice in accept.split(",") if accept else _JSON_RANGES:
        media, *parameters = (part.strip() for part in choice.split(";"))
        options = dict(each.partition("=")[::2] for each in parameters)
        # A client that prefers protobuf reads JSON too.
        if media in (*_JSON_RANGES, _PROTOBUF, YAML):
            if "as" not in options:
                return "", ""
            if (
                options["as"] in _META_KINDS
                and options.get("g") == "meta.k8s.io"
                and options.get("v") in ("v1", "v1beta1")
            ):
                return options["as"], f"meta.k8s.io/{options['v']}"
    return None


def wants_yaml(request: web.Request) -> bool:
    return request.headers.get("Accept", "").startswith(YAML)


def view_for(request: web.Request, strategy: Strategy, *, of_list: bool = False) -> View:
    wanted = _wanted(request.headers.get("Accept", ""))
    if wanted is None:
        raise ApiError(
            406, "NotAcceptable", "only the following media types are accepted: application/json, application/yaml"
        )
    kind, api_version = wanted
    if kind == "Table":
        return TableView(strategy, api_version, request.query.get("includeObject") or "Metadata")
    if kind and kind.endswith("List") != of_list:
        why = f"you requested {kind}, but the requested object is {'a list' if of_list else 'not a list'}"
        raise ApiError(406, "NotAcceptable", why)
    return MetadataView(strategy, api_version) if kind else View(strategy)
