"""Sets of fields, held as the `fieldsV1` trees that are served, and shared between objects of one shape.

A node is in the set if it is empty or has the key ".". None is the empty set. No tree is ever changed.
"""

from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any

import orjson

Tree = dict[str, Any]
FieldSet = Tree | None

MEMBER: Tree = {}
MAX_SHARED_TREES = 8192
_MAX_KNOWN_STEPS, _LONGEST_KNOWN_STEP = 8192, 200
_known_steps: set[str] = set()
_MAX_SHARED_WIDTH = 64

# A tree keeps its children alive, and so their ids in its key stay theirs.
_shared: dict[tuple[Hashable, ...], Tree] = {}


def tree(children: Tree, member: bool, prefix: str = "") -> FieldSet:
    if not children:
        return MEMBER if member else None
    key = (member, prefix, *children, *map(id, children.values()))
    if (known := _shared.get(key)) is None:
        known = {".": MEMBER} if member else {}
        for name in sorted(children):
            known[prefix + name] = children[name]
        if len(_shared) >= MAX_SHARED_TREES:
            _shared.clear()
        if len(children) <= _MAX_SHARED_WIDTH:
            _shared[key] = known
    return known


def is_member(fields: FieldSet) -> bool:
    return fields is not None and (not fields or "." in fields)


def at_path(path: tuple[str, ...]) -> Tree:
    return {f"f:{path[0]}": at_path(path[1:])} if path else MEMBER


def union(one: FieldSet, other: FieldSet) -> FieldSet:
    if one is None or other is None or one is other:
        return other if one is None else one
    children = {**one, **other}
    children.pop(".", None)
    for key in children.keys() & one.keys() & other.keys():
        children[key] = union(one[key], other[key])
    return tree(children, is_member(one) or is_member(other))


def difference(one: FieldSet, other: FieldSet) -> FieldSet:
    """`one` itself, if it loses nothing."""
    if one is None or other is None:
        return one
    if one is other:
        return None
    if one and other and one.keys().isdisjoint(other):
        return one
    shrunk = {key: left for key in other if key in one and (left := difference(one[key], other[key])) is not one[key]}
    if not shrunk and not (is_member(other) and is_member(one)):
        return one
    children = {key: child for key, child in {**one, **shrunk}.items() if child is not None and key != "."}
    return tree(children, is_member(one) and not is_member(other))


def intersection(one: FieldSet, other: FieldSet) -> FieldSet:
    return difference(one, difference(one, other))


def step_text(key: str) -> str:
    """One step of a path as messages spell it: `.spec`, `[name="app"]` or `[="value"]`."""
    kind, text = key[0], key[2:]
    if kind == "k":
        return f"[{','.join(f'{name}={orjson.dumps(value).decode()}' for name, value in orjson.loads(text).items())}]"
    return f".{text}" if kind == "f" else f"[={text}]" if kind == "v" else f"[{text}]"


def paths(fields: FieldSet, prefix: str = "") -> Iterator[str]:
    """At each level the members come first, and then what lies below them."""
    children = [(prefix + step_text(key), child) for key, child in (fields or {}).items() if key != "."]
    yield from (path for path, child in children if is_member(child))
    for path, child in children:
        yield from paths(child, path)


def is_well_formed(value: Any) -> bool:
    """Goes a level at a time, because a real pod's managers have two hundred nodes between them."""
    level, keys = [value], set[str]()
    try:
        while level:
            children = [*chain.from_iterable(map(dict.values, level))]
            keys.update(*level)
            level = [child for child in children if child != MEMBER]
    except TypeError:
        return False
    unseen = keys - _known_steps
    if not all(map(_is_step, unseen)):
        return False
    if len(_known_steps) > _MAX_KNOWN_STEPS:
        _known_steps.clear()
    _known_steps.update(key for key in unseen if len(key) <= _LONGEST_KNOWN_STEP)
    return True


def _is_step(key: str) -> bool:
    if not key.startswith("k:"):
        return key == "." or key.startswith(("f:", "v:", "i:"))
    try:
        return type(orjson.loads(key[2:])) is dict
    except ValueError:
        return False
