"""Which pods a ReplicaSet or a Job gives up first."""

import math
from collections import Counter
from collections.abc import Iterable

from kubesim.controllers.workloads.pods import created_at, ready_since, restarts
from kubesim.kube.objects import Object, annotations_of
from kubesim.kube.selectors import as_int64

DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_PHASES = {"Unknown": 1, "Running": 2}


def least_valuable_first(pods: Iterable[Object], related: Iterable[Object], now: float) -> list[Object]:
    """`related` are the active pods of the whole Deployment: a node that holds many of them loses one first."""
    crowding = Counter(pod["spec"].get("nodeName") for pod in related)

    def magnitude(moment: float) -> int:
        """Ages count as equal within a power of two, and then the uid decides."""
        return int(math.log2((now - moment) * 1e9)) if now > moment else -1

    def value(pod: Object) -> tuple[object, ...]:
        node, since = pod["spec"].get("nodeName"), ready_since(pod)
        return (
            bool(node),
            _PHASES.get(pod["status"].get("phase"), 0),
            since is not None,
            as_int64(annotations_of(pod).get(DELETION_COST, "0")) or 0,
            -crowding[node],
            0 if since is None else magnitude(since),
            -max(restarts(pod), default=0),
            magnitude(created_at(pod)),
            pod["metadata"]["uid"],
        )

    return sorted(pods, key=value)
