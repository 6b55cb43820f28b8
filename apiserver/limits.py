"""How large and how deep an object may be."""

from typing import Any

import orjson

from kubesim.kube.errors import ApiError

MAX_BODY_BYTES = 3 * 2**20
# orjson encodes 254 levels. This leaves room for managedFields, and for the list, event or frame around an object.
MAX_DEPTH = 100
_DEEPEST_ENCODED = 254


def _dumped(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        too_deep = f"the object is nested more than {MAX_DEPTH} levels deep"
        raise ApiError.bad_request(too_deep if "ecursion" in str(error) else f"not a JSON value: {error}") from None


def encoded(value: Any, max_depth: int = MAX_DEPTH) -> bytes:
    """Refuses a value that is nested too deeply, or that JSON cannot hold."""
    text = _dumped(value)
    return text if text.count(b"{") + text.count(b"[") <= max_depth else encoded_large(value, max_depth)


def encoded_large(value: Any, max_depth: int = MAX_DEPTH) -> bytes:
    """The same. It buries the value so deep that orjson's own limit does the checking, which is quicker than a walk."""
    levels = _DEEPEST_ENCODED - max_depth
    for _ in range(levels):
        value = [value]
    return _dumped(value)[levels:-levels]


def too_large() -> ApiError:
    return ApiError.too_large(f"limit is {MAX_BODY_BYTES}")
