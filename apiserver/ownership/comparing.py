"""From objects to field sets: what a write changed, and what a configuration mentions."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import filterfalse
from typing import Any

import orjson

from kubesim.apiserver.ownership.field_sets import MEMBER, FieldSet, Tree, tree
from kubesim.apiserver.ownership.layout import Layout
from kubesim.kube.objects import Object

# Field names that are not looked at (None), or that have such names below them.
Ignored = Mapping[str, Any]

MAX_OUTLINES = 512
LONGEST_REMEMBERED = 4096

_CONTAINERS = (dict, list)
_ABSENT: Any = object()
_NOTHING: Mapping[str, Any] = {}
# Each holds on to the ignored names, so that their id in its key stays theirs.
_created: dict[Hashable, tuple[FieldSet, Ignored]] = {}


def items_by_step(layout: Layout, items: list[Any]) -> dict[str, Any]:
    """Items that share a key become one tuple, which has no parts."""
    found = {layout.step_of(item): item for item in items}
    if len(found) == len(items):
        return found
    groups: dict[str, list[Any]] = {}
    for item in items:
        groups.setdefault(layout.step_of(item), []).append(item)
    return {step: group[0] if len(group) == 1 else tuple(group) for step, group in groups.items()}


@lru_cache(maxsize=MAX_OUTLINES)
def _of_leaves(*names: str) -> FieldSet:
    return tree(dict.fromkeys(names, MEMBER), True, "f:")


def _whole(layout: Layout, value: Any) -> FieldSet:
    """The value and everything in it."""
    if type(value) is not layout.divisible or not value:
        return MEMBER
    if type(value) is list:
        item = layout.child("")
        return tree({step: _whole(item, each) for step, each in items_by_step(layout, value).items()}, True)
    if not (branches := layout.branches_in(value)):
        return _of_leaves(*value)
    children: Tree = dict.fromkeys(value, MEMBER)
    for name in branches:
        children[name] = _whole(layout.child(name), value[name])
    return tree(children, True, "f:")


def _whole_unshared(layout: Layout, value: Any) -> FieldSet:
    if layout.divisible is list and len(value) == 1:
        return {".": MEMBER, layout.step_of(value[0]): _whole(layout.child(""), value[0])}
    return _whole(layout, value)


def created(layout: Layout, blank: Any, obj: Any, ignored: Ignored) -> FieldSet:
    """What a new object sets. Most have the outline of one before them, which is quicker to see than to compare."""
    key = layout, id(ignored), layout.outline(obj)
    if (known := _created.get(key)) is None:
        if len(_created) >= MAX_OUTLINES:
            _created.clear()
        known = _created[key] = compare(layout, blank, obj, ignored)[0], ignored
    return known[0]


def _parts(layout: Layout, value: Any) -> Mapping[str, Any]:
    if type(value) is not layout.divisible:
        return _NOTHING
    parts: Mapping[str, Any] = items_by_step(layout, value) if type(value) is list else value
    return parts


def compare(layout: Layout, old: Any, new: Any, ignored: Ignored = _NOTHING) -> tuple[FieldSet, FieldSet]:
    """What was added or changed, and what was removed, between two values that differ."""
    are_lists = type(old) is type(new) is layout.divisible is list and not ignored
    if are_lists and len(text := orjson.dumps((old, new))) <= LONGEST_REMEMBERED:
        return _compare_lists(layout, bytes(memoryview(text)))
    return _compare(layout, old, new, ignored)


@lru_cache(maxsize=MAX_OUTLINES)
def _compare_lists(layout: Layout, text: bytes) -> tuple[FieldSet, FieldSet]:
    """Replicas' conditions change alike."""
    old, new = orjson.loads(text)
    return _compare(layout, old, new, _NOTHING)


def _compare(layout: Layout, old: Any, new: Any, ignored: Ignored) -> tuple[FieldSet, FieldSet]:
    before: Mapping[str, Any]
    after: Mapping[str, Any]
    if type(old) is dict and type(new) is layout.divisible is dict:
        before, after = old, new
    else:
        before, after = _parts(layout, old), _parts(layout, new)
    if not before and not after:
        return MEMBER, None
    changed: Tree = {}
    removed: Tree = {}
    for name, value in after.items():
        previous = before.get(name, _ABSENT)
        if previous is value or previous == value or (below := ignored.get(name, _NOTHING)) is None:
            continue
        if type(value) not in _CONTAINERS and type(previous) not in _CONTAINERS:
            changed[name] = MEMBER
        elif previous is _ABSENT:
            changed[name] = _whole(layout.child(name), value)
        else:
            gained, lost = compare(layout.child(name), previous, value, below)
            if gained is not None:
                changed[name] = gained
            if lost is not None:
                removed[name] = lost
    for name in filterfalse(after.__contains__, before):
        if ignored.get(name, _NOTHING) is not None:
            removed[name] = _whole(layout.child(name), before[name])
    prefix = "f:" if layout.divisible is dict else ""
    replaced = type(old) is not type(new) and old is not None and new is not None
    return tree(changed, replaced, prefix), tree(removed, False, prefix) if removed else None


def overlaid(layout: Layout, old: Object, fields: Object) -> tuple[FieldSet, FieldSet]:
    """As `compare`, of a struct in which these fields are replaced. The sets are not shared: each pod's is its own."""
    changed: Tree = {}
    removed: Tree = {}
    for name in sorted(fields):
        value, child = fields[name], layout.fields[name]
        if name not in old:
            changed["f:" + name] = _whole_unshared(child, value) if child.divisible else MEMBER
        elif old[name] != value:
            gained, lost = compare(child, old[name], value) if child.divisible else (MEMBER, None)
            if gained is not None:
                changed["f:" + name] = gained
            if lost is not None:
                removed["f:" + name] = lost
    return changed or None, removed or None


def mentioned(layout: Layout, value: Any, ignored: Ignored = _NOTHING, *, member: bool = False) -> FieldSet:
    """What an applier comes to own: leaves, list items and map keys, but not the declared fields that hold them."""
    if type(value) is not layout.divisible or value == {}:
        return MEMBER
    children = {
        name: fields
        for name, each in _parts(layout, value).items()
        if (below := ignored.get(name, _NOTHING)) is not None
        and (fields := mentioned(layout.child(name), each, below, member=name not in layout.fields)) is not None
    }
    return tree(children, member, "f:" if layout.divisible is dict else "")
