"""Helpers for caches that keep only parts of large objects."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import orjson

from kubesim.kube.objects import Object

_decoded = lru_cache(maxsize=2048)(orjson.loads)


def picked(source: Mapping[str, Any], keys: Iterable[str]) -> Object:
    return {key: source[key] for key in keys if key in source}


def shared(value: Object) -> Object:
    """One copy serves all replicas that have an equal value."""
    copy: Object = _decoded(orjson.dumps(value).decode())  # As bytes, a key would keep 4 KiB of buffer.
    return copy


def share_common_parts(pod: Object) -> None:
    """For a pod that has just been decoded, and will be kept: replicas then hold one spec between them."""
    spec, status = pod["spec"], pod["status"]
    if node := spec.pop("nodeName", None):
        pod["spec"] = {**shared(spec), "nodeName": node}
    status.update(shared(picked(status, ("conditions", "qosClass", "startTime"))))
