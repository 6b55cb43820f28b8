"""Turns an object from a real cluster into the one to store: no admission, no validation, only marks."""

import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import orjson

from kubesim.apiserver import limits
from kubesim.apiserver.decoding import Mismatch, decoder_for, unknown_fields
from kubesim.apiserver.packed import Packed
from kubesim.apiserver.record import Record
from kubesim.apiserver.soundness import flaw_of
from kubesim.apiserver.strategy import Strategy
from kubesim.kube import marks
from kubesim.kube.errors import ApiError
from kubesim.kube.names import BIND_COMPLETED
from kubesim.kube.objects import EMPTY, Object, annotations_of, condition_of, dig, is_finished, is_terminating
from kubesim.simulation.draining import belongs_to_node
from kubesim.simulation.importing.options import ImportOptions

MAX_DROPPED_FIELDS = 500
_ESSENTIAL = ("", ".metadata", ".metadata.name", ".spec", ".spec.containers")
_WITH_PODS = ("Pod", "ReplicaSet", "Deployment", "Job")  # numerous, and with much in common
_INDEX = re.compile(r"\[\d+\]")


def came_from_cluster(obj: Object) -> bool:
    metadata = obj["metadata"]
    if metadata.get("uid") or metadata.get("resourceVersion"):
        return True
    return obj["kind"] == "Pod" and type(dig(obj, "spec", "priority")) is int


class Decoded(NamedTuple):
    obj: Object
    dropped: list[str]  # the paths of other versions' fields, and of values (often redacted) of the wrong type
    fingerprint: str  # the value of the restored mark, by which a later import knows that it brings the same content


def decode_leniently(strategy: Strategy, body: Object) -> Decoded:
    if len(text := limits.encoded_large(body)) > limits.MAX_BODY_BYTES:
        raise limits.too_large()
    dropped: list[str] = []
    try:
        decoded, unknown = _decode(strategy, body)
    except Mismatch:
        decoded, unknown = strategy.decode(_readable(body, "", strategy.decode, dropped))
    resource = strategy.resource
    obj = {**decoded, "kind": resource.kind, "apiVersion": resource.api_version}
    if resource.namespaced:
        obj["metadata"].setdefault("namespace", "default")
    else:
        obj["metadata"].pop("namespace", None)
    if flaw := flaw_of(obj):
        raise ApiError.bad_request(flaw)
    if strategy.counts_generations:
        obj["metadata"].setdefault("generation", 1)
    return Decoded(obj, [*dropped, *(_INDEX.sub("", path) for path in unknown)], f"{zlib.crc32(text):08x}")


def _decode(strategy: Strategy, body: Object) -> tuple[Object, list[str]]:
    """Only the result's top level, metadata, spec and status are the caller's own."""
    if not strategy.is_builtin or strategy.resource.kind not in _WITH_PODS:
        return strategy.decode(body)
    unknown: list[str] = []
    obj = decoder_for(strategy.shape, sharing=True)(body, unknown)
    return obj, list(unknown_fields(strategy.shape, body)) if unknown else unknown


def _readable(value: Any, path: str, decode: Callable[[Any], object], dropped: list[str]) -> Any:
    """The value without its unreadable parts, or None. `decode` tries a value alone in this place of the object."""
    if (mismatch := _mismatch(decode, value)) is None:
        return value
    if isinstance(value, dict) and not _mismatch(decode, {}):
        parts = {
            key: _readable(part, f"{path}.{key}", partial(_decode_entry, decode, key), dropped)
            for key, part in value.items()
        }
        return {key: part for key, part in parts.items() if part is not None}
    if isinstance(value, list) and not _mismatch(decode, []):
        items = (_readable(item, path, lambda each: decode([each]), dropped) for item in value)
        return [item for item in items if item is not None]
    if path in _ESSENTIAL or len(dropped) == MAX_DROPPED_FIELDS:
        raise mismatch
    dropped.append(path[1:])
    return None


def _decode_entry(decode: Callable[[Any], object], key: str, value: Any) -> object:
    return decode({key: value})


def _mismatch(decode: Callable[[Any], object], value: Any) -> Mismatch | None:
    try:
        decode(value)
    except Mismatch as mismatch:
        return mismatch
    return None


def _own_annotations(obj: Object) -> dict[str, str]:
    """Decoded objects may share what lies below their metadata, spec and status."""
    annotations = obj["metadata"]["annotations"] = dict(annotations_of(obj))
    return annotations


def mark(obj: Object, fingerprint: str, options: ImportOptions) -> None:
    kind = obj["kind"]
    if kind == "Event":
        return
    annotations = _own_annotations(obj)
    for name in marks.MARKS:
        annotations.pop(name, None)
    annotations[marks.RESTORED] = fingerprint
    if options.mirror:
        annotations[marks.MIRRORED] = "true"
    elif _starts_dormant(obj, options):
        annotations[marks.DORMANT] = "true"
    if kind == "Pod":
        obj["status"].setdefault("phase", "Pending")
        if "nodeName" not in obj["spec"] and (said := (condition_of(obj, "PodScheduled") or EMPTY).get("message")):
            annotations[marks.ORIGINAL_MESSAGE] = said
    elif kind == "PersistentVolumeClaim" and obj["status"].get("phase") == "Bound":
        annotations.setdefault(BIND_COMPLETED, "yes")


def _starts_dormant(obj: Object, options: ImportOptions) -> bool:
    match obj["kind"]:
        case "PersistentVolume":  # A free volume must stay open to new claims.
            return obj["status"].get("phase") not in ("Available", "Pending")
        case "CronJob":
            return not options.run_cronjobs
        case "Pod":  # Without a status it has no past to keep.
            return "phase" in obj["status"] or "uid" in obj["metadata"]
    return True


def stop_mirroring(obj: Object) -> None:
    """For an object of an export that was taken during a sync."""
    if marks.MIRRORED in annotations_of(obj) and (annotations := _own_annotations(obj)).pop(marks.MIRRORED):
        annotations[marks.DORMANT] = "true"


def is_movable(pod: Object) -> bool:
    """Bound, alive, and neither a static pod nor a DaemonSet's."""
    return "nodeName" in pod["spec"] and not (belongs_to_node(pod) or is_finished(pod) or is_terminating(pod))


def unbind(pod: Object) -> None:
    """Makes the pod new again, remembering where it was."""
    annotations = _own_annotations(pod)
    annotations[marks.ORIGINAL_NODE] = pod["spec"].pop("nodeName", "")
    annotations.pop(marks.DORMANT, None)
    pod["status"] = {
        "phase": "Pending",
        **({"qosClass": pod["status"]["qosClass"]} if "qosClass" in pod["status"] else {}),
    }


def is_same(existing: Record, packed: Packed) -> bool:
    """A pod that was Pending counts as the same even if it has been placed since."""
    if existing.json == (text := packed.text(existing.revision)):
        return True
    old, new = existing.obj, orjson.loads(text)
    if (version := annotations_of(new).get(marks.RESTORED)) is None:
        return bool(old == new)
    if annotations_of(old).get(marks.RESTORED) != version or version == "rescheduled":
        return False
    standing = [[name in annotations_of(each) for name in marks.MARKS] for each in (old, new)]
    was_pending = new["kind"] == "Pod" and "nodeName" not in new["spec"]
    return standing[0] == standing[1] or was_pending
