"""The entries of `managedFields`. Like all that is stored, an entry is replaced and never changed."""

from collections.abc import Sequence
from typing import NamedTuple

from kubesim.apiserver.ownership.field_sets import FieldSet, difference, paths, union
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.objects import Object

APPLY, UPDATE = "Apply", "Update"
MAX_UPDATERS = 10

Entries = Sequence[Object]
Conflicts = list[tuple[Object, FieldSet]]


class Manager(NamedTuple):
    name: str
    operation: str
    api_version: str
    subresource: str = ""

    def has(self, entry: Object) -> bool:
        """An applier is the same one in every API version."""
        return (
            entry.get("manager", "") == self.name
            and entry.get("operation") == self.operation
            and entry.get("subresource", "") == self.subresource
            and (self.operation == APPLY or entry.get("apiVersion") == self.api_version)
        )

    def split(self, entries: Entries) -> tuple[Object, list[Object]]:
        """Its own entry, empty if it has none, and those of the others."""
        own: Object = {}
        others = []
        for entry in entries:
            if self.has(entry):
                own = entry
            else:
                others.append(entry)
        return own, others

    def entry(self, fields: FieldSet, time: str | None) -> list[Object]:
        """None at all for a manager that owns nothing."""
        if not fields:
            return []
        entry = {
            "manager": self.name,
            "operation": self.operation,
            "apiVersion": self.api_version,
            "time": time,
            "fieldsType": "FieldsV1",
            "fieldsV1": fields,
        }
        if time is None:
            del entry["time"]
        if self.subresource:
            entry["subresource"] = self.subresource
        return [entry]


def fields_of(entry: Object) -> FieldSet:
    return entry.get("fieldsV1") or None


def are_usable(entries: Entries) -> bool:
    return all(
        entry.get("operation") in (APPLY, UPDATE)
        and entry.get("fieldsType") == "FieldsV1"
        and entry.keys() >= {"apiVersion", "fieldsV1"}
        for entry in entries
    )


def without(entries: Entries, lost: FieldSet) -> list[Object]:
    kept = []
    for entry in entries:
        fields = fields_of(entry)
        if left := difference(fields, lost):
            kept.append(entry if left is fields else {**entry, "fieldsV1": left})
    return kept


def _order(entry: Object) -> tuple[str, ...]:
    get = entry.get
    return get("operation", ""), get("time", ""), get("manager", ""), get("apiVersion", ""), get("subresource", "")


def record(metadata: Object, entries: list[Object]) -> None:
    if len(entries) > 1:
        entries.sort(key=_order)
    if len(entries) > MAX_UPDATERS:
        entries = sorted(_capped(entries), key=_order)
    if entries:
        metadata["managedFields"] = entries
    else:
        metadata.pop("managedFields", None)


def _capped(entries: list[Object]) -> list[Object]:
    """Folds the oldest updaters into one entry for each API version, until few enough are left."""
    excess = sum(entry.get("operation") == UPDATE for entry in entries) - MAX_UPDATERS
    oldest: dict[str, Object] = {}
    kept = []
    for entry in filter(fields_of, entries):
        version = entry.get("apiVersion", "")
        if entry.get("operation") != UPDATE or excess <= 0:
            kept.append(entry)
        elif first := oldest.get(version):
            fields = union(fields_of(first), fields_of(entry))
            oldest[version] = Manager("ancient-changes", UPDATE, version).entry(fields, entry.get("time"))[0]
            excess -= 1
        else:
            oldest[version] = entry
    return [*kept, *oldest.values()]


def _described(entry: Object) -> str:
    text = quoted(entry.get("manager", ""))
    if "subresource" in entry:
        text += f" with subresource {quoted(entry['subresource'])}"
    return f"{text} using {entry.get('apiVersion')}" if entry.get("operation") == UPDATE else text


def refuse(conflicts: Conflicts) -> None:
    found = sorted((_described(entry), list(paths(fields))) for entry, fields in conflicts if fields)
    causes = [
        {"reason": "FieldManagerConflict", "message": f"conflict with {owner}", "field": path}
        for owner, places in found
        for path in places
    ]
    if len(causes) == 1:
        what = f"1 conflict: {causes[0]['message']}: {causes[0]['field']}"
    else:
        lists = ("\n- ".join([f"conflicts with {owner}:", *places]) for owner, places in found)
        what = f"{len(causes)} conflicts: " + "\n".join(lists)
    if causes:
        raise ApiError(409, "Conflict", f"Apply failed with {what}", {"causes": causes})
