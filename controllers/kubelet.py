"""The fake kubelet of every node. No container runs; only the statuses are real."""

import zlib
from collections.abc import Iterator

from kubesim.controllers.controller import Controller, Step
from kubesim.kube import writes
from kubesim.kube.cache import by_node
from kubesim.kube.clock import timestamp
from kubesim.kube.objects import Key, Object, condition_of, is_finished, is_terminating, key_of, with_condition
from kubesim.kube.pod_resources import is_sidecar
from kubesim.kube.resources import NODES, PODS, Resource


class NodeKubelet(Controller):
    name = "kubelet"
    watches = (NODES,)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if new and not condition_of(new, "Ready"):
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        node = self.cache.all(NODES).get(key)
        if node and not condition_of(node, "Ready"):
            now = timestamp(self.clock.now())
            ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastHeartbeatTime": now}
            conditions = with_condition(node["status"].get("conditions"), ready, now)
            yield writes.amend(NODES, node, {"status": {"conditions": conditions}}, "status")


class PodKubelet(Controller):
    name = "kubelet"
    watches = (PODS, NODES)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == PODS:
            if new and "nodeName" in new["spec"] and (is_terminating(new) or new["status"].get("phase") == "Pending"):
                yield key_of(new)
        elif new and not old:
            yield from map(key_of, self.cache.find(PODS, by_node, new["metadata"]["name"]))

    def reconcile(self, key: Key) -> Iterator[Step]:
        pod = self.cache.all(PODS).get(key)
        if pod is None or not self.cache.get(NODES, pod["spec"].get("nodeName", "")):
            return
        if is_terminating(pod):
            if pod["metadata"].get("deletionGracePeriodSeconds"):
                yield writes.delete(PODS, pod, grace_seconds=0)
        elif not is_finished(pod) and pod["status"].get("phase") == "Pending":
            yield writes.amend(PODS, pod, {"status": _running(pod, timestamp(self.clock.now()))}, "status")


def _running(pod: Object, now: str) -> Object:
    conditions = pod["status"].get("conditions")
    for name in ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"):
        if not condition_of(pod, name):
            conditions = with_condition(conditions, {"type": name, "status": "True"}, now)
    number = zlib.crc32(pod["metadata"]["uid"].encode())
    status = {
        "phase": "Running",
        "conditions": conditions,
        "startTime": pod["status"].get("startTime", now),
        "podIP": f"10.{128 + (number >> 16 & 127)}.{number >> 8 & 255}.{number & 255}",
        "containerStatuses": [_container_status(each, now, running=True) for each in pod["spec"]["containers"]],
    }
    if initial := pod["spec"].get("initContainers"):
        status["initContainerStatuses"] = [_container_status(each, now, running=is_sidecar(each)) for each in initial]
    return status


def _container_status(container: Object, now: str, *, running: bool) -> Object:
    ended = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}}
    state = {"running": {"startedAt": now}} if running else ended
    return {
        "name": container["name"],
        "image": container.get("image", ""),
        "ready": True,
        "started": running,
        "state": state,
    }
