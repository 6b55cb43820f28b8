"""A pod, with what scheduling needs from it worked out once."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from kubesim.kube.objects import Object, is_terminating, key_of, labels_of
from kubesim.kube.pod_resources import ASSUMED_REQUESTS, Amounts, pod_requests, resized_containers
from kubesim.kube.slimming import shared
from kubesim.scheduler.slim_pods import can_slim, slim

T = TypeVar("T")


class PodInfo:
    """Everything but `obj` is fixed: a pod that changes in any of these ways gets a new PodInfo.

    For an imported pod that was already on a node, `obj` and `spec` hold only the fields that bear on scheduling.
    """

    __slots__ = (
        "_derived",
        "_slim",
        "key",
        "labels",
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
        self.spec: Object = obj["spec"]
        self.key = key_of(obj)
        self.uid: str = obj["metadata"]["uid"]
        self.labels: Mapping[str, str] = labels_of(obj)
        self.priority: int = self.spec.get("priority", 0)
        self.terminating = is_terminating(obj)
        self.requests: Amounts = shared(pod_requests(obj)) if self._slim else pod_requests(obj)
        self.scored_requests = self._scored_requests()  # what it counts for, once placed, in later pods' scores
        self._derived: dict[object, Any] | None = None

    @property
    def namespace(self) -> str:
        return self.key[0]

    @property
    def name(self) -> str:
        return self.key[1]

    def __str__(self) -> str:
        return "/".join(self.key)

    def once(self, derive: Callable[["PodInfo"], T]) -> T:
        """`derive(pod)` on first use, the same result after that. It may read only the fixed parts."""
        if self._derived is None:
            self._derived = {}
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        derived: T = self._derived[derive]
        return derived

    def _scored_requests(self) -> Amounts:
        containers = (*(self.spec["containers"] or ()), *self.spec.get("initContainers", ()))
        if all(ASSUMED_REQUESTS.keys() <= each["resources"].get("requests", {}).keys() for each in containers):
            return self.requests
        assumed = pod_requests(self.obj, assume_missing=True)
        return {**assumed, **self.requests} if self.spec.get("resources") else assumed

    def adopt(self, obj: Object) -> bool:
        """Takes a newer version if it changes nothing for scheduling, as a binding or a new status does not."""
        if self._slim and can_slim(obj):
            obj = slim(obj)
        spec = obj["spec"]
        same = (
            (spec is self.spec or spec == self.spec or spec == {**self.spec, "nodeName": spec.get("nodeName")})
            and labels_of(obj) == self.labels
            and is_terminating(obj) == self.terminating
            and not resized_containers(obj)
            and not resized_containers(self.obj)
        )
        if same:
            self.obj, self.spec, self.labels = obj, spec, labels_of(obj)
        return same
