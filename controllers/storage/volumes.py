"""The volumes' half of the volume controller: phases and reclaim policies."""

from collections.abc import Iterator

from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.losses import Losses, is_mirrored
from kubesim.controllers.storage.claims import SOURCE, ClaimBinder
from kubesim.controllers.storage.indexes import claim_key, volumes_by_claim
from kubesim.controllers.storage.provisioning import PROVISIONED_BY
from kubesim.kube import writes
from kubesim.kube.marks import is_dormant
from kubesim.kube.names import BOUND_BY_CONTROLLER
from kubesim.kube.objects import Key, Object, annotations_of, dig, is_terminating, key_of
from kubesim.kube.resources import CLAIMS, VOLUMES, Resource
from kubesim.kube.writes import Write


class VolumeReclaimer(Controller):
    name = ClaimBinder.name
    watches = (VOLUMES, CLAIMS)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._losses = Losses()

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == VOLUMES:
            if new:
                yield key_of(new)
        elif claim := new or old:
            reserved = self.cache.find(VOLUMES, volumes_by_claim, key_of(claim))
            if new is None:
                self._losses.record(claim, reserved)
            yield from map(key_of, reserved)

    def reconcile(self, key: Key) -> Iterator[Step]:
        volume = self.cache.all(VOLUMES).get(key)
        if volume is None or is_mirrored(volume):
            return
        uid = dig(volume, "spec", "claimRef", "uid")
        claim = self.cache.all(CLAIMS).get(claim_key(volume) or ("", ""))
        if uid is None:
            if not is_dormant(volume):
                yield from self._enter(volume, "Available")
        elif claim is None or claim["metadata"]["uid"] != uid:
            if self._losses.is_lost_to(volume, uid):
                yield from self._release(volume)
        elif is_dormant(volume) or "volumeName" not in claim["spec"]:
            return
        elif claim["spec"]["volumeName"] == key[1]:
            yield from self._enter(volume, "Bound")
        elif PROVISIONED_BY in annotations_of(volume) and _policy(volume) == "Delete":
            yield from self._release(volume)  # Made for a claim that found another volume meanwhile.
        else:
            yield _unbind(volume)

    def _enter(self, volume: Object, phase: str, message: str | None = None) -> Iterator[Write]:
        if volume["status"].get("phase") != phase:
            yield writes.amend(VOLUMES, volume, {"status": {"phase": phase, "message": message}}, "status")

    def _release(self, volume: Object) -> Iterator[Write]:
        phase, spec = volume["status"].get("phase"), volume["spec"]
        if phase not in ("Released", "Failed"):
            yield from self._enter(volume, "Released")
        elif _policy(volume) == "Delete" and not is_terminating(volume):
            yield writes.delete(VOLUMES, volume)
        elif _policy(volume) == "Recycle" and ("hostPath" in spec or "nfs" in spec):
            yield _unbind(volume)
            yield self.world.events.event(SOURCE, VOLUMES, volume, "VolumeRecycled", "Volume recycled")
        elif _policy(volume) == "Recycle" and phase != "Failed":
            why = "No recycler plugin found for the volume!"
            yield from self._enter(volume, "Failed", why)
            yield self.world.events.event(SOURCE, VOLUMES, volume, "VolumeFailedRecycle", why, warning=True)


def _policy(volume: Object) -> str | None:
    policy: str | None = volume["spec"].get("persistentVolumeReclaimPolicy")
    return policy


def _unbind(volume: Object) -> Write:
    """A reservation that a user wrote stays, for the next claim of that name."""
    if BOUND_BY_CONTROLLER in annotations_of(volume):
        changes = {"metadata": {"annotations": {BOUND_BY_CONTROLLER: None}}, "spec": {"claimRef": None}}
        return writes.amend(VOLUMES, volume, changes)
    return writes.amend(VOLUMES, volume, {"spec": {"claimRef": {"uid": None}}})
