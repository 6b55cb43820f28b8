"""Helpers for caches that keep only parts of large objects."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import orjson

from kubesim.kube.objects import Object

_decoded = lru_cache(maxsize=4096)(orjson.loads)


def picked(source: Mapping[str, Any], keys: Iterable[str]) -> Object:
    return {key: source[key] for key in keys if key in source}


def shared(value: Object) -> Object:
    """One copy serves all replicas that have an equal value."""
    copy: Object = _decoded(orjson.dumps(value))
    return copy
