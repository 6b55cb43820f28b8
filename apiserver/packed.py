"""Records that an import or a reset makes by the hundred thousand, without decoding or copying any text."""

import sys
from collections.abc import Hashable
from typing import NamedTuple

import orjson

from kubesim.apiserver.record import Record
from kubesim.kube.objects import Key, Object, key_of, with_metadata

_BEFORE_REVISION = b'{"kind":%b,"apiVersion":%b,"metadata":{"resourceVersion":"'
_FIRST_KEYS = ("kind", "apiVersion", "metadata")


class Packed(NamedTuple):
    """An object that is ready to be stored, as the parts of its text around its revision."""

    key: Key
    opening: bytes
    metadata: bytes
    managers: bytes  # apart, because the components do without them
    rest: bytes
    terms: tuple[Hashable, ...]

    @classmethod
    def of(cls, obj: Object, terms: tuple[Hashable, ...]) -> "Packed":
        metadata = dict(obj["metadata"])
        metadata.pop("resourceVersion", None)
        managers = metadata.pop("managedFields", None)
        rest = {key: value for key, value in obj.items() if key not in _FIRST_KEYS}
        namespace, name = key_of(obj)
        return cls(
            (sys.intern(namespace), name),
            _BEFORE_REVISION % (orjson.dumps(obj["kind"]), orjson.dumps(obj["apiVersion"])),
            b'",' + orjson.dumps(metadata)[1:-1],
            b',"managedFields":' + orjson.dumps(managers) if managers else b"",
            b"}," + orjson.dumps(rest)[1:] if rest else b"}}",
            terms,
        )

    def text(self, revision: int, *, with_managers: bool = True) -> bytes:
        managers = self.managers if with_managers else b""
        return b"".join((self.opening, b"%d" % revision, self.metadata, managers, self.rest))


class _Derived(Record):
    """Works out its content at each read, so it has nothing to pack or to retire."""

    __slots__ = ()

    def pack(self) -> None:
        pass

    def retire(self) -> None:
        pass


class PackedRecord(_Derived):
    __slots__ = ("_packed",)

    def __init__(self, packed: Packed, revision: int) -> None:
        self.key, self.revision, self.terms, self._packed = packed.key, revision, packed.terms, packed

    @property
    def obj(self) -> Object:
        obj: Object = orjson.loads(self.json)
        return obj

    @property
    def json(self) -> bytes:
        return self._packed.text(self.revision)

    def json_for_components(self) -> bytes:
        return self._packed.text(self.revision, with_managers=False)


class Tombstone(_Derived):
    """A deleted object's last content, at the deletion's revision."""

    __slots__ = ("_last",)

    def __init__(self, last: Record, revision: int) -> None:
        self.key, self.revision, self.terms, self._last = last.key, revision, (), last

    @property
    def obj(self) -> Object:
        return with_metadata(self._last.obj, resourceVersion=str(self.revision))

    @property
    def json(self) -> bytes:
        return orjson.dumps(self.obj)

    def json_for_components(self) -> bytes:
        return self.json
