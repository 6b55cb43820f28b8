"""Pod templates: making pods from them, comparing them and hashing them."""

import zlib
from collections.abc import Mapping
from typing import Any

import orjson

from kubesim.kube.marks import MARKS, is_dormant
from kubesim.kube.names import TEMPLATE_HASH
from kubesim.kube.objects import Object, annotations_of, dig, labels_of
from kubesim.kube.resources import Resource

REVISION_HASH = "controller-revision-hash"

_WITHOUT_VOWELS = str.maketrans("0123456789", "456789bcdf")
_TEXT_MAPS = ("labels", "annotations", "nodeSelector", "matchLabels")
_MEANINGFUL_WHEN_EMPTY = ("labelSelector", "namespaceSelector", "selector")
_DEFAULTS = {
    "apiVersion": "v1",
    "defaultMode": 0o644,
    "dnsPolicy": "ClusterFirst",
    "expirationSeconds": 3600,
    "failureThreshold": 3,
    "path": "/",
    "periodSeconds": 10,
    "protocol": "TCP",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "scheme": "HTTP",
    "successThreshold": 1,
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "timeoutSeconds": 1,
}


def unmarked_annotations(obj: Object) -> dict[str, str]:
    return {key: value for key, value in annotations_of(obj).items() if key not in MARKS}


def owner_reference(resource: Resource, owner: Object) -> Object:
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    identity = {"apiVersion": resource.api_version, "kind": resource.kind, "name": name, "uid": uid}
    return {**identity, "controller": True, "blockOwnerDeletion": True}


def dependent(kind: Resource, resource: Resource, owner: Object, metadata: Object, **fields: Any) -> Object:
    """A new object of `kind` that `owner`, one of `resource`, controls."""
    placed = {"namespace": owner["metadata"]["namespace"], "ownerReferences": [owner_reference(resource, owner)]}
    present = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {**present, **placed}, **fields}


def inherited_metadata(template: Object, labels: Mapping[str, str] | None = None) -> Object:
    holder = {"metadata": template.get("metadata", {})}
    return {"labels": {**labels_of(holder), **(labels or {})}, "annotations": unmarked_annotations(holder)}


def template_hash(template: Object, collisions: int = 0) -> str:
    """It has the form of Kubernetes' hash, but not its value, which depends on Go's in-memory layout."""
    text = orjson.dumps([_without_hash(template), collisions], option=orjson.OPT_SORT_KEYS)
    return str(zlib.crc32(text)).translate(_WITHOUT_VOWELS)


def same_template(first: Object, second: Object, *, ignoring_form: bool) -> bool:
    """Imported templates may spell out defaults and empty values where others leave them out."""
    first, second = _without_hash(first), _without_hash(second)
    return first == second or (ignoring_form and _essence(first) == _essence(second))


def was_made_from(pod: Object, template: Object) -> bool:
    """Whether the pod holds all that the template asks for, in the parts to which admission only adds."""
    asked, held = _essence(_without_hash(template)), _essence(pod)
    if is_dormant(pod):  # The cache holds only these parts of its containers.
        for part in ("containers", "initContainers"):
            containers = asked["spec"].get(part, ())
            asked["spec"][part] = [
                {key: each.get(key) for key in ("name", "image", "resources")} for each in containers
            ] or None
    paths = [("metadata", "labels"), ("metadata", "annotations")]
    paths += [("spec", part) for part in ("containers", "initContainers", "nodeSelector", "tolerations")]
    return all(_is_within(dig(asked, *path), dig(held, *path)) for path in paths)


def _without_hash(template: Object) -> Object:
    metadata = {key: value for key, value in template.get("metadata", {}).items() if value}
    metadata["labels"] = {key: value for key, value in metadata.get("labels", {}).items() if key != TEMPLATE_HASH}
    return {"metadata": metadata, "spec": template.get("spec")}


def _essence(value: Any) -> Any:
    if isinstance(value, list):
        return [_essence(each) for each in value]
    if not isinstance(value, dict):
        return value
    implied: Object = dict(_DEFAULTS)
    if isinstance(image := value.get("image"), str):
        tag = image.partition("@")[0].rpartition("/")[2].partition(":")[2]
        implied["imagePullPolicy"] = "Always" if tag == "latest" or not (tag or "@" in image) else "IfNotPresent"
        del implied["restartPolicy"]  # On a container, "Always" makes a sidecar.
    implied["serviceAccount"] = value.get("serviceAccountName")
    kept = {}
    for key, part in value.items():
        part = part if key in _TEXT_MAPS else _essence(part)
        if part not in (None, "", [], implied.get(key)) and (part != {} or key in _MEANINGFUL_WHEN_EMPTY):
            kept[key] = part
    return kept


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(_is_within(each, whole.get(key)) for key, each in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and all(any(_is_within(each, other) for other in whole) for each in part)
    return part is None or bool(part == whole)
