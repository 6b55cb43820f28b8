"""JSON patch: RFC 6902, with the liberties that Kubernetes allows."""

import re
from typing import Any

import jsonpatch
import jsonpointer
import orjson

from kubesim.apiserver import limits
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, deep_copy

MAX_OPERATIONS = 10_000


def json_patch(obj: Object, operations: Any) -> Any:
    if not isinstance(operations, list) or not all(isinstance(each, dict) for each in operations):
        raise ApiError.bad_request("error decoding patch: a JSON patch must be an array of operations")
    if len(operations) > MAX_OPERATIONS:
        raise ApiError.too_large(
            f"The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {len(operations)}"
        )
    result, copied = deep_copy(obj), 0
    for number, given in enumerate(deep_copy(operations)):
        try:
            operation = _standard(result, given)
            if given["op"] == "copy":  # Each can double the object.
                copied += len(orjson.dumps(operation["value"]))
                if copied > limits.MAX_BODY_BYTES:
                    raise ValueError(f"copies add more than {limits.MAX_BODY_BYTES} bytes")
            result = jsonpatch.apply_patch(result, [operation], in_place=True)
        except Exception as error:  # The library lets TypeError and others through for operations of the wrong form.
            why = f"operation {number} ({given.get('op')} {given.get('path')}): {str(error)[:200]}"
            raise ApiError(422, "Invalid", f"the server rejected our request due to an error in {why}", {}) from None
    return result


def _located(document: Any, path: str, room: int = 0) -> tuple[str, bool]:
    """The path without a negative index, and whether it names a key that its object lacks."""
    if not path:
        return path, False
    parent, _, last = path.rpartition("/")
    holder = jsonpointer.resolve_pointer(document, parent)
    if not isinstance(holder, dict | list):
        raise ValueError(f"{parent} has no parts")
    if isinstance(holder, list) and re.fullmatch(r"-\d+", last):
        return f"{parent}/{len(holder) + room + int(last)}", False
    return path, isinstance(holder, dict) and jsonpointer.unescape(last) not in holder


def _standard(document: Any, given: Object) -> Object:
    """Kubernetes counts negative indexes from the end, and reads an absent key or value as null."""
    verb = given["op"]
    path, absent = _located(document, given["path"], room=verb in ("add", "copy"))
    if verb in ("copy", "move"):
        source, lacking = _located(document, given["from"])
        if verb == "move":
            return {"op": verb, "from": source, "path": path}
        value = None if lacking else jsonpointer.resolve_pointer(document, source)
        return {"op": "add", "path": path, "value": deep_copy(value)}
    if absent and verb == "test" and given.get("value") is None:
        return {"op": "replace", "path": "", "value": document}
    return {"op": "add" if absent and verb == "replace" else verb, "path": path, "value": given.get("value")}
