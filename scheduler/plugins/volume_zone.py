from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from kubesim.kube import names
from kubesim.kube.objects import labels_of
from kubesim.kube.resources import CLAIMS, STORAGE_CLASSES, VOLUMES
from kubesim.kube.volumes import class_of, waits_for_consumer
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, Refusal, Rejection, Skip
from kubesim.scheduler.plugins.claims import claim_not_found, mounts, named_claims
from kubesim.scheduler.pod_info import PodInfo

LABELS = (names.BETA_ZONE, names.BETA_REGION, names.ZONE, names.REGION)
SUCCESSORS = {names.BETA_ZONE: names.ZONE, names.BETA_REGION: names.REGION}


class _Location(NamedTuple):
    volume: str
    key: str
    values: list[str]


class VolumeZone(SteadyPlugin):
    """Honours the zone and region labels of bound volumes, which are older than their node affinity."""

    name = "VolumeZone"
    watches = (CLAIMS, VOLUMES, STORAGE_CLASSES)
    retry_on = (Trigger.NODE_LABELS, *watches)

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        if change.what == VOLUMES:
            return change.new is not None and (change.old is None or labels_of(change.old) != labels_of(change.new))
        return change.what != CLAIMS or mounts(pod, change.new)

    def _locations(self, cycle: Cycle) -> list[_Location] | Refusal:
        cache, locations = self.handle.cache, []
        for name in named_claims(cycle.pod):
            if (claim := cache.get(CLAIMS, name, cycle.pod.namespace)) is None:
                return Refusal(claim_not_found(name))
            if not (volume_name := claim["spec"].get("volumeName")):
                if refusal := self._unless_waiting(class_of(claim)):
                    return refusal
                continue
            if (volume := cache.get(VOLUMES, volume_name)) is None:
                return Refusal(f'persistentvolume "{volume_name}" not found')
            for key in LABELS:
                if all(values := labels_of(volume).get(key, "").split("__")):
                    locations.append(_Location(volume_name, key, values))
        return locations

    def _unless_waiting(self, class_name: str) -> Refusal | None:
        if not class_name:
            return Refusal("PersistentVolumeClaim had no pv name and storageClass name")
        if (storage_class := self.handle.cache.get(STORAGE_CLASSES, class_name)) is None:
            return Refusal(f'storageclass.storage.k8s.io "{class_name}" not found')
        return None if waits_for_consumer(storage_class) else Refusal("PersistentVolume had no name")

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return () if pod.shape.has_disks else EVERY_POINT

    def pre_filter(self, cycle: Cycle) -> Refusal | Skip | None:
        locations = cycle.once(self._locations) if "volumes" in cycle.pod.spec else []
        return locations if isinstance(locations, Refusal) else None if locations else SKIP

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        locations = cycle.once(self._locations)
        if isinstance(locations, Refusal):
            yield Rejection(locations.message, np.ones(len(nodes), np.bool_))
            return

        def detail(position: int) -> str:
            node = nodes.node(position)
            return "; ".join(
                f"volume {each.volume} is in {each.key}={' or '.join(each.values)}"
                for each in locations
                if _location_of(node, each.key) not in each.values
            )

        elsewhere = np.zeros(len(nodes.table), np.bool_)
        for location in locations:
            elsewhere |= ~nodes.table.categories(_location_of, location.key).among(location.values)
        elsewhere &= nodes.table.numbers(_is_located) > 0
        yield Rejection("node(s) had no available volume zone", nodes.take(elsewhere), False, detail)


def _location_of(node: NodeInfo, key: str) -> str | None:
    return node.labels.get(key, node.labels.get(SUCCESSORS.get(key, key)))


def _is_located(node: NodeInfo) -> bool:
    """A node with none of the labels is taken to be in a cluster of one zone."""
    return any(key in node.labels for key in LABELS)
