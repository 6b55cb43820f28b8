"""Which objects a list or a watch is about: a namespace, a label selector and a field selector."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Store
from kubesim.apiserver.strategy import SelectableField, Strategy, field_at
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.objects import labels_of
from kubesim.kube.selectors import parse_selector

_TERM = re.compile(r"(?:\\.|[^,\\]|\\$)+", re.DOTALL)
_COMPARISON = re.compile(r"(.*?)(!=|==|=)(.*)", re.DOTALL)
_VALUE = re.compile(r"(?:\\[\\,=]|[^\\,=])*")
_COMMON_FIELDS = {path: field_at(path) for path in ("metadata.name", "metadata.namespace")}


class FieldTerm(NamedTuple):
    field: str
    value: str
    equal: bool


def parse_field_selector(text: str) -> Iterator[FieldTerm]:
    """Raises ValueError."""
    for term in _TERM.findall(text):
        if not (match := _COMPARISON.fullmatch(term)):
            raise ValueError(f"invalid selector: '{text}'; can't understand '{term}'")
        field, operator, value = match.groups()
        if not _VALUE.fullmatch(value):
            raise ValueError(f"invalid field selector: unescaped character or invalid escape sequence in {value}")
        if field or value:
            yield FieldTerm(field, re.sub(r"\\(.)", r"\1", value), operator != "!=")


class Selection:
    def __init__(self, strategy: Strategy, namespace: str = "", labels: str = "", fields: str = "") -> None:
        self.strategy = strategy
        self.namespace = namespace
        try:
            self._labels = parse_selector(labels)
            self._terms = [(self._reader(term.field), term) for term in parse_field_selector(fields)]
        except ValueError as error:
            raise ApiError.bad_request(str(error)) from None
        self.is_filtered = bool(self._labels.requirements or self._terms)

    def _reader(self, field: str) -> SelectableField:
        own = self.strategy.selectable_fields
        if reader := own.get(field) or _COMMON_FIELDS.get(field):
            return reader
        if own or not self.strategy.is_builtin:
            raise ValueError(f"field label not supported: {field}")
        raise ValueError(f'{quoted(field)} is not a known field selector: only "metadata.name", "metadata.namespace"')

    def matches(self, record: Record) -> bool:
        if self.namespace and record.key[0] != self.namespace:
            return False
        if not self.is_filtered:
            return True
        obj = self.strategy.from_storage(record.obj)
        for read, term in self._terms:
            if (read(obj) == term.value) != term.equal:
                return False
        return self._labels.matches(labels_of(obj))

    def candidates(self, store: Store) -> Collection[Record]:
        """A superset of today's matches, from an index where one applies."""
        storage = self.strategy.storage
        for _, (field, value, equal) in self._terms:
            if equal and field == "metadata.name" and (self.namespace or not self.strategy.resource.namespaced):
                return [record] if (record := store.get(storage, (self.namespace, value))) else []
            if equal and (indexed := store.find(storage, (field, value))):
                return indexed
        return store.records(storage, self.namespace)
