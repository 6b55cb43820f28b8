"""Removes the pods that no kubelet will ever end: those of a deleted node, or of one declared out of service."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator

from kubesim.controllers.conditions import disruption, set_pod_condition
from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.losses import is_imported, is_mirrored
from kubesim.controllers.nodes.lifecycle import has_failed
from kubesim.kube import writes
from kubesim.kube.cache import by_node
from kubesim.kube.objects import Key, Object, is_finished, is_terminating, key_of
from kubesim.kube.resources import NODES, PODS, Resource
from kubesim.kube.taints import taints_of

OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"
REMEMBERED_NODES = 100_000  # more than can be deleted before their pods have been dealt with


def _is_out_of_service(node: Object) -> bool:
    return any(each.key == OUT_OF_SERVICE for each in taints_of(node)) and has_failed(node)


def _has_run_here(pod: Object) -> bool:
    """Proof that its node existed, even if the controllers were down when that was deleted."""
    return "hostIP" in pod["status"] and not is_imported(pod)


class OrphanedPods(Controller):
    name = "pod-garbage-collector-controller"
    watches = (NODES, PODS)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._deleted_nodes: OrderedDict[str, None] = OrderedDict()

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        if resource == PODS:
            if new is None or "nodeName" not in new["spec"]:
                return ()
            suspect = new["spec"]["nodeName"] in self._deleted_nodes or is_terminating(new)
            return (key_of(new),) if suspect or (old is None and _has_run_here(new)) else ()
        node = new or old
        assert node
        name = node["metadata"]["name"]
        self._deleted_nodes.pop(name, None)
        if new is None:
            self._deleted_nodes[name] = None
            if len(self._deleted_nodes) > REMEMBERED_NODES:
                self._deleted_nodes.popitem(last=False)
        return () if new and not _is_out_of_service(new) else list(map(key_of, self.cache.find(PODS, by_node, name)))

    def reconcile(self, key: Key) -> Iterator[Step]:
        pod = self.cache.all(PODS).get(key)
        if pod is None or "nodeName" not in pod["spec"] or is_mirrored(pod):
            return
        if node := self.cache.get(NODES, pod["spec"]["nodeName"]):
            if not (is_terminating(pod) and _is_out_of_service(node)):
                return
        elif pod["spec"]["nodeName"] not in self._deleted_nodes and not _has_run_here(pod):
            return
        if not is_finished(pod):
            if node is None:
                condition = disruption("DeletionByPodGC", "PodGC: node no longer exists")
                yield set_pod_condition(pod, condition, self.clock.now(), phase="Failed")
            else:
                yield writes.patch(PODS, pod, {"status": {"phase": "Failed"}}, "status")
        if pod["metadata"].get("deletionGracePeriodSeconds") != 0:
            yield writes.delete(PODS, pod, grace_seconds=0)
