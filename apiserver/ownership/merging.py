"""An applied configuration against the live object: its type check, the merge, and removing what it no longer has."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from kubesim.apiserver.ownership.field_sets import FieldSet, Tree, is_member, step_text
from kubesim.apiserver.ownership.layout import Layout
from kubesim.kube.errors import quoted

_TYPES: dict[str, tuple[type, ...]] = {
    "map": (dict,),
    "list": (list,),
    "string": (str,),
    "numeric": (int, float),
    "boolean": (bool,),
    "scalar": (str, int, float, bool),
}


def type_errors(layout: Layout, value: Any, path: str = "") -> Iterator[str]:
    if value is None or layout.holds == "anything":
        return
    if type(value) not in _TYPES[layout.holds]:
        wanted = "numeric (int or float)" if layout.holds == "numeric" else layout.holds
        yield f"{path}: expected {wanted}, got {'string' if type(value) is str else quoted(value)[:100]}"
    elif layout.holds == "list":
        yield from _item_errors(layout, value, path)
    elif layout.holds == "map":
        for name, each in value.items():
            if inner := layout.fields.get(name) or layout.item:
                yield from type_errors(inner, each, f"{path}.{name}")
            else:
                yield f"{path}.{name}: field not declared in schema"


def _item_errors(layout: Layout, items: list[Any], path: str) -> Iterator[str]:
    seen: set[str] = set()
    for index, item in enumerate(items):
        step = layout.step_of(item) if layout.divisible else f"i:{index}"
        if layout.keys and type(item) is not dict:
            yield f"{path}: element {index}: associative list with keys may not have non-map elements"
        elif step == "k:{}":
            names = " ".join(quoted(name) for name, _ in layout.keys)
            why = f"associative list with keys has an element that omits all key fields [{names}]"
            yield f"{path}: element {index}: {why}"
        elif step in seen:
            yield f"{path}: duplicate entries for key {step_text(step)}"
        else:
            seen.add(step)
            yield from type_errors(layout.child(""), item, path + step_text(step))


def merge(layout: Layout, live: Any, config: Any) -> Any:
    if type(live) is not layout.divisible or not live:
        return config
    if type(config) is not type(live):
        return live if config is None else config
    if type(live) is list:
        return _merge_items(layout, live, config)
    return {**live, **{name: merge(layout.child(name), live.get(name), each) for name, each in config.items()}}


def _merge_items(layout: Layout, live: list[Any], config: list[Any]) -> list[Any]:
    """The configuration's items take its order. Each of the others stays ahead of the shared item that it led."""
    waiting = deque((layout.step_of(item), item) for item in live)
    stored = dict(waiting)
    wanted = {layout.step_of(item): item for item in config}
    shared = deque(step for step in wanted if step in stored)
    result = []
    for step, item in wanted.items():
        while waiting and not (shared and waiting[0][0] == shared[0]):
            other_step, other = waiting.popleft()
            if other_step not in wanted:
                result.append(other)
        if step in stored:
            shared.popleft()
            if waiting:
                waiting.popleft()
        result.append(merge(layout.child(""), stored.get(step), item))
    return result + [item for step, item in waiting if step not in wanted]


def prune(layout: Layout, value: Any, dropped: Tree, owned: FieldSet) -> Any:
    """Without what the applier had before (`dropped`) and nobody has now."""
    if type(value) is not layout.divisible or not dropped:
        return value
    is_list = type(value) is list
    kept = []
    for name, each in ((layout.step_of(item), item) for item in value) if is_list else value.items():
        step = name if is_list else f"f:{name}"
        if step in dropped:
            owners = (owned or {}).get(step)
            # A declared field counts as owned by whoever owns something in it.
            if owners is None if name in layout.fields else is_member(dropped[step]) and not is_member(owners):
                continue
            each = prune(layout.child(name), each, dropped[step], owners)
        kept.append((name, each))
    return [each for _, each in kept] if is_list else dict(kept)
