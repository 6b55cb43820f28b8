"""YAML read as kubectl and the API server read it: into JSON values."""

import re
from typing import Any

import orjson
import yaml

MAX_DEPTH = 200
# Aliases may add this many nodes to a document, which stops a few lines from expanding into gigabytes.
MAX_ALIASED_NODES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_SCALARS = (
    ("bool", "y|Y|yes|Yes|YES|n|N|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF", "yYnNtTfFoO"),
    ("int", r"[-+]?(?:0b[01_]+|0o?[0-7_]+|0x[0-9a-fA-F_]+|0|[1-9][0-9_]*)", "-+0123456789"),
    ("float", r"[-+]?(?:\.[0-9]+|[0-9][0-9_]*(?:\.[0-9_]*)?)(?:[eE][-+]?[0-9]+)?", "-+0123456789."),
    ("null", "~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("merge", "<<", "<"),
)


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Go's reading of plain scalars: no timestamps or base-60 numbers, and every key a string."""

    yaml_implicit_resolvers: dict[str, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[str, Any]:
        mapping = super().construct_mapping(node, deep)
        return {key if isinstance(key, str) else orjson.dumps(key).decode(): value for key, value in mapping.items()}


def _number(loader: _Loader, node: yaml.ScalarNode) -> int | float:
    text = node.value.replace("_", "")
    if node.tag.endswith("int"):
        whole = int(text, 8 if text.lstrip("+-").isdigit() and text.lstrip("+-")[0] == "0" else 0)
        return whole if -(2**63) <= whole < 2**64 else float(whole)
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


for _name, _pattern, _first in _SCALARS:
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), list(_first))
_Loader.add_constructor(_TAG + "bool", lambda _, node: node.value.lower() in ("y", "yes", "true", "on"))
_Loader.add_constructor(_TAG + "int", _number)
_Loader.add_constructor(_TAG + "float", _number)
_Loader.add_constructor(_TAG + "timestamp", lambda _, node: node.value)


def _line(mark: Any) -> str:
    return f"line {mark.line + 1 if mark else 1}"


def _check_size(text: str | bytes) -> None:
    """Walks the parser's events, which is safe at any depth, before anything is built from them."""
    sizes: dict[str, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    nodes = aliased = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            nodes += 1
            if event.anchor:
                sizes[event.anchor] = 1 + len(event.value) // 64
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            nodes += 1
            if len(open_nodes) > MAX_DEPTH:
                raise ValueError(f"{_line(event.start_mark)}: nested more than {MAX_DEPTH} levels deep")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            if anchor:
                sizes[anchor] = nodes - before
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise ValueError(f"{_line(event.start_mark)}: anchor '{event.anchor}' contains itself")
            size = sizes.get(event.anchor or "", 0)
            nodes, aliased = nodes + size, aliased + size
            if aliased > MAX_ALIASED_NODES:
                raise ValueError(f"{_line(event.start_mark)}: aliases expand past {MAX_ALIASED_NODES} values")


def load_yaml(text: str | bytes) -> list[Any]:
    """The documents that are not empty. Bytes may be UTF-8 or UTF-16. Raises ValueError naming the line."""
    try:
        _check_size(text)
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
        copies: list[Any] = orjson.loads(orjson.dumps(documents))  # so that no alias leaves two places sharing a value
    except yaml.MarkedYAMLError as error:
        place = _line(error.problem_mark or error.context_mark)
        raise ValueError(f"{place}: {error.problem or error.context}") from None
    except (yaml.YAMLError, TypeError, OverflowError) as error:
        raise ValueError(" ".join(str(error).split())) from None
    return copies
