"""A pod, with what scheduling needs from it worked out once."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from kubesim.kube.objects import EMPTY, Object
from kubesim.kube.pod_resources import ASSUMED_REQUESTS, Amounts, pod_requests, resized_containers
from kubesim.scheduler.shapes import Shape, json_key, shape_of
from kubesim.scheduler.slim_pods import can_slim, slim

T = TypeVar("T")

MAX_KNOWN_REQUESTS = 256
_known_requests: dict[str, tuple[Amounts, Amounts]] = {}


class PodInfo:
    """Everything but `obj` is fixed: a pod that changes in any of these ways gets a new PodInfo.

    For an imported pod that was already on a node, `obj` and `spec` hold only the fields that bear on scheduling.
    """

    __slots__ = (
        "_resizing",
        "_shape",
        "_slim",
        "key",
        "labels",
        "namespace",
        "obj",
        "priority",
        "requests",
        "scored_requests",
        "spec",
        "terminating",
        "uid",
    )

    def __init__(self, obj: Object) -> None:
        self._slim = can_slim(obj)
        self.obj = obj = slim(obj) if self._slim else obj
        metadata = obj["metadata"]
        self.spec: Object = obj["spec"]
        self.namespace: str = metadata.get("namespace", "")
        self.key: tuple[str, str] = self.namespace, metadata["name"]
        self.uid: str = metadata["uid"]
        self.labels: Mapping[str, str] = metadata.get("labels") or EMPTY
        self.priority: int = self.spec.get("priority", 0)
        self.terminating = "deletionTimestamp" in metadata
        self._resizing = bool(resized_containers(obj))
        # The second is what it counts for, once placed, in later pods' scores.
        self.requests, self.scored_requests = _requests_of(obj) if self._resizing else _shared_requests(obj)
        self._shape: Shape | None = None

    @property
    def name(self) -> str:
        return self.key[1]

    def __str__(self) -> str:
        return "/".join(self.key)

    @property
    def shape(self) -> Shape:
        if self._shape is None:
            self._shape = shape_of(self.obj)
        return self._shape

    def by_shape(self, derive: Callable[["PodInfo"], T]) -> T:
        """`derive(pod)`, called for only the first pod of each Shape. It may read nothing in which they differ."""
        known = (self._shape or self.shape).derived
        if derive not in known:
            known[derive] = derive(self)
        derived: T = known[derive]
        return derived

    def adopt(self, obj: Object) -> bool:
        """Takes a newer version if it changes nothing for scheduling, as a binding or a new status does not."""
        if self._slim and can_slim(obj):
            obj = slim(obj)
        spec, metadata = obj["spec"], obj["metadata"]
        labels = metadata.get("labels") or EMPTY
        same = (
            (spec is self.spec or spec == self.spec or spec == {**self.spec, "nodeName": spec.get("nodeName")})
            and labels == self.labels
            and ("deletionTimestamp" in metadata) == self.terminating
            and not self._resizing
            and not resized_containers(obj)
        )
        if same:
            self.obj, self.spec, self.labels = obj, spec, labels
        return same


def _requests_of(pod: Object) -> tuple[Amounts, Amounts]:
    spec, requests = pod["spec"], pod_requests(pod)
    for container in (*(spec["containers"] or ()), *spec.get("initContainers", ())):
        if not ASSUMED_REQUESTS.keys() <= container["resources"].get("requests", EMPTY).keys():
            assumed = pod_requests(pod, assume_missing=True)
            return requests, {**assumed, **requests} if spec.get("resources") else assumed
    return requests, requests


def _shared_requests(pod: Object) -> tuple[Amounts, Amounts]:
    """For a pod that is not being resized. Those that ask alike get the same dicts."""
    spec = pod["spec"]
    parts = [spec.get("resources"), spec.get("overhead")]
    for container in spec["containers"] or ():
        parts.append(container["resources"])
    for container in spec.get("initContainers", ()):
        parts.append((container["resources"], container.get("restartPolicy")))
    if (known := _known_requests.get(key := json_key(parts))) is None:
        if len(_known_requests) >= MAX_KNOWN_REQUESTS:
            _known_requests.clear()
        known = _known_requests[key] = _requests_of(pod)
    return known
