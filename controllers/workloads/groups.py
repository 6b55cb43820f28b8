"""Named values sorted into groups, so that a count or a group's members never need a scan."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

V = TypeVar("V")


class Groups(Generic[V]):
    def __init__(self) -> None:
        self.all: dict[str, V] = {}
        self._tags: dict[str, tuple[Hashable, ...]] = {}
        self._members: dict[Hashable, dict[str, V]] = {}

    def __getitem__(self, tag: Hashable) -> Mapping[str, V]:
        return self._members.get(tag) or {}

    def count(self, tag: Hashable) -> int:
        return len(self[tag])

    def put(self, name: str, value: V, tags: Iterable[Hashable]) -> None:
        self.discard(name)
        self.all[name] = value
        self._tags[name] = tuple(tags)
        for tag in self._tags[name]:
            self._members.setdefault(tag, {})[name] = value

    def discard(self, name: str) -> None:
        self.all.pop(name, None)
        for tag in self._tags.pop(name, ()):
            members = self._members[tag]
            del members[name]
            if not members:
                del self._members[tag]
