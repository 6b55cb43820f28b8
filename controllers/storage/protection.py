"""Lets a deleted claim or volume go once nothing uses it."""

from collections.abc import Iterator

from kubesim.controllers.controller import Controller, Step
from kubesim.controllers.storage.indexes import claim_keys
from kubesim.kube import writes
from kubesim.kube.marks import is_dormant
from kubesim.kube.names import CLAIM_PROTECTION, VOLUME_PROTECTION
from kubesim.kube.objects import Key, Object, is_terminating, key_of
from kubesim.kube.resources import CLAIMS, PODS, VOLUMES, Resource

VOLUME_ATTRIBUTES_CLASSES = Resource("storage.k8s.io/v1", "volumeattributesclasses", "VolumeAttributesClass", False)
ATTRIBUTES_CLASS_PROTECTION = "kubernetes.io/vac-protection"
# An imported volume carries the finalizers of the CSI helpers that the volume controller stands in for.
_VOLUME_FINALIZERS = (
    VOLUME_PROTECTION,
    "kubernetes.io/pv-controller",
    "external-provisioner.volume.kubernetes.io/finalizer",
    "external-attacher/",
)


class ClaimProtection(Controller):
    name = "persistentvolumeclaim-protection-controller"
    watches = (CLAIMS, PODS)
    idle_without = CLAIMS

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == CLAIMS:
            if new and is_terminating(new):
                yield key_of(new)
        elif old and (new is None or is_terminating(new)):
            yield from claim_keys(old)

    def reconcile(self, key: Key) -> Iterator[Step]:
        claim = self.cache.all(CLAIMS).get(key)
        if claim is None or not is_terminating(claim) or is_dormant(claim):
            return
        if not any(_holds(pod, claim) for pod in self.cache.find(PODS, claim_keys, key)):
            yield from writes.drop_finalizers(CLAIMS, claim, [CLAIM_PROTECTION])


def _holds(pod: Object, claim: Object) -> bool:
    """A pod that has shut down does not keep its own ephemeral claim, whose deletion it may be waiting for."""
    metadata = pod["metadata"]
    owns = any(owner["uid"] == metadata["uid"] for owner in claim["metadata"].get("ownerReferences", ()))
    return "nodeName" in pod["spec"] and not (owns and metadata.get("deletionGracePeriodSeconds") == 0)


class VolumeProtection(Controller):
    name = "persistentvolume-protection-controller"
    watches = (VOLUMES,)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if new and is_terminating(new):
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        volume = self.cache.all(VOLUMES).get(key)
        if volume and is_terminating(volume) and not is_dormant(volume) and volume["status"].get("phase") != "Bound":
            ours = [each for each in volume["metadata"].get("finalizers", ()) if each.startswith(_VOLUME_FINALIZERS)]
            yield from writes.drop_finalizers(VOLUMES, volume, ours)


def _attributes_classes(claim_or_volume: Object) -> list[str]:
    named = (
        claim_or_volume["spec"].get("volumeAttributesClassName"),
        claim_or_volume["status"].get("currentVolumeAttributesClassName"),
    )
    return [name for name in named if name]


class AttributesClassProtection(Controller):
    name = "volumeattributesclass-protection-controller"
    watches = (VOLUME_ATTRIBUTES_CLASSES, CLAIMS, VOLUMES)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource != VOLUME_ATTRIBUTES_CLASSES:
            yield from (("", name) for name in (_attributes_classes(old) if old else ()))
        elif new:
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        obj = self.cache.all(VOLUME_ATTRIBUTES_CLASSES).get(key)
        if obj is None or not is_terminating(obj) or is_dormant(obj):
            return
        if not any(self.cache.find(users, _attributes_classes, key[1]) for users in (CLAIMS, VOLUMES)):
            yield from writes.drop_finalizers(VOLUME_ATTRIBUTES_CLASSES, obj, [ATTRIBUTES_CLASS_PROTECTION])
