"""Turns an object from a real cluster into the one to store: no admission, no validation, only marks."""

import re
import zlib
from typing import Any

import orjson

from kubesim.apiserver import limits
from kubesim.apiserver.decoding import Mismatch
from kubesim.apiserver.strategy import Strategy
from kubesim.kube import marks
from kubesim.kube.names import BIND_COMPLETED
from kubesim.kube.objects import EMPTY, Object, condition_of, controller_of, dig, is_finished, is_terminating
from kubesim.simulation.importing.options import ImportOptions

MIRROR_POD = "kubernetes.io/config.mirror"
MAX_DROPPED_FIELDS = 50
_INDEX = re.compile(r"\[\d+\]")


def came_from_cluster(obj: Object) -> bool:
    metadata = obj["metadata"]
    if metadata.get("uid") or metadata.get("resourceVersion"):
        return True
    return obj["kind"] == "Pod" and type(dig(obj, "spec", "priority")) is int


def decode_leniently(strategy: Strategy, body: Object) -> tuple[Object, list[str]]:
    """Also the paths of what was dropped: other versions' fields, and values (often redacted) of the wrong type."""
    if len(limits.encoded(body)) > limits.MAX_BODY_BYTES:
        raise limits.too_large()
    dropped: list[str] = []
    while True:
        try:
            decoded, unknown = strategy.decode(body)
            break
        except Mismatch as mismatch:
            path = tuple(mismatch.path)
            if path[:2] in ((), ("metadata",), ("metadata", "name")) or path in (("spec",), ("spec", "containers")):
                raise
            if len(dropped) == MAX_DROPPED_FIELDS:
                raise
            body = _without(body, path)
            dropped.append(".".join(path))
    resource = strategy.resource
    obj = {**decoded, "kind": resource.kind, "apiVersion": resource.api_version}
    if resource.namespaced:
        obj["metadata"].setdefault("namespace", "default")
    else:
        obj["metadata"].pop("namespace", None)
    if strategy.counts_generations:
        obj["metadata"].setdefault("generation", 1)
    return obj, [*dropped, *(_INDEX.sub("", path) for path in unknown)]


def _without(value: Any, path: tuple[str, ...]) -> Any:
    if isinstance(value, list):
        return [_without(item, path) for item in value]
    if not isinstance(value, dict) or path[0] not in value:
        return value
    rest = {key: item for key, item in value.items() if key != path[0]}
    return {**rest, path[0]: _without(value[path[0]], path[1:])} if path[1:] else rest


def fingerprint(obj: Object) -> str:
    """The value of the restored mark, by which a later import knows that it brings the same content."""
    return f"{zlib.crc32(orjson.dumps(obj)):08x}"


def mark(obj: Object, options: ImportOptions) -> None:
    kind, version = obj["kind"], fingerprint(obj)
    if kind == "Event":
        return
    annotations = obj["metadata"].setdefault("annotations", {})
    for name in marks.MARKS:
        annotations.pop(name, None)
    annotations[marks.RESTORED] = version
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
    annotations = obj["metadata"].get("annotations", {})
    if annotations.pop(marks.MIRRORED, None):
        annotations[marks.DORMANT] = "true"


def is_static(pod: Object) -> bool:
    return MIRROR_POD in pod["metadata"].get("annotations", ()) or (controller_of(pod) or EMPTY).get("kind") == "Node"


def is_movable(pod: Object) -> bool:
    """Bound, alive, and neither a static pod nor a DaemonSet's."""
    tied = is_static(pod) or (controller_of(pod) or EMPTY).get("kind") == "DaemonSet"
    return "nodeName" in pod["spec"] and not (tied or is_finished(pod) or is_terminating(pod))


def unbind(pod: Object) -> None:
    """Makes the pod new again, remembering where it was."""
    annotations = pod["metadata"].setdefault("annotations", {})
    annotations[marks.ORIGINAL_NODE] = pod["spec"].pop("nodeName", "")
    annotations.pop(marks.DORMANT, None)
    pod["status"] = {
        "phase": "Pending",
        **({"qosClass": pod["status"]["qosClass"]} if "qosClass" in pod["status"] else {}),
    }
