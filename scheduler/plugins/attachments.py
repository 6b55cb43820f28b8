"""The volumes that count against a CSI driver's limit, and the room that each node has left."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kubesim.kube.cache import Cache
from kubesim.kube.objects import Object, dig, key_of
from kubesim.kube.resources import CLAIMS, CSI_NODES, STORAGE_CLASSES, VOLUME_ATTACHMENTS, VOLUMES
from kubesim.kube.volumes import claim_names, class_of
from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.pod_info import PodInfo

UNLIMITED = 2**40


class InTree(NamedTuple):
    plugin: str
    driver: str  # the CSI driver that has taken over
    handle_field: str


IN_TREE = {
    "awsElasticBlockStore": InTree("kubernetes.io/aws-ebs", "ebs.csi.aws.com", "volumeID"),
    "azureDisk": InTree("kubernetes.io/azure-disk", "disk.csi.azure.com", "diskURI"),
    "cinder": InTree("kubernetes.io/cinder", "cinder.csi.openstack.org", "volumeID"),
    "gcePersistentDisk": InTree("kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "pdName"),
    "portworxVolume": InTree("kubernetes.io/portworx-volume", "pxd.portworx.com", "volumeID"),
}
_SUCCESSORS = {each.plugin: each.driver for each in IN_TREE.values()}

VolumeId = tuple[str, Hashable]  # the driver, and its handle or else the key of a claim that has no volume yet


def attachables(pod: PodInfo, cache: Cache) -> Iterator[VolumeId]:
    for volume in pod.spec.get("volumes", ()):
        yield from _in_tree(volume)
    for name in claim_names(pod.obj):
        if (claim := cache.get(CLAIMS, name, pod.namespace)) is None:
            continue
        if volume := cache.get(VOLUMES, claim["spec"].get("volumeName", "")):
            if source := volume["spec"].get("csi"):
                yield source["driver"], source["volumeHandle"]
            yield from _in_tree(volume["spec"])
        elif storage_class := cache.get(STORAGE_CLASSES, class_of(claim)):
            provisioner: str = storage_class["provisioner"]
            yield _SUCCESSORS.get(provisioner, provisioner), key_of(claim)


def _in_tree(sources: Object) -> Iterator[VolumeId]:
    for kind, source in sources.items():
        if in_tree := IN_TREE.get(kind):
            yield in_tree.driver, source[in_tree.handle_field]


def attached_volume(attachment: Object) -> Iterable[str]:
    name = dig(attachment, "spec", "source", "persistentVolumeName")
    return (name,) if name else ()


def _attached_node(attachment: Object) -> Iterable[Hashable]:
    return (attachment["spec"]["nodeName"],)


class NodeAttachments:
    """One node's limits, and what counts against them when it has these pods."""

    def __init__(self, node: str, pods: Iterable[PodInfo], cache: Cache) -> None:
        self.limits: dict[str, int] = {}
        self.mounted: set[VolumeId] = set()
        self._lingering: set[VolumeId] = set()  # attached, though no pod on the node may use them any more
        if (csi_node := cache.get(CSI_NODES, node)) is None:
            return
        for driver in csi_node["spec"].get("drivers") or ():
            if (count := dig(driver, "allocatable", "count")) is not None:
                self.limits[driver["name"]] = count
        self.mounted = {each for pod in pods if "volumes" in pod.spec for each in attachables(pod, cache)}
        for attachment in cache.find(VOLUME_ATTACHMENTS, _attached_node, node):
            for name in attached_volume(attachment):
                if handle := dig(cache.get(VOLUMES, name), "spec", "csi", "volumeHandle"):
                    self._lingering.add((attachment["spec"]["attacher"], handle))

    def in_use(self, driver: str) -> int:
        return sum(owner == driver for owner, _ in self.mounted | self._lingering)

    def excesses(self, wanted: Iterable[VolumeId]) -> Iterator[str]:
        """One sentence for each driver whose limit these further volumes would pass."""
        new = set(wanted) - self.mounted
        for driver, limit in self.limits.items():
            if (more := sum(owner == driver for owner, _ in new)) and (used := self.in_use(driver)) + more > limit:
                yield f"{driver} allows {limit} volumes here: it has {used}, and the pod needs {more} more"


class AttachmentColumns:
    """Distinct volumes are no sum over pods, so a row is counted again whenever its pods or their volumes change."""

    def __init__(self, table: NodeTable, cache: Cache) -> None:
        self._table, self._cache = table, cache
        self.forget_all()

    def forget_all(self) -> None:
        self._seen = zeros(0)  # the ledger's stamps when each row was counted
        self._room: dict[str, Ints] = {}
        self._mounted: dict[int, set[VolumeId]] = {}
        self._holders: dict[VolumeId, set[int]] = {}

    def forget(self, node: str) -> None:
        if (row := self._table.rows.get(node)) is not None and row < len(self._seen):
            self._seen[row] = 0

    def room(self, driver: str) -> Ints | None:
        """By row, how many more volumes the driver may attach. None if no node has ever limited it."""
        self._refresh()
        return self._room[driver][: len(self._table)] if driver in self._room else None

    def holders(self, volume: VolumeId) -> list[int]:
        """The rows that have the volume, as of the last call of `room`."""
        return [row for row in self._holders.get(volume, ()) if row < len(self._table)]

    def _refresh(self) -> None:
        stamps = self._table.placed.stamps
        if (extra := len(stamps) - len(self._seen)) > 0:
            self._seen = np.pad(self._seen, (0, extra))
            self._room = {driver: np.pad(room, (0, extra)) for driver, room in self._room.items()}
        for row in (stamps != self._seen[: len(stamps)]).nonzero()[0].tolist():
            self._count(row)
            self._seen[row] = stamps[row]

    def _count(self, row: int) -> None:
        name = self._table.nodes[row].name
        node = NodeAttachments(name, self._table.placed.on(name), self._cache)
        for driver in node.limits.keys() - self._room.keys():
            self._room[driver] = np.full(len(self._seen), UNLIMITED)
        for driver, room in self._room.items():
            room[row] = node.limits[driver] - node.in_use(driver) if driver in node.limits else UNLIMITED
        for volume in self._mounted.pop(row, ()):
            self._holders[volume].remove(row)
            if not self._holders[volume]:
                del self._holders[volume]
        if node.mounted:
            self._mounted[row] = node.mounted
            for volume in node.mounted:
                self._holders.setdefault(volume, set()).add(row)
