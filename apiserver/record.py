"""One version of one stored object."""

from collections.abc import Hashable

import orjson

from kubesim.kube.objects import Key, Object, key_of


class Record:
    """One version of one object. Never changed, and encoded once while it is the current one."""

    __slots__ = ("_json", "_obj", "key", "revision", "terms")

    def __init__(self, obj: Object, revision: int = 0, terms: tuple[Hashable, ...] = ()) -> None:
        self.key = key_of(obj)
        self.revision = revision
        self.terms = terms  # what `Store.find` finds it by
        self._obj: Object | None = obj
        self._json = b""

    @classmethod
    def packed(cls, key: Key, json: bytes, revision: int, terms: tuple[Hashable, ...] = ()) -> "Record":
        """Held as bytes alone, a fifth of the memory. Each read of `obj` decodes them again."""
        record = cls.__new__(cls)
        record.key, record.revision, record.terms, record._obj, record._json = key, revision, terms, None, json
        return record

    @property
    def obj(self) -> Object:
        return self._obj or orjson.loads(self._json)

    @property
    def json(self) -> bytes:
        if not self._json:
            # orjson's result keeps its whole working buffer; a copy is no larger than the text.
            self._json = bytes(memoryview(orjson.dumps(self._obj)))
        return self._json

    def json_for_components(self) -> bytes:
        """Without managedFields, half of the text. It is not kept, since most versions have no other reader."""
        if (obj := self._obj) is None or "managedFields" not in obj["metadata"]:
            return self.json
        return orjson.dumps({**obj, "metadata": {**obj["metadata"], "managedFields": None}})

    def pack(self) -> None:
        self._json, self._obj = self.json, None

    def retire(self) -> None:
        """A version in the history keeps its dicts, which it mostly shares with the next, or else its text."""
        if self._obj:
            self._json = b""
