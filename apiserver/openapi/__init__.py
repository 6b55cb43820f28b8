"""The OpenAPI documents, which kubectl and helm read to validate, patch and explain."""

from hashlib import sha256

import orjson

from kubesim.apiserver.catalog import Catalog
from kubesim.apiserver.openapi import v2, v3
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object


class Documents:
    """Each is built when first asked for, and again only after what it describes has changed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._v3: dict[str, tuple[list[Strategy], bytes, str]] = {}
        self._v2: dict[bool, tuple[int, bytes]] = {}

    def _by_path(self) -> dict[str, list[Strategy]]:
        grouped: dict[str, list[Strategy]] = {}
        for strategy in self._catalog:
            resource = strategy.resource
            grouped.setdefault(f"{'apis' if resource.group else 'api'}/{resource.api_version}", []).append(strategy)
        return grouped

    def _built(self, path: str, strategies: list[Strategy]) -> tuple[bytes, str]:
        if path not in self._v3 or self._v3[path][0] != strategies:
            text = orjson.dumps(v3.document(strategies))
            self._v3[path] = strategies, text, sha256(text).hexdigest().upper()
        return self._v3[path][1:]

    def v3_index(self) -> Object:
        """kubectl caches each document by its URL, and so the hash must follow the content."""
        grouped = self._by_path()
        self._v3 = {path: built for path, built in self._v3.items() if path in grouped}
        urls = {path: f"/openapi/v3/{path}?hash={self._built(path, each)[1]}" for path, each in grouped.items()}
        return {"paths": {path: {"serverRelativeURL": url} for path, url in urls.items()}}

    def v3(self, path: str) -> bytes | None:
        strategies = self._by_path().get(path)
        return self._built(path, strategies)[0] if strategies else None

    def v2(self, *, protobuf: bool) -> bytes:
        if protobuf not in self._v2 or self._v2[protobuf][0] != self._catalog.version:
            document = v2.document(list(self._catalog))
            self._v2[protobuf] = self._catalog.version, (v2.as_protobuf if protobuf else orjson.dumps)(document)
        return self._v2[protobuf][1]
