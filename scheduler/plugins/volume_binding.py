from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from kubesim.kube import names, writes
from kubesim.kube.errors import ApiError
from kubesim.kube.events import reference_to
from kubesim.kube.objects import Object, annotations_of, dig, is_terminating, key_of
from kubesim.kube.resources import CLAIMS, CSI_CAPACITIES, CSI_DRIVERS, STORAGE_CLASSES, VOLUMES
from kubesim.kube.volumes import (
    claim_names,
    class_of,
    is_fully_bound,
    is_reachable,
    is_reserved_for,
    waits_for_consumer,
)
from kubesim.kube.writes import Write
from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, Refusal, Rejection, Skip, Wait
from kubesim.scheduler.plugins.claims import claim_keys, claim_not_found, foreign_claim, mounted_claims, mounts
from kubesim.scheduler.plugins.volume_plan import VolumePlan
from kubesim.scheduler.plugins.volume_pools import is_free
from kubesim.scheduler.plugins.volume_promises import Promise, Storage
from kubesim.scheduler.pod_info import PodInfo

TIMED_OUT = "binding volumes: context deadline exceeded"


class VolumeBinding(SteadyPlugin):
    name = "VolumeBinding"
    watches = (CLAIMS, VOLUMES, STORAGE_CLASSES, CSI_DRIVERS, CSI_CAPACITIES)
    retry_on = (Trigger.NODE_LABELS, Trigger.POD_REMOVED, *watches)

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        self.storage = Storage(handle.table, handle.cache)
        self._promises = self.storage.promises

    def observe(self, change: Change) -> None:
        obj = change.new or change.old or {}
        if change.what == CSI_CAPACITIES:
            self.storage.capacity_changed(change.old, change.new)
        elif change.what == CLAIMS:
            self._review(self._promises.by_claim.get(key_of(obj)))
        elif change.what == VOLUMES:
            self.storage.volume_changed(change.old, change.new)
            self._review(self._promises.by_volume.get(obj["metadata"]["name"]))
            self._review(self._promises.by_claim.get(_claimed_by(obj)))

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        what, old, new = change
        if what is Trigger.POD_REMOVED:  # A binding that failed gives its volumes back.
            return bool(old and "nodeName" not in old["spec"] and claim_names(old))
        if what == CLAIMS:
            return mounts(pod, new)
        if what == VOLUMES:
            return new is not None and (old is None or is_free(new) or _claimed_by(new) in claim_keys(pod))
        return True

    def _claims(self, cycle: Cycle) -> list[Object] | Refusal:
        pod, cache, claims = cycle.pod, self.handle.cache, {}
        for name, ephemeral in mounted_claims(pod):
            claim, title = cache.get(CLAIMS, name, pod.namespace), f'persistentvolumeclaim "{name}"'
            if claim is None:
                awaited = f"waiting for ephemeral volume controller to create the {title}"
                return Refusal(awaited if ephemeral else claim_not_found(name))
            if claim["status"].get("phase") == "Lost":
                return Refusal(
                    f'{title} bound to non-existent persistentvolume "{claim["spec"].get("volumeName", "")}"'
                )
            if is_terminating(claim):
                return Refusal(f"{title} is being deleted")
            if ephemeral and (why := foreign_claim(claim, pod)):
                return Refusal(why)
            claims[name] = claim
        for claim in claims.values():
            delayed = waits_for_consumer(cache.get(STORAGE_CLASSES, class_of(claim)))
            if not is_fully_bound(claim) and (not delayed or claim["spec"].get("volumeName")):
                return Refusal("pod has unbound immediate PersistentVolumeClaims")
        return list(claims.values())

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return ("preScore",) if pod.shape.has_disks else EVERY_POINT

    def pre_filter(self, cycle: Cycle) -> Refusal | Skip | None:
        claims = cycle.once(self._claims) if "volumes" in cycle.pod.spec else []
        return claims if isinstance(claims, Refusal) else None if claims else SKIP

    def _plan(self, cycle: Cycle) -> VolumePlan | Refusal:
        claims = cycle.once(self._claims)
        return claims if isinstance(claims, Refusal) else VolumePlan(self.storage, claims)

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        plan = cycle.once(self._plan)
        if isinstance(plan, Refusal):
            yield Rejection(plan.message, np.ones(len(nodes), np.bool_))
            return
        for reason, rows, detail in plan.obstacles:
            yield Rejection(reason, nodes.take(rows), False, partial(_same_everywhere, detail))

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip:
        """It scores only under the feature gate StorageCapacityScoring, which is off in 1.34."""
        return SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        return zeros(len(nodes))

    def reserve(self, cycle: Cycle, node: str) -> Refusal | None:
        if not cycle.pod.shape.has_disks:
            return None
        claims = self._claims(cycle)  # Afresh: the cluster may have changed while an extender was asked.
        if isinstance(claims, Refusal):
            return claims
        if all(map(is_fully_bound, claims)):
            return None
        plan, row = VolumePlan(self.storage, claims), cycle.table.rows[node]
        if obstacle := next((each for each in plan.obstacles if each.rows[row]), None):
            return Refusal(obstacle.reason)
        for claim, volume in plan.choices(row):
            self.storage.promise(cycle.pod, claim, node, volume)
        return None

    def unreserve(self, cycle: Cycle, node: str) -> None:
        self.storage.release(cycle.pod)

    def pre_bind(self, cycle: Cycle, node: str) -> Refusal | Wait | None:
        if (promises := self._promises.by_pod.get(cycle.pod.uid)) is None:
            return None
        for promise in promises:
            if not promise.sent:
                write, promise.sent = _write_for(promise), True
                if write:
                    self.handle.client.send(write, partial(self._answered, promise))
                promise.stored = write is None
        progress = self._progress(cycle.pod, node)
        if progress is False:
            self._promises.waiting[cycle.pod.uid] = node
            # In the background: a provisioner that is not there must not keep the cluster from settling.
            return Wait(self.args["bindTimeoutSeconds"], finishing=False, message=TIMED_OUT)
        self.storage.release(cycle.pod)
        return None if progress is True else progress

    def _answered(self, promise: Promise, error: ApiError | None) -> None:
        promise.stored, promise.failure = True, error.message if error else ""
        self._review(promise)

    def _review(self, promise: Promise | None) -> None:
        for pod in list(promise.pods.values()) if promise else ():
            if (node := self._promises.waiting.get(pod.uid)) and (progress := self._progress(pod, node)):
                self.storage.release(pod)
                if progress is True:
                    self.handle.allow(pod)
                else:
                    self.handle.reject(pod, progress.message)

    def _progress(self, pod: PodInfo, node: str) -> Refusal | bool:
        """Whether all the pod's claims are bound yet, or why they never will be."""
        outcomes = [self._outcome(each, node) for each in self._promises.by_pod[pod.uid]]
        failure = next((each for each in outcomes if isinstance(each, str)), None)
        return Refusal(f"binding volumes: {failure}") if failure else all(outcomes)

    def _outcome(self, promise: Promise, node_name: str) -> str | bool:
        if promise.failure or not promise.stored:
            return promise.failure or False
        cache, (namespace, name) = self.handle.cache, key_of(promise.claim)
        if (node := self.handle.table.get(node_name)) is None:
            return f'failed to get node "{node_name}": node "{node_name}" not found'
        claim = cache.get(CLAIMS, name, namespace)
        if claim is None or claim["metadata"]["uid"] != promise.claim["metadata"]["uid"]:
            return f"failed to check {'binding' if promise.volume else 'provisioning pvc'}: {claim_not_found(name)}"
        volume_name = promise.volume["metadata"]["name"] if promise.volume else claim["spec"].get("volumeName", "")
        volume = cache.get(VOLUMES, volume_name)
        if not promise.volume:
            if annotations_of(claim).get(names.SELECTED_NODE) != node_name:
                return f'provisioning failed for PVC "{name}"'
        elif volume is None:
            return f'failed to check binding: persistentvolume "{volume_name}" not found'
        elif not is_reserved_for(volume, claim):
            return f'ClaimRef got reset for pv "{volume_name}"'
        if volume and not is_reachable(volume, node.labels):
            return f'pv "{volume_name}" node affinity doesn\'t match node "{node_name}": no matching NodeSelectorTerms'
        return volume is not None and is_fully_bound(claim)


def _same_everywhere(detail: str, position: int) -> str:
    return detail


def _claimed_by(volume: Object) -> tuple[str, str]:
    return dig(volume, "spec", "claimRef", "namespace") or "", dig(volume, "spec", "claimRef", "name") or ""


def _write_for(promise: Promise) -> Write | None:
    """What tells the volume controller of the decision, unless it is stored already."""
    claim, volume = promise.claim, promise.volume
    if volume is None:
        if annotations_of(claim).get(names.SELECTED_NODE) == promise.node:
            return None
        return writes.amend(CLAIMS, claim, {"metadata": {"annotations": {names.SELECTED_NODE: promise.node}}})
    if dig(volume, "spec", "claimRef", "uid"):
        return None
    changes: Object = {"spec": {"claimRef": reference_to(CLAIMS, claim)}}
    if "claimRef" not in volume["spec"]:
        changes["metadata"] = {"annotations": {names.BOUND_BY_CONTROLLER: "yes"}}
    return writes.amend(VOLUMES, volume, changes)
