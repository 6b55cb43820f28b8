"""Strategic merge patch: a merge patch that merges lists by key, with `$` directives."""

from collections.abc import Callable, Hashable
from typing import Any

from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.objects import Object
from kubesim.kube.schema import Field, Shape

_ORDER, _DROP = "$setElementOrder/", "$deleteFromPrimitiveList/"
Identify = Callable[[Any], Hashable]


def strategic_patch(target: Object, patch: Object, shape: Shape | None) -> Object:
    match patch.get("$patch"):
        case "replace":
            return {key: _new_value(value) for key, value in patch.items() if key != "$patch" and value is not None}
        case "delete":
            return {}
        case None:
            pass
        case other:
            raise ApiError.unclassified(f"unknown patch type: {other} in map")
    result = _retained(target, patch)
    for key, value in patch.items():
        name = key.removeprefix(_ORDER).removeprefix(_DROP)
        field = shape.fields.get(name) if shape else None
        if key.startswith(_DROP):
            if isinstance(result.get(name), list):
                dropped = set(map(quoted, _as_list(key, value)))
                result[name] = [item for item in result[name] if quoted(item) not in dropped]
        elif key.startswith(_ORDER):
            if name not in patch and field and isinstance(result.get(name), list):
                result[name] = _merge_list(result[name], [], field, _as_list(key, value))
        elif value is None:
            result.pop(key, None)
        elif key != "$retainKeys":
            inner = field.shape if field else shape.item if shape else None
            _merge_value(result, key, patch, field, inner)
    return result


def _merge_value(result: Object, key: str, patch: Object, field: Field | None, shape: Shape | None) -> None:
    value, current = patch[key], result.get(key)
    strategy = field.patch_strategy if field else ""
    if isinstance(value, dict) and isinstance(current, dict) and "replace" not in strategy:
        result[key] = strategic_patch(current, value, shape)
    elif isinstance(value, list) and isinstance(current, list) and field and "merge" in strategy:
        order = _as_list(_ORDER + key, patch[_ORDER + key]) if _ORDER + key in patch else None
        result[key] = _merge_list(current, value, field, order)
    elif not (isinstance(value, dict) and "$patch" in value):
        result[key] = _new_value(value)


def _new_value(value: Any) -> Any:
    """A value that has nothing to merge with, and so no use for nulls and directives."""
    if isinstance(value, list):
        return [_new_value(item) for item in value if not (isinstance(item, dict) and "$patch" in item)]
    if not isinstance(value, dict):
        return value
    directives = (_ORDER, _DROP, "$retainKeys", "$patch")
    return {key: _new_value(item) for key, item in value.items() if item is not None and not key.startswith(directives)}


def _as_list(directive: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ApiError.unclassified(f"invalid patch format of {directive}: it must be a list")
    return value


def _retained(target: Object, patch: Object) -> Object:
    if "$retainKeys" not in patch:
        return dict(target)
    kept = set(map(str, _as_list("$retainKeys", patch["$retainKeys"])))
    if any(key not in kept and value is not None and not key.startswith("$") for key, value in patch.items()):
        raise ApiError.bad_request("invalid patch format of retainKeys")
    return {key: value for key, value in target.items() if key in kept}


def _identifier(field: Field) -> Identify:
    def identify(item: Any) -> Hashable:
        if field.patch_key:
            if not isinstance(item, dict) or field.patch_key not in item:
                raise ApiError.unclassified(
                    f"map: {quoted(item)} does not contain declared merge key: {field.patch_key}"
                )
            item = item[field.patch_key]
        if isinstance(item, dict | list):
            raise ApiError.unclassified(f"list items cannot be merged by {item}")
        identity: Hashable = item
        return identity

    return identify


def _merge_list(current: list[Any], patch: list[Any], field: Field, order: list[Any] | None) -> list[Any]:
    identify = _identifier(field)
    directives = [item for item in patch if isinstance(item, dict) and "$patch" in item]
    items = [item for item in patch if not (isinstance(item, dict) and "$patch" in item)]
    if unknown := [item["$patch"] for item in directives if item["$patch"] not in ("replace", "delete")]:
        raise ApiError.unclassified(f"unknown patch type: {unknown[0]} in list")
    if any(item["$patch"] == "replace" for item in directives):
        return [_new_value(item) for item in items]
    deleted = {identify(item) for item in directives}
    merged = [item for item in current if identify(item) not in deleted]
    stored_at = _first_positions(merged, identify)
    positions = dict(stored_at)
    for item in items:
        if (position := positions.setdefault(identify(item), len(merged))) == len(merged):
            merged.append(_new_value(item))
        elif field.patch_key:
            merged[position] = strategic_patch(merged[position], item, field.shape.item)
    wanted_at = _first_positions(items if order is None else order, identify)
    if any(identify(item) not in wanted_at for item in items):
        raise ApiError.unclassified("the patch list has an item that its $setElementOrder list lacks")
    return _ordered(merged, identify, wanted_at, stored_at)


def _first_positions(items: list[Any], identify: Identify) -> dict[Hashable, int]:
    return {identify(item): position for position, item in reversed(list(enumerate(items)))}


def _ordered(
    items: list[Any], identify: Identify, wanted_at: dict[Hashable, int], stored_at: dict[Hashable, int]
) -> list[Any]:
    """Items that the patch names take its order; each of the others stays ahead of those it was ahead of."""
    named = sorted((item for item in items if identify(item) in wanted_at), key=lambda item: wanted_at[identify(item)])
    others = [item for item in reversed(items) if identify(item) not in wanted_at]
    result = []
    for item in named:
        while others and stored_at[identify(others[-1])] < stored_at.get(identify(item), -1):
            result.append(others.pop())
        result.append(item)
    return [*result, *reversed(others)]
