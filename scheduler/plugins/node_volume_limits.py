from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kubesim.kube.objects import Object, key_of
from kubesim.kube.resources import CLAIMS, CSI_NODES, STORAGE_CLASSES, VOLUME_ATTACHMENTS, VOLUMES
from kubesim.scheduler.arrays import Mask, lowest, zeros
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, Rejection, Skip
from kubesim.scheduler.plugins.attachments import (
    IN_TREE,
    AttachmentColumns,
    NodeAttachments,
    VolumeId,
    attachables,
    attached_volume,
)
from kubesim.scheduler.plugins.claims import claim_keys, claim_not_found, mounted_claims, mounts
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Tally

ATTACHABLE_KINDS = frozenset(("persistentVolumeClaim", "ephemeral", *IN_TREE))


def _attachable_count(spec: Object) -> int:
    return sum(not ATTACHABLE_KINDS.isdisjoint(volume) for volume in spec["volumes"]) if "volumes" in spec else 0


@dataclass(frozen=True)
class _MostAttachments(Tally):
    def weigh(self, pod: PodInfo) -> int:
        return _attachable_count(pod.spec)


def _by_volume(claim: Object) -> Iterable[Hashable]:
    return (name,) if (name := claim["spec"].get("volumeName")) else ()


class NodeVolumeLimits(SteadyPlugin):
    name = "NodeVolumeLimits"
    watches = (CSI_NODES, CLAIMS, VOLUMES, STORAGE_CLASSES, VOLUME_ATTACHMENTS)
    retry_on = (Trigger.POD_REMOVED, CSI_NODES, CLAIMS, VOLUME_ATTACHMENTS)

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        self.columns = AttachmentColumns(handle.table, handle.cache)

    def observe(self, change: Change) -> None:
        cache = self.handle.cache
        for obj in filter(None, (change.old, change.new)):
            name = obj["metadata"]["name"]
            if change.what == STORAGE_CLASSES:
                self.columns.forget_all()
            elif change.what == CSI_NODES:
                self.columns.forget(name)
            elif change.what == VOLUME_ATTACHMENTS:
                self.columns.forget(obj["spec"]["nodeName"])
            elif change.what == CLAIMS:
                self._forget_users(obj)
            else:
                for claim in cache.find(CLAIMS, _by_volume, name):
                    self._forget_users(claim)
                for attachment in cache.find(VOLUME_ATTACHMENTS, attached_volume, name):
                    self.columns.forget(attachment["spec"]["nodeName"])

    def _forget_users(self, claim: Object) -> None:
        placed = self.handle.table.placed
        for uid in placed.tagged(claim_keys).get(key_of(claim), ()):
            if entry := placed.get(uid):
                self.columns.forget(entry[1])

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        if change.what is Trigger.POD_REMOVED and change.old:
            return _attachable_count(change.old["spec"]) > 0
        if change.what == VOLUME_ATTACHMENTS:
            return change.new is None
        return change.what != CLAIMS or mounts(pod, change.new)

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return () if pod.shape.has_disks else EVERY_POINT

    def pre_filter(self, cycle: Cycle) -> Skip | None:
        return None if _attachable_count(cycle.pod.spec) else SKIP

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        pod, cache = cycle.pod, self.handle.cache
        for name, _ in mounted_claims(pod):
            if cache.get(CLAIMS, name, pod.namespace) is None:
                reason = f"looking up PVC {pod.namespace}/{name}: {claim_not_found(name)}"
                yield Rejection(reason, np.ones(len(nodes), np.bool_))
                return
        wanted = list(dict.fromkeys(attachables(pod, cache)))

        def excess(position: int) -> str:
            return "; ".join(NodeAttachments(nodes.node(position).name, nodes.pods(position), cache).excesses(wanted))

        over = np.zeros(len(nodes), np.bool_)
        for driver in dict.fromkeys(driver for driver, _ in wanted):
            if (by_row := self.columns.room(driver)) is None:
                continue
            volumes = [each for each in wanted if each[0] == driver]
            if len(by_row) and lowest(by_row) < len(volumes):
                new = np.full(len(by_row), len(volumes))
                for volume in volumes:
                    new[self.columns.holders(volume)] -= 1
                over |= nodes.take(new > np.maximum(by_row, 0))
        if nodes.adjustments:
            for position in np.flatnonzero(self._doubtful(nodes, wanted)).tolist():
                over[position] = bool(excess(position))
        yield Rejection("node(s) exceed max volume count", over, True, excess)

    def _doubtful(self, nodes: NodeView, wanted: list[VolumeId]) -> Mask:
        """The nearly full nodes whose pods the view changes, to count one by one."""
        doubtful, touched = np.zeros((2, len(nodes)), np.bool_)
        added = zeros(len(nodes))
        for adjustment in nodes.adjustments:
            change = adjustment.change(nodes, _MostAttachments())
            touched |= change != 0
            added += np.maximum(change, 0)
        for driver, volumes in Counter(driver for driver, _ in wanted).items():
            if (room := self.columns.room(driver)) is not None:
                doubtful |= touched & (volumes + added > nodes.take(room))
        return doubtful
