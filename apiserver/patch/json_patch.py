"""JSON patch, RFC 6902."""

from typing import Any

import jsonpatch
import jsonpointer
import orjson

from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, deep_copy

MAX_OPERATIONS = 10_000
MAX_COPIED_BYTES = 3 * 2**20  # Each `copy` can double the object.


def json_patch(obj: Object, operations: Any) -> Any:
    if not isinstance(operations, list) or not all(isinstance(each, dict) for each in operations):
        raise ApiError.bad_request("error decoding patch: a JSON patch must be an array of operations")
    if len(operations) > MAX_OPERATIONS:
        raise ApiError.too_large(
            f"The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {len(operations)}"
        )
    result, copied = deep_copy(obj), 0
    for number, operation in enumerate(deep_copy(operations)):
        try:
            if operation.get("op") == "copy":
                copied += len(orjson.dumps(jsonpointer.resolve_pointer(result, operation.get("from"))))
                if copied > MAX_COPIED_BYTES:
                    raise ValueError(f"copies add more than {MAX_COPIED_BYTES} bytes")
            result = jsonpatch.apply_patch(result, [operation], in_place=True)
        except Exception as error:  # The library lets TypeError and others through for operations of the wrong form.
            why = f"operation {number} ({operation.get('op')} {operation.get('path')}): {str(error)[:200]}"
            raise ApiError(422, "Invalid", f"the server rejected our request due to an error in {why}", {}) from None
    return result
