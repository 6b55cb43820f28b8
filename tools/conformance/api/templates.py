"""Expands the shorthand of case files: Kind/name targets, dotted paths and <placeholders>."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

KINDS: dict[str, dict[str, Any]] = yaml.safe_load((Path(__file__).parent / "kinds.yaml").read_text())
PLACEHOLDER = re.compile(r"<([a-z][\w.]*)>")
ALL_NAMESPACES = "*"


class CaseError(Exception):
    """A case cannot go on, because an earlier answer lacks something it relies on."""


@dataclass(frozen=True)
class Target:
    """`Kind`, `Kind/name` or `Kind/name/subresource`."""

    kind: str
    name: str = ""
    subresource: str = ""

    @classmethod
    def parse(cls, text: str) -> Target:
        return cls(*text.split("/"))

    @property
    def namespaced(self) -> bool:
        return not KINDS[self.kind].get("cluster", False)

    def collection(self, namespace: str) -> str:
        kind = KINDS[self.kind]
        root = "/api/v1" if kind["api"] == "v1" else f"/apis/{kind['api']}"
        scope = f"/namespaces/{namespace}" if self.namespaced and namespace != ALL_NAMESPACES else ""
        return f"{root}{scope}/{kind['plural']}"

    def path(self, namespace: str) -> str:
        return "/".join(filter(None, [self.collection(namespace), self.name, self.subresource]))

    def template(self) -> dict[str, Any]:
        kind = KINDS[self.kind]
        metadata: dict[str, Any] = {"name": self.name} if self.name else {}
        if not self.namespaced:
            metadata["labels"] = {"case": "<ns>"}
        return {
            "apiVersion": kind["api"],
            "kind": kind.get("kind", self.kind),
            "metadata": metadata,
            **copy.deepcopy(kind.get("template", {})),
        }


def child(parent: Any, key: str) -> Any:
    return parent[int(key)] if isinstance(parent, list) else parent[key]


def lookup(value: Any, dotted: str) -> Any:
    """The value at a dotted path, or None."""
    try:
        for key in dotted.split("."):
            value = child(value, key)
    except (LookupError, TypeError, ValueError):
        return None
    return value


def edited(original: Any, changes: dict[str, Any]) -> Any:
    """A copy with the value at each dotted path replaced."""
    result = copy.deepcopy(original)
    for dotted, value in changes.items():
        *parents, last = dotted.split(".")
        try:
            node = result
            for key in parents:
                node = node.setdefault(key, {}) if isinstance(node, dict) else child(node, key)
            node[int(last) if isinstance(node, list) else last] = copy.deepcopy(value)
        except (LookupError, TypeError, ValueError) as error:
            raise CaseError(f"the object has no place for {dotted}") from error
    return result


def filled(value: Any, variables: dict[str, Any]) -> Any:
    """A copy with each <dotted.path> replaced by the text found there in `variables`."""

    def resolve(match: re.Match[str]) -> str:
        if (found := lookup(variables, match[1])) is None:
            raise CaseError(f"no value for {match[0]}")
        return str(found)

    if isinstance(value, dict):
        return {filled(key, variables): filled(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, variables) for item in value]
    return PLACEHOLDER.sub(resolve, value) if isinstance(value, str) else value
