"""Writes as values: what a component asks of the API server."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from kubesim.kube.objects import Object, key_of
from kubesim.kube.resources import EVENTS, PODS, Resource

JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"


class Write(NamedTuple):
    verb: str  # create, update, patch, delete or expire
    resource: Resource
    namespace: str
    name: str
    body: Any
    subresource: str = ""
    patch_type: str = ""
    finished: bool = False  # the body is valid, and in the form that is stored: kubesim's server does not decode it


def create(resource: Resource, obj: Object) -> Write:
    return Write("create", resource, obj["metadata"].get("namespace", ""), "", obj)


def update(resource: Resource, obj: Object, subresource: str = "") -> Write:
    return Write("update", resource, *key_of(obj), obj, subresource)


def patch(resource: Resource, obj: Object, changes: Object, subresource: str = "", *, strategic: bool = False) -> Write:
    """Changes whatever version is stored, as long as it is still the same object."""
    body = {**changes, "metadata": {**changes.get("metadata", {}), "uid": obj["metadata"]["uid"]}}
    return Write("patch", resource, *key_of(obj), body, subresource, STRATEGIC_PATCH if strategic else MERGE_PATCH)


def amend(resource: Resource, obj: Object, changes: Object, subresource: str = "", *, finished: bool = False) -> Write:
    """A merge patch that conflicts unless `obj` is still the stored version. Only a status can be `finished`."""
    metadata = {**changes.get("metadata", {}), "resourceVersion": obj["metadata"]["resourceVersion"]}
    namespace, name = key_of(obj)
    body = {**changes, "metadata": metadata}
    return Write("patch", resource, namespace, name, body, subresource, MERGE_PATCH, finished)


def delete(
    resource: Resource,
    obj: Object,
    *,
    grace_seconds: int | None = None,
    propagation: str = "",
    if_unchanged: bool = False,
) -> Write:
    options: Object = {"preconditions": {"uid": obj["metadata"]["uid"]}}
    if if_unchanged:
        options["preconditions"]["resourceVersion"] = obj["metadata"]["resourceVersion"]
    if grace_seconds is not None:
        options["gracePeriodSeconds"] = grace_seconds
    if propagation:
        options["propagationPolicy"] = propagation
    return Write("delete", resource, *key_of(obj), options)


def drop_finalizers(resource: Resource, obj: Object, finalizers: Collection[str]) -> Iterator[Write]:
    """No write if it has none of them."""
    present = obj["metadata"].get("finalizers", [])
    if (kept := [each for each in present if each not in finalizers]) != present:
        yield amend(resource, obj, {"metadata": {"finalizers": kept or None}})


def replacing(old: Object | None, new: Object) -> Object:
    """The merge patch that turns one flat map into the other."""
    return {**dict.fromkeys(old or ()), **new}


def expire_events(*, namespace: str = "", before: str = "") -> Write:
    """Removes the Events last seen before a timestamp, or all of a namespace's. Only kubesim's server knows it."""
    return Write("expire", EVENTS, namespace, "", {"before": before})


def bind(pod: Object, node: str, *, annotations: Mapping[str, str] | None = None) -> Write:
    namespace, name = key_of(pod)
    metadata = {"name": name, "namespace": namespace, "uid": pod["metadata"]["uid"]}
    if annotations:  # The API server copies them to the pod.
        metadata["annotations"] = dict(annotations)
    body = {"kind": "Binding", "apiVersion": "v1", "metadata": metadata, "target": {"kind": "Node", "name": node}}
    is_plain = not annotations and type(node) is str and node != ""
    return Write("create", PODS, namespace, name, body, "binding", "", is_plain)
