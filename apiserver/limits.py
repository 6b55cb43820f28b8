"""How large and how deep an object may be."""

from typing import Any

import orjson

from kubesim.kube.errors import ApiError

MAX_BODY_BYTES = 3 * 2**20
# orjson encodes 254 levels. This leaves room for managedFields, and for the list, event or frame around an object.
MAX_DEPTH = 100
_DEEPEST_ENCODED = 254


def _buried(value: Any, levels: int) -> Any:
    for _ in range(levels):
        value = [value]
    return value


def encoded(value: Any, max_depth: int = MAX_DEPTH) -> bytes:
    """Refuses a value that is nested too deeply, or that JSON cannot hold."""
    too_deep = f"the object is nested more than {MAX_DEPTH} levels deep"
    try:
        text = orjson.dumps(value)
        if text.count(b"{") + text.count(b"[") > max_depth:
            orjson.dumps(_buried(value, _DEEPEST_ENCODED - max_depth))  # Five times as quick as walking it here.
    except orjson.JSONEncodeError as error:
        raise ApiError.bad_request(too_deep if "ecursion" in str(error) else f"not a JSON value: {error}") from None
    return text


def too_large() -> ApiError:
    return ApiError.too_large(f"limit is {MAX_BODY_BYTES}")
