"""How large and how deep an object may be."""

from typing import Any

import orjson

from kubesim.kube.errors import ApiError

MAX_BODY_BYTES = 3 * 2**20
# orjson encodes 255 levels. This leaves room for managedFields, and for the list, event or frame around an object.
MAX_DEPTH = 100


def _is_deeper(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        parts = (each.values() if type(each) is dict else each for each in level)
        level = [child for children in parts for child in children if type(child) in (dict, list)]
        if not level:
            return False
    return True


def encoded(value: Any, max_depth: int = MAX_DEPTH) -> bytes:
    """Refuses a value that is nested too deeply, or that JSON cannot hold."""
    too_deep = f"the object is nested more than {MAX_DEPTH} levels deep"
    try:
        text = orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        raise ApiError.bad_request(too_deep if "ecursion" in str(error) else f"not a JSON value: {error}") from None
    if text.count(b"{") + text.count(b"[") > max_depth and type(value) is not str and _is_deeper(value, max_depth):
        raise ApiError.bad_request(too_deep)
    return text


def too_large() -> ApiError:
    return ApiError.too_large(f"limit is {MAX_BODY_BYTES}")
