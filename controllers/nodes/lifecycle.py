"""Taints a node to match its cordon and its conditions, and marks the pods of a failed one as not ready."""

from collections.abc import Iterator

from kubesim.controllers.conditions import set_pod_condition, status_of
from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.kubelet.conditions import NODE_NOT_READY
from kubesim.controllers.losses import is_mirrored
from kubesim.kube import writes
from kubesim.kube.cache import by_node
from kubesim.kube.clock import timestamp
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, is_finished, key_of
from kubesim.kube.resources import NODES, PODS, Resource
from kubesim.kube.taints import NOT_READY, UNREACHABLE, UNSCHEDULABLE

_CORDONED = (UNSCHEDULABLE, "NoSchedule")
# Each taint's key and effect, and the condition's type and status that call for it.
_CAUSES = {
    (NOT_READY, "NoSchedule"): ("Ready", "False"),
    (UNREACHABLE, "NoSchedule"): ("Ready", "Unknown"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"): ("MemoryPressure", "True"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"): ("DiskPressure", "True"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"): ("PIDPressure", "True"),
    ("node.kubernetes.io/network-unavailable", "NoSchedule"): ("NetworkUnavailable", "True"),
    (NOT_READY, "NoExecute"): ("Ready", "False"),
    (UNREACHABLE, "NoExecute"): ("Ready", "Unknown"),
}


def has_failed(node: Object | None) -> bool:
    return node is not None and status_of(node, "Ready") in ("False", "Unknown") and not is_dormant(node)


class NodeTaints(Controller):
    name = "node-lifecycle-controller"
    watches = (NODES,)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # A node that is created cordoned keeps the taints that it was given: they describe a case to schedule.
        self._created_cordoned: set[Key] = set()

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if new and not old and new["spec"].get("unschedulable") and status_of(new, "Ready") is None:
            self._created_cordoned.add(key_of(new))
        elif old and not (new and new["spec"].get("unschedulable")):
            self._created_cordoned.discard(key_of(old))
        if new:
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        node = self.cache.all(NODES).get(key)
        if node is None or is_dormant(node):
            return
        wanted = {taint: status_of(node, kind) == status for taint, (kind, status) in _CAUSES.items()}
        if status_of(node, "Ready") is None:
            wanted = {}  # No kubelet has reported yet.
        if key not in self._created_cordoned:
            wanted[_CORDONED] = bool(node["spec"].get("unschedulable"))
        old = node["spec"].get("taints", [])
        present = [(each["key"], each["effect"]) for each in old]
        taints = [each for each, taint in zip(old, present, strict=True) if wanted.get(taint, True)]
        taints += (
            {"key": taint[0], "effect": taint[1], "timeAdded": timestamp(self.clock.now())}
            for taint, needed in wanted.items()
            if needed and taint not in present
        )
        if taints != old:
            yield writes.amend(NODES, node, {"spec": {"taints": taints or None}})


class StrandedPods(Controller):
    name = NodeTaints.name
    watches = (NODES,)
    reads = (PODS,)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if new and has_failed(new) and not has_failed(old):
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        if not has_failed(self.cache.all(NODES).get(key)):
            return
        for pod in self.cache.find(PODS, by_node, key[1]):
            has_run = "containerStatuses" in pod["status"] and not is_finished(pod)
            if has_run and status_of(pod, "Ready") == "True" and not is_mirrored(pod):
                condition = {"type": "Ready", "status": "False", "reason": NODE_NOT_READY}
                yield set_pod_condition(pod, condition, self.clock.now())
                yield self.world.events.event(
                    "node-controller", PODS, pod, NODE_NOT_READY, "Node is not ready", warning=True
                )
