"""Remembers what became of recent pods, so that the next replica need not be decoded, admitted and validated again.

Replicas then also share one spec in memory.
"""

from collections.abc import Hashable

import orjson

from kubesim.apiserver.admission import CONSULTED_TO_MUTATE
from kubesim.apiserver.request import Request
from kubesim.apiserver.store import Store
from kubesim.kube import syntax
from kubesim.kube.objects import Object

MAX_MODELS = 1024
LONGEST_MODEL_BYTES = 32 * 1024


class Replicas:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._models: dict[Hashable, Object] = {}

    def likeness(self, request: Request) -> Hashable:
        """All that the outcome depends on but the name and the time. None for a request that must take every step."""
        body = request.body
        if request.duplicate_fields or type(body) is not dict or type(metadata := body.get("metadata")) is not dict:
            return None
        if "name" in metadata:
            if not syntax.is_dns_label(metadata["name"]):
                return None
            body = {**body, "metadata": {**metadata, "name": ""}}
        try:
            text = orjson.dumps(body)
        except orjson.JSONEncodeError:
            return None
        if len(text) > LONGEST_MODEL_BYTES or "managedFields" in metadata:
            return None
        namespace = request.namespace
        likeness: list[Hashable] = [bytes(memoryview(text)), namespace, request.manager, request.field_validation]
        for storage, namespaced in CONSULTED_TO_MUTATE:
            likeness += self._store.records(storage, namespace if namespaced else "")
        likeness.append(self._store.get("namespaces", ("", namespace)))
        return tuple(likeness)

    def remember(self, likeness: Hashable, request: Request, pod: Object) -> None:
        """Of a pod that was stored. A gated one has the time in its status."""
        if not request.warnings and "conditions" not in pod["status"]:
            if len(self._models) >= MAX_MODELS:
                self._models.clear()
            self._models[likeness] = pod

    def recall(self, likeness: Hashable, request: Request, now: str) -> Object | None:
        """The pod, still without the identity that the server gives. Only its top level and metadata are its own."""
        if (model := self._models.get(likeness)) is None:
            return None
        metadata = model["metadata"].copy()
        del metadata["resourceVersion"]
        if name := request.body["metadata"].get("name"):
            metadata["name"] = name
        else:
            del metadata["name"]
        if metadata["creationTimestamp"] != now:
            metadata["managedFields"] = [{**entry, "time": now} for entry in metadata["managedFields"]]
        return {**model, "metadata": metadata}
