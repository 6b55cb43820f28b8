"""Deletes the pods that do not tolerate their node's NoExecute taints, or no longer do."""

from collections.abc import Iterable, Iterator

from kubesim.controllers.conditions import disruption, set_pod_condition
from kubesim.controllers.controller import Controller, LookAgain, Step, World
from kubesim.controllers.losses import is_mirrored
from kubesim.kube import writes
from kubesim.kube.cache import by_node
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, is_terminating, key_of
from kubesim.kube.resources import NODES, PODS, Resource
from kubesim.kube.taints import Taint, taints_of, tolerates


def _evicting(node: Object | None) -> list[Taint]:
    return [each for each in taints_of(node) if each.effect == "NoExecute"] if node else []


def _patience(pod: Object, taints: list[Taint]) -> int | None:
    """The seconds that the pod may stay, or None for ever. For each taint, its first toleration counts."""
    limits = []
    for taint in taints:
        toleration = next((each for each in pod["spec"].get("tolerations", ()) if tolerates(each, taint)), None)
        if toleration is None:
            return 0
        if "tolerationSeconds" in toleration:
            limits.append(toleration["tolerationSeconds"])
    return min(limits, default=None)


class TaintEviction(Controller):
    name = "taint-eviction-controller"
    watches = (NODES, PODS)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._taints: dict[str, list[Taint]] = {}  # of the nodes that have any
        self._since: dict[Key, float] = {}  # when each pod's patience began to run out

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        obj = new or old
        assert obj
        if resource == PODS:
            if new is None:
                return (key_of(obj),) if self._since.pop(key_of(obj), None) is not None else ()
            return (key_of(new),) if new["spec"].get("nodeName") in self._taints else ()
        name, taints = obj["metadata"]["name"], _evicting(new)
        earlier = self._taints.pop(name, None)
        if taints:
            self._taints[name] = taints
        return list(map(key_of, self.cache.find(PODS, by_node, name))) if taints or earlier else ()

    def reconcile(self, key: Key) -> Iterator[Step]:
        pod, now = self.cache.all(PODS).get(key), self.clock.now()
        node = self.cache.get(NODES, pod["spec"].get("nodeName", "")) if pod else None
        if pod is None or node is None or is_terminating(pod) or is_mirrored(pod):
            self._since.pop(key, None)
            return
        seconds = None if is_dormant(pod) and is_dormant(node) else _patience(pod, _evicting(node))
        if seconds is None:
            if self._since.pop(key, None) is not None:
                yield self._event(pod, "Cancelling deletion of Pod")
        elif (deadline := self._since.setdefault(key, now) + seconds) > now:
            yield LookAgain(deadline)
        else:
            condition = disruption("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")
            yield set_pod_condition(pod, condition, now)
            yield writes.delete(PODS, pod)
            yield self._event(pod, "Marking for deletion Pod")

    def _event(self, pod: Object, doing: str) -> Step:
        return self.world.events.event(self.name, PODS, pod, "TaintManagerEviction", f"{doing} {'/'.join(key_of(pod))}")
