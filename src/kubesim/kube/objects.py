"""Kubernetes objects as plain dicts. One that came from a store or a cache is shared: never change it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, TypeVar

import orjson

Object = dict[str, Any]
Key = tuple[str, str]  # namespace ("" when cluster-scoped), name
Json = TypeVar("Json")

EMPTY: Mapping[str, Any] = MappingProxyType({})


def key_of(obj: Object) -> Key:
    metadata = obj["metadata"]
    return metadata.get("namespace", ""), metadata["name"]


def labels_of(obj: Object) -> Mapping[str, str]:
    return obj["metadata"].get("labels") or EMPTY


def annotations_of(obj: Object) -> Mapping[str, str]:
    return obj["metadata"].get("annotations") or EMPTY


def is_terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def is_finished(pod: Object) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def controller_of(obj: Object) -> Object | None:
    """The owner reference that manages this object."""
    owners: list[Object] = obj["metadata"].get("ownerReferences") or []
    for owner in owners:
        if owner.get("controller"):
            return owner
    return None


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None where the path ends early."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def deep_copy(value: Json) -> Json:
    copy: Json = orjson.loads(orjson.dumps(value))
    return copy


def with_metadata(obj: Object, **fields: Any) -> Object:
    return {**obj, "metadata": {**obj["metadata"], **fields}}


def condition_of(obj: Object, condition_type: str) -> Object | None:
    conditions: list[Object] = obj.get("status", EMPTY).get("conditions") or []
    for condition in conditions:
        if condition["type"] == condition_type:
            return condition
    return None


def with_condition(conditions: list[Object] | None, condition: Object, now: str) -> list[Object]:
    """The list with this condition in it. The transition time moves only when the status does."""
    result = list(conditions or ())
    for position, existing in enumerate(result):
        if existing["type"] == condition["type"]:
            since = existing.get("lastTransitionTime") if existing["status"] == condition["status"] else now
            result[position] = {**condition, "lastTransitionTime": since}
            return result
    return [*result, {**condition, "lastTransitionTime": now}]
