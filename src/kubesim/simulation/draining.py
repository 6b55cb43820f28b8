"""`kubectl drain --ignore-daemonsets --delete-emptydir-data --force`."""

from collections.abc import Iterable

from kubesim.apiserver.registry import Registry
from kubesim.apiserver.selection import Selection
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.names import MIRROR_POD
from kubesim.kube.objects import Key, Object, annotations_of, controller_of, dig, is_finished, key_of
from kubesim.kube.resources import NODES, PODS

MANAGER = "kubectl"
RETRY_SECONDS = 5  # as long as kubectl waits after a budget's refusal


def is_static(pod: Object) -> bool:
    return MIRROR_POD in annotations_of(pod) or dig(controller_of(pod), "kind") == "Node"


def belongs_to_node(pod: Object) -> bool:
    """A DaemonSet's pod or a static one: it is there because the node is."""
    owner = controller_of(pod)
    return (owner is not None and owner["kind"] in ("DaemonSet", "Node")) or MIRROR_POD in annotations_of(pod)


def set_unschedulable(registry: Registry, node: Object, unschedulable: bool) -> None:
    registry.perform(writes.patch(NODES, node, {"spec": {"unschedulable": unschedulable or None}}), MANAGER)


class Drain:
    """Cordons the nodes at once. Call `evict` every RETRY_SECONDS for as long as pods are `refused`."""

    def __init__(self, registry: Registry, nodes: Iterable[Object]) -> None:
        self._registry = registry
        self._left: list[Object] = []
        self.refused: dict[Key, str] = {}  # why each pod's latest eviction failed
        for node in nodes:
            set_unschedulable(registry, node, True)
            on_node = Selection(registry.catalog[PODS], fields=f"spec.nodeName={node['metadata']['name']}")
            pods = sorted(
                (each.obj for each in on_node.candidates(registry.store) if on_node.matches(each)), key=key_of
            )
            self._left += (pod for pod in pods if is_finished(pod) or not belongs_to_node(pod))

    def evict(self) -> None:
        """One try at each pod that is left."""
        self.refused = {}
        for pod in self._left:
            record = self._registry.store.get(PODS.name, key := key_of(pod))
            if record and record.obj["metadata"]["uid"] == pod["metadata"]["uid"]:
                body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": key[1]}}
                try:
                    self._registry.perform(writes.Write("create", PODS, *key, body, "eviction"), MANAGER)
                except ApiError as error:
                    causes = dig(error.details, "causes")
                    self.refused[key] = causes[0]["message"] if causes else error.message
        self._left = [pod for pod in self._left if key_of(pod) in self.refused]
