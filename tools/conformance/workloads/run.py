"""Plays one script on a cluster, in a namespace and on nodes of its own."""

from abc import ABC, abstractmethod

from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import condition_of, is_finished, is_terminating
from kubesim.kube.resources import NAMESPACES, NODES, PODS, STORAGE_CLASSES
from kubesim.kube.schema import builtin_resources
from kubesim.kube.writes import MERGE_PATCH, Write
from tools.conformance.workloads.snapshot import KINDS, Snapshots

POOL = "pool"


class Cluster(ABC):
    @abstractmethod
    def perform(self, write):
        """Raises ApiError."""

    @abstractmethod
    def list(self, resource, namespace): ...

    @abstractmethod
    def settle(self, namespace, seconds):
        """Lets this much time pass, and then waits until nothing changes."""

    @abstractmethod
    def follow_pods(self, namespace, observe):
        """Has `observe(pod, deleted)` called for every change from now on."""


class Extremes:
    """The most pods that were active at once, and the fewest that were ready."""

    def __init__(self):
        self._active, self._ready = set(), set()
        self.restart()

    def restart(self):
        self.most, self.least = len(self._active), len(self._ready)

    def observe(self, pod, deleted):
        is_active = not (deleted or is_terminating(pod) or is_finished(pod))
        is_ready = is_active and (condition_of(pod, "Ready") or {}).get("status") == "True"
        for members, belongs in ((self._active, is_active), (self._ready, is_ready)):
            (members.add if belongs else members.discard)(pod["metadata"]["uid"])
        self.most, self.least = max(self.most, len(self._active)), min(self.least, len(self._ready))


class Run:
    def __init__(self, cluster, name):
        self.name, self.checks = name, []
        self._cluster, self._snapshots, self._extremes = cluster, Snapshots(), Extremes()
        self._nodes = [f"{name}-node{number}" for number in range(3)]
        self._answers = []
        cluster.perform(writes.create(NAMESPACES, {"metadata": {"name": name}}))
        storage = {"metadata": {"name": name}, "provisioner": "example.com/disks"}
        cluster.perform(writes.create(STORAGE_CLASSES, storage))
        for node in self._nodes:
            metadata, capacity = {"name": node, "labels": {POOL: name}}, {"cpu": "8", "memory": "32Gi", "pods": "110"}
            cluster.perform(writes.create(NODES, {"metadata": metadata, "status": {"capacity": capacity}}))
        cluster.follow_pods(name, self._extremes.observe)
        cluster.settle(name, 0)

    def check(self, title, *, most=None, least=0, seconds=0, name_nodes=True):
        """`most` and `least` bound the active and the ready pods at every moment since the last check."""
        self._cluster.settle(self.name, seconds)
        seen = self._extremes
        assert most is None or seen.most <= most, f"{self.name}, {title}: {seen.most} pods at once, not {most}"
        assert seen.least >= least, f"{self.name}, {title}: only {seen.least} pods ready, not {least}"
        seen.restart()
        objects = {resource.kind: self._cluster.list(resource, self.name) for resource in KINDS}
        self.checks.append({"title": title, "answers": self._answers, **self._snapshots.take(objects, name_nodes)})
        self._answers = []

    def create(self, *objects):
        for obj in objects:
            identity = obj["apiVersion"], obj["kind"]
            resource = next(each for each in builtin_resources() if (each.api_version, each.kind) == identity)
            self._cluster.perform(Write("create", resource, self.name, "", self._pooled(obj)))

    def patch(self, resource, name, changes):
        namespace = self.name if resource.namespaced else ""
        self._cluster.perform(Write("patch", resource, namespace, name, changes, "", MERGE_PATCH))

    def set(self, resource, name, **spec):
        self.patch(resource, name, {"spec": spec})

    def delete(self, resource, name, propagation=None):
        options = {"propagationPolicy": propagation} if propagation else {}
        self._cluster.perform(Write("delete", resource, self.name, name, options))

    def pod_names(self):
        return [pod["metadata"]["name"] for pod in self._cluster.list(PODS, self.name)]

    def cordon(self, *numbers, on=True):
        for number in numbers:
            self.set(NODES, self._nodes[number], unschedulable=on)

    def taint(self, number, effect):
        self.set(NODES, self._nodes[number], taints=[{"key": "reserved", "effect": effect}] if effect else None)

    def evict_from(self, number):
        """Asks for one eviction: whether a second would pass at once depends on timing."""
        pods = self._cluster.list(PODS, self.name)
        for name in [pod["metadata"]["name"] for pod in pods if pod["spec"].get("nodeName") == self._nodes[number]][:1]:
            body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name, "namespace": self.name}}
            try:
                self._cluster.perform(Write("create", PODS, self.name, name, body, "eviction"))
                self._answers.append("evicted")
            except ApiError as error:
                self._answers.append(f"{error.code} {error.message}")

    def _pooled(self, value):
        if not isinstance(value, dict):
            return value
        if "containers" in value:
            return {**value, "nodeSelector": {POOL: self.name}}
        return {key: self._pooled(part) for key, part in value.items()}


def play(cluster, name, script):
    run = Run(cluster, name)
    script(run)
    return run.checks
