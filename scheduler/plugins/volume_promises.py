"""What the scheduler has decided for unbound claims, from Reserve until the cache shows them bound."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from kubesim.kube.cache import Cache
from kubesim.kube.names import SELECTED_NODE
from kubesim.kube.objects import Key, Object, annotations_of, key_of
from kubesim.kube.resources import CSI_CAPACITIES, VOLUMES
from kubesim.kube.volumes import candidates, class_of
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.plugins.volume_pools import Capacities, Pool, by_class_if_free, is_free
from kubesim.scheduler.pod_info import PodInfo


@dataclass(eq=False)
class Promise:
    """A claim will be bound to `volume`, or without one be provisioned for `node`."""

    claim: Object
    node: str
    volume: Object | None
    pods: dict[str, PodInfo] = field(default_factory=dict)  # by UID, those that count on it
    sent: bool = False
    stored: bool = False  # whether the cache has shown the write
    failure: str = ""  # why the write was refused


def _by_claim(volume: Object) -> Iterable[Hashable]:
    reference = volume["spec"].get("claimRef")
    return ((reference.get("namespace", ""), reference.get("name")),) if reference else ()


def _by_class(report: Object) -> Iterable[Hashable]:
    return (report["storageClassName"],)


def _pools_by_class(table: NodeTable) -> dict[str, Pool]:
    return {}


def _capacities_by_class(table: NodeTable) -> dict[str, Capacities]:
    return {}


class Promises:
    def __init__(self) -> None:
        self.by_claim: dict[Key, Promise] = {}
        self.by_volume: dict[str, Promise] = {}
        self.by_pod: dict[str, list[Promise]] = {}
        self.waiting: dict[str, str] = {}  # the node of each pod that waits at PreBind, by UID


class Storage:
    """Volumes and claims as the cache shows them, with the promises laid over it."""

    def __init__(self, table: NodeTable, cache: Cache) -> None:
        self.table, self.cache = table, cache
        self.promises = table.shared(Promises)
        # These missed every change if the last configuration went without VolumeBinding.
        self._pools.clear()
        self._capacities.clear()

    @property
    def _pools(self) -> dict[str, Pool]:
        return self.table.remember(_pools_by_class)

    def pool(self, class_name: str) -> Pool:
        if (pool := self._pools.get(class_name)) is None:
            free = self.cache.find(VOLUMES, by_class_if_free, class_name)
            pool = Pool(self.table, (each for each in free if each["metadata"]["name"] not in self.promises.by_volume))
            self._pools[class_name] = pool
        return pool

    @property
    def _capacities(self) -> dict[str, Capacities]:
        return self.table.remember(_capacities_by_class)

    def capacities(self, class_name: str) -> Capacities:
        if class_name not in self._capacities:
            reports = self.cache.find(CSI_CAPACITIES, _by_class, class_name)
            self._capacities[class_name] = Capacities(self.table, reports)
        return self._capacities[class_name]

    def capacity_changed(self, old: Object | None, new: Object | None) -> None:
        if old and new and self._site_of(old) == self._site_of(new):
            if capacities := self._capacities.get(new["storageClassName"]):
                capacities.update(new)
        else:
            for report in filter(None, (old, new)):
                self._capacities.pop(report["storageClassName"], None)

    @staticmethod
    def _site_of(report: Object) -> tuple[str, Object | None]:
        return report["storageClassName"], report.get("nodeTopology")

    def volume_changed(self, old: Object | None, new: Object | None) -> None:
        if old:
            self._take(old)
        if new and is_free(new):
            self._pools.pop(class_of(new), None)

    def _take(self, volume: Object) -> None:
        if pool := self._pools.get(class_of(volume)):
            pool.take(volume["metadata"]["name"])

    def selected_node(self, claim: Object) -> str | None:
        promise = self.promises.by_claim.get(key_of(claim))
        return promise.node if promise and not promise.volume else annotations_of(claim).get(SELECTED_NODE)

    def reserved_volume(self, claim: Object) -> Object | None:
        if (promise := self.promises.by_claim.get(key_of(claim))) and promise.volume:
            return promise.volume
        named = self.cache.find(VOLUMES, _by_claim, key_of(claim))
        return next(iter(candidates(claim, (each for each in named if class_of(each) == class_of(claim)))), None)

    def promise(self, pod: PodInfo, claim: Object, node: str, volume: Object | None) -> None:
        """Pods that share a claim share its promise."""
        promise = self.promises.by_claim.setdefault(key_of(claim), Promise(claim, node, volume))
        promise.pods[pod.uid] = pod
        self.promises.by_pod.setdefault(pod.uid, []).append(promise)
        if promise.volume:
            self.promises.by_volume[promise.volume["metadata"]["name"]] = promise
            self._take(promise.volume)

    def release(self, pod: PodInfo) -> None:
        self.promises.waiting.pop(pod.uid, None)
        for promise in self.promises.by_pod.pop(pod.uid, ()):
            del promise.pods[pod.uid]
            if not promise.pods:
                del self.promises.by_claim[key_of(promise.claim)]
                if promise.volume:
                    del self.promises.by_volume[name := promise.volume["metadata"]["name"]]
                    self.volume_changed(None, self.cache.get(VOLUMES, name))
