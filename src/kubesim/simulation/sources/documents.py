"""Finds the objects in documents: manifests, lists of every form, simulators' exports and recordings."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import PurePath
from typing import Any

from kubesim.kube import resources
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.schema import builtin_resources
from kubesim.kube.yaml_text import Piece
from kubesim.simulation.sources.items import CONFIGURATION_KIND, EXPORT_FORMAT, Item, note

# The keys of kubernetes-sigs/kube-scheduler-simulator's export, whose objects do not name their kind.
UPSTREAM_KEYS = {
    "pods": resources.PODS,
    "nodes": resources.NODES,
    "pvs": resources.VOLUMES,
    "pvcs": resources.CLAIMS,
    "storageClasses": resources.STORAGE_CLASSES,
    "priorityClasses": resources.PRIORITY_CLASSES,
    "namespaces": resources.NAMESPACES,
}
EXPORT_HEADER = "kubesim"


class NotKubernetes(UserError):
    """A document that can be read, but is no Kubernetes object."""


def holds_objects(key: str, header: Object) -> bool:
    return key == "items" or ("kind" not in header and (key in UPSTREAM_KEYS or EXPORT_HEADER in header))


def _implied_type(key: str, header: Object) -> tuple[Any, Any]:
    if key in UPSTREAM_KEYS:
        return UPSTREAM_KEYS[key].api_version, UPSTREAM_KEYS[key].kind
    kind = header.get("kind")
    named = key == "items" and isinstance(kind, str) and kind.removesuffix("List")
    return (header.get("apiVersion"), named) if named else (None, None)


def _is_own_export(header: Object, origin: str) -> bool:
    if "kind" in header or (version := dig(header, EXPORT_HEADER, "formatVersion")) is None:
        return False
    if type(version) is not int or version > EXPORT_FORMAT:
        raise UserError(f"{origin}: export format {version} is newer than this kubesim reads; upgrade kubesim")
    return True


def _member(value: Any, origin: str, key: str, header: Object) -> Iterator[Item]:
    if value is None:
        return
    if isinstance(value, dict):
        api_version, kind = _implied_type(key, header)
        value["apiVersion"], value["kind"] = value.get("apiVersion") or api_version, value.get("kind") or kind
    yield from _document(value, origin, _is_own_export(header, origin))


def _document(value: Any, origin: str, exact: bool = False) -> Iterator[Item]:
    if not isinstance(value, dict):
        raise NotKubernetes(f"{origin}: expected a Kubernetes object, found {str(value)[:40]!r}")
    kind = value.get("kind")
    if "items" in value and (not kind or str(kind).endswith("List")):
        if not isinstance(value["items"] or [], list):
            raise UserError(f"{origin}: items must be a list")
        if listed := _implied_type("items", value)[1]:
            yield note(origin, listed=listed)
        for member in value["items"] or ():
            yield from _member(member, origin, "items", value)
    elif "kind" not in value and value.keys() & {*UPSTREAM_KEYS, "schedulerConfig", EXPORT_HEADER}:
        yield from _export(value, origin)
    elif "kind" not in value and value.keys() >= {"event", "resource"}:
        yield note(origin, recorded=value, skipped="a recording is played by `kubesim run` or `kubesim up --replay`")
    elif missing := [field for field in ("kind", "apiVersion") if not (value.get(field) and type(value[field]) is str)]:
        raise NotKubernetes(f"{origin}: the object has no {' or '.join(missing)}")
    else:
        yield Item(value, origin, exact)


def _export(export: Object, origin: str) -> Iterator[Item]:
    if _is_own_export(export, origin):
        yield note(origin, caveats=export[EXPORT_HEADER].get("caveats") or [], complete=True)
    for key, members in export.items():
        if key in UPSTREAM_KEYS:
            if not isinstance(members or [], list):
                raise NotKubernetes(f"{origin}: {key} must be a list")
            yield note(origin, listed=UPSTREAM_KEYS[key].kind)
        for member in members if isinstance(members, list) else ():
            yield from _member(member, origin, key, export)
    if isinstance(configuration := export.get("schedulerConfig"), dict):
        yield Item({"apiVersion": "", **configuration, "kind": CONFIGURATION_KIND}, origin)


def _list_named_by(path: str) -> Object:
    """Support bundles hold bare arrays of objects that have no kind, in `nodes.json` or `pods/kube-system.json`."""
    file = PurePath(path)
    known = {each.plural: each for each in builtin_resources() if each.plural != "events" or not each.group}
    known |= {key.lower(): each for key, each in UPSTREAM_KEYS.items()}
    for word in (file.parent.name, file.name.partition(".")[0]):  # The file may be named after a namespace.
        if resource := known.get(word.lower().replace("-", "")):
            return {"apiVersion": resource.api_version, "kind": f"{resource.kind}List"}
    return {}


def _is_plain_object(value: Any) -> bool:
    """Nearly all are, and need none of the questions above."""
    if type(value) is not dict or "items" in value:
        return False
    kind, api_version = value.get("kind"), value.get("apiVersion")
    return type(kind) is str and type(api_version) is str and bool(kind and api_version)


def items_in(pieces: Iterable[Piece], name: str) -> Iterator[Item]:
    untyped: list[tuple[Any, str]] = []  # items that came before their list's kind
    named_list = cache(partial(_list_named_by, name))
    for value, line, key, header in pieces:
        origin = f"{name}:{line}"
        if _is_plain_object(value) and not untyped and EXPORT_HEADER not in header:
            yield Item(value, origin)
        elif key is None:
            for member, place in untyped:
                yield from _member(member, place, "items", value)
            untyped.clear()
            yield from _document(value, origin)
        elif (
            key == "items" and isinstance(value, dict) and not value.get("kind") and not all(_implied_type(key, header))
        ):
            untyped.append((value, origin))
        elif not key and isinstance(value, dict) and not value.get("kind") and dig(value, "metadata", "uid"):
            yield from _member(value, origin, "items", named_list())
        else:
            yield from _member(value, origin, key, header)
