"""What pods have in common, so that it is worked out once for all the replicas of a workload."""

from typing import Any
from weakref import WeakValueDictionary

import orjson

from kubesim.kube.objects import Object, labels_of
from kubesim.scheduler.slim_pods import UNSCHEDULED_VOLUMES


class Shape:
    """Stands for all pods that have the same namespace and the same rules about where they may go.

    Those are the tolerations, node selector, affinity, spread constraints, images and ports, and whether there are
    disks or resource claims. Names, labels, requests, priority and the volumes themselves may differ.
    """

    __slots__ = ("__weakref__", "derived", "has_disks")

    def __init__(self, has_disks: bool) -> None:
        self.has_disks = has_disks  # any volume that bears on scheduling
        self.derived: dict[object, Any] = {}


_shapes: WeakValueDictionary[str, Shape] = WeakValueDictionary()


def json_key(value: object) -> str:
    """For a cache. As bytes from orjson, each key would keep a buffer of 4 KiB."""
    return orjson.dumps(value).decode()


def shape_of(pod: Object) -> Shape:
    spec = pod["spec"]
    has_disks = "volumes" in spec and any(map(UNSCHEDULED_VOLUMES.isdisjoint, spec["volumes"]))
    parts = [
        pod["metadata"].get("namespace"),
        spec.get("tolerations"),
        spec.get("nodeSelector"),
        spec.get("affinity"),
        has_disks,
        "resourceClaims" in spec,
        [(each.get("image"), each.get("ports")) for each in spec["containers"] or ()],
    ]
    for each in spec.get("initContainers", ()):
        parts.append((each.get("image"), each.get("ports"), each.get("restartPolicy")))
    for each in spec.get("topologySpreadConstraints", ()):
        parts.append((each, list(map(labels_of(pod).get, each.get("matchLabelKeys", ())))))
    if (shape := _shapes.get(key := json_key(parts))) is None:
        shape = _shapes[key] = Shape(has_disks)
    return shape
