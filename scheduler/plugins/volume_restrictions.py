from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass

from kubesim.kube.objects import Object
from kubesim.kube.resources import CLAIMS
from kubesim.kube.volumes import claim_names
from kubesim.scheduler.arrays import zeros
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, Refusal, Rejection, Skip
from kubesim.scheduler.plugins.claims import Mounting, claim_keys, claim_not_found, mounts, named_claims
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Tag, Tally

CLAIM_IN_USE = (
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
)
# The inline volumes that two pods on one node cannot share, and the fields that identify a disk.
DISK_FIELDS = {
    "gcePersistentDisk": ("pdName",),
    "awsElasticBlockStore": ("volumeID",),
    "iscsi": ("iqn",),
    "rbd": ("pool", "image"),
}


@dataclass(frozen=True)
class Disk(Tally):
    """A disk that a pod wants. As a tally, it counts the pods that are in its way."""

    kind: str
    name: str
    shareable: bool
    monitors: tuple[str, ...]  # Ceph's; two images are the same only if they have one in common

    def weigh(self, pod: PodInfo) -> int:
        return any(
            (other.kind, other.name) == (self.kind, self.name)
            and not (other.shareable and self.shareable)
            and (self.kind != "rbd" or not set(self.monitors).isdisjoint(other.monitors))
            for other in _disks(pod.spec)
        )

    def tag(self) -> Tag:
        return _disk_names, self.name


def _disks(spec: Object) -> list[Disk]:
    return [
        Disk(
            kind,
            "/".join(source.get(field, "") for field in DISK_FIELDS[kind]),
            source.get("readOnly", False) and kind != "awsElasticBlockStore",
            tuple(source.get("monitors") or ()),
        )
        for volume in spec.get("volumes", ())
        for kind, source in volume.items()
        if kind in DISK_FIELDS
    ]


def _disk_names(pod: PodInfo) -> Iterable[Hashable]:
    return dict.fromkeys(disk.name for disk in _disks(pod.spec))


class VolumeRestrictions(SteadyPlugin):
    name = "VolumeRestrictions"
    watches = (CLAIMS,)
    retry_on = (Trigger.POD_REMOVED, Trigger.NODE_REMOVED, CLAIMS)

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        if change.what == CLAIMS:
            return change.old is None and mounts(pod, change.new)
        if change.what is Trigger.POD_REMOVED and (gone := change.old):
            own_claims, namespace = claim_keys(pod), gone["metadata"]["namespace"]
            return any(disk.name in _disk_names(pod) for disk in _disks(gone["spec"])) or any(
                (namespace, name) in own_claims for name in claim_names(gone)
            )
        return True

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return () if pod.shape.has_disks else EVERY_POINT

    def pre_filter(self, cycle: Cycle) -> Refusal | Skip | None:
        pod = cycle.pod
        if "volumes" not in pod.spec:
            return SKIP
        for name in named_claims(pod):
            if self.handle.cache.get(CLAIMS, name, pod.namespace) is None:
                return Refusal(claim_not_found(name))
        in_use = any(cycle.table.placed.totals(claim).any() for claim in self._exclusive_claims(pod))
        return None if in_use or _disks(pod.spec) else SKIP

    def _exclusive_claims(self, pod: PodInfo) -> Iterator[Mounting]:
        for name in dict.fromkeys(named_claims(pod)):
            claim = self.handle.cache.get(CLAIMS, name, pod.namespace)
            if claim and "ReadWriteOncePod" in claim["spec"].get("accessModes", ()):
                yield Mounting((pod.namespace, name))

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        disks, claims, placed = _disks(cycle.pod.spec), list(self._exclusive_claims(cycle.pod)), nodes.table.placed

        def detail(position: int) -> str:
            clashes = [
                f"{disk.kind} disk {disk.name} is used by {pod}"
                for disk in disks
                for pod in nodes.pods(position)
                if disk.weigh(pod)
            ]
            clashes += (
                f"claim {each.claim[1]} is ReadWriteOncePod and is used by {pod}"
                for each in claims
                for pod in placed.tagged(claim_keys).get(each.claim, {}).values()
            )
            return "; ".join(clashes)

        no_disk = sum(map(nodes.totals, disks), zeros(len(nodes))) > 0
        yield Rejection("node(s) had no available disk", no_disk, True, detail)
        users = sum((placed.totals(each).any() + nodes.change(each) for each in claims), zeros(len(nodes)))
        yield Rejection(CLAIM_IN_USE, (users > 0) & ~no_disk, True, detail)
