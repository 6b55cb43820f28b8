"""The claims' half of the volume controller. A volume is reserved first; its claim follows once that has landed."""

from collections.abc import Iterable, Iterator

from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.storage import provisioning
from kubesim.controllers.storage.indexes import (
    claim_key,
    claim_keys,
    claims_by_volume,
    free_volumes_by_class,
    unbound_claims_by_class,
    volumes_by_claim,
)
from kubesim.kube import volumes, writes
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.events import reference_to
from kubesim.kube.marks import is_dormant, is_restored
from kubesim.kube.names import BIND_COMPLETED, BOUND_BY_CONTROLLER, NO_PROVISIONER, SELECTED_NODE
from kubesim.kube.objects import Key, Object, annotations_of, is_terminating, key_of
from kubesim.kube.resources import CLAIMS, NODES, PODS, STORAGE_CLASSES, VOLUMES, Resource
from kubesim.kube.writes import Write

SOURCE = "persistentvolume-controller"
PROVISIONER_MARKS = ("volume.beta.kubernetes.io/storage-provisioner", "volume.kubernetes.io/storage-provisioner")


class ClaimBinder(Controller):
    name = "persistentvolume-binder-controller"
    watches = (CLAIMS, VOLUMES, STORAGE_CLASSES)
    reads = (NODES, PODS)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._promised: dict[str, Key] = {}  # volumes whose reservation the cache does not show yet, and for whom

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == CLAIMS:
            if new:
                yield key_of(new)
        elif resource == STORAGE_CLASSES:
            if new:
                yield from self._unbound(new["metadata"]["name"])
                yield from self._unbound("") if volumes.is_default_class(new) else ()
        elif volume := new or old:
            name, class_name = volume["metadata"]["name"], volumes.class_of(volume)
            if promised := self._promised.pop(name, None):
                yield promised
            yield from filter(None, (claim_key(each) for each in (old, new) if each))
            yield from map(key_of, self.cache.find(CLAIMS, claims_by_volume, name))
            if new and not claim_key(new) and not self._waits(class_name):
                yield from self._unbound(class_name)

    def reconcile(self, key: Key) -> Iterable[Step]:
        claim = self.cache.all(CLAIMS).get(key)
        if claim is None or is_dormant(claim):
            return ()
        if BIND_COMPLETED in annotations_of(claim):
            return self._keep_bound(claim)
        return self._bind_named(claim) if "volumeName" in claim["spec"] else self._find_volume(claim)

    def failed(self, key: Key, write: Write, error: ApiError) -> Iterator[Write]:
        if write.verb == "create" and (claim := self.cache.all(CLAIMS).get(key)):
            yield self._warning(claim, "ProvisioningFailed", error.message)

    def _unbound(self, class_name: str) -> Iterable[Key]:
        return map(key_of, self.cache.find(CLAIMS, unbound_claims_by_class, class_name))

    def _waits(self, class_name: str) -> bool:
        return volumes.waits_for_consumer(self.cache.get(STORAGE_CLASSES, class_name))

    def _find_volume(self, claim: Object) -> Iterator[Write]:
        key, class_name = key_of(claim), volumes.class_of(claim)
        waits = self._waits(class_name)
        offered = [*self.cache.find(VOLUMES, volumes_by_claim, key)]
        if not waits:
            free = self.cache.find(VOLUMES, free_volumes_by_class, class_name)
            offered += (each for each in free if self._promised.get(each["metadata"]["name"], key) == key)
        if volume := volumes.best_match(claim, (each for each in offered if not is_mirrored(each))):
            yield from self._bind(claim, volume)
        elif not volumes.names_a_class(claim) and (
            default := volumes.default_class(self.cache.all(STORAGE_CLASSES).values())
        ):
            yield writes.amend(CLAIMS, claim, {"spec": {"storageClassName": default["metadata"]["name"]}})
        elif waits and SELECTED_NODE not in annotations_of(claim):
            yield self._waiting(claim)
        elif class_name:
            yield from self._provision(claim, class_name)
        else:
            why = "no persistent volumes available for this claim and no storage class is set"
            yield self._event(claim, "FailedBinding", why)

    def _waiting(self, claim: Object) -> Write:
        users = self.cache.find(PODS, claim_keys, key_of(claim))
        if names := [pod["metadata"]["name"] for pod in users if "nodeName" not in pod["spec"]]:
            subject = f"{'pods' if len(names) > 1 else 'pod'} {','.join(names)}"
            return self._event(claim, "WaitForPodScheduled", f"waiting for {subject} to be scheduled")
        return self._event(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")

    def _provision(self, claim: Object, class_name: str) -> Iterator[Write]:
        storage_class, annotations = self.cache.get(STORAGE_CLASSES, class_name), annotations_of(claim)
        if storage_class is None:
            why = f"storageclass.storage.k8s.io {quoted(class_name)} not found"
            yield self._warning(claim, "ProvisioningFailed", why)
            return
        if storage_class["provisioner"] == NO_PROVISIONER:
            yield self._warning(claim, "ProvisioningFailed", f"no volume plugin matched name: {NO_PROVISIONER}")
            return
        if is_terminating(claim) or self.cache.get(VOLUMES, provisioning.volume_name_for(claim)):
            return
        selected, provisioner = annotations.get(SELECTED_NODE), provisioning.provisioner_of(storage_class)
        if "selector" in claim["spec"] and not selected:  # With a node selected, a refusal would stall the scheduler.
            why = f"failed to provision volume with StorageClass {quoted(class_name)}: claim Selector is not supported"
            yield self._warning(claim, "ProvisioningFailed", why)
            return
        node = self.cache.get(NODES, selected) if selected else None
        requirements = provisioning.placement(storage_class, node)
        if requirements is None or (selected and node is None):
            problem = "is outside the class's allowedTopologies" if node else "does not exist"
            yield self._warning(claim, "ProvisioningFailed", f"the selected node {quoted(selected)} {problem}")
            # This is how a provisioner asks the scheduler to choose again.
            yield writes.amend(CLAIMS, claim, {"metadata": {"annotations": {SELECTED_NODE: None}}})
        elif any(annotations.get(mark) != provisioner for mark in PROVISIONER_MARKS):
            marks = dict.fromkeys(PROVISIONER_MARKS, provisioner)
            yield writes.amend(CLAIMS, claim, {"metadata": {"annotations": marks}})
        else:
            yield writes.create(VOLUMES, provisioning.new_volume(claim, storage_class, requirements))

    def _bind_named(self, claim: Object) -> Iterator[Write]:
        name = claim["spec"]["volumeName"]
        volume = self.cache.get(VOLUMES, name)
        if volume is None or is_mirrored(volume):
            return
        if "claimRef" not in volume["spec"] and (why := volumes.mismatch(volume, claim)):
            yield self._warning(claim, "VolumeMismatch", f"Cannot bind to requested volume {quoted(name)}: {why}")
        elif "claimRef" not in volume["spec"] or volumes.is_reserved_for(volume, claim):
            yield from self._bind(claim, volume)
        else:
            yield self._warning(claim, "FailedBinding", f"volume {quoted(name)} already bound to a different claim.")

    def _keep_bound(self, claim: Object) -> Iterator[Write]:
        name = claim["spec"].get("volumeName")
        volume = self.cache.get(VOLUMES, name) if name else None
        if volume is None:
            if not is_restored(claim):
                what = "its PersistentVolume" if name else "reference to PersistentVolume"
                yield from self._lose(claim, "ClaimLost", f"Bound claim has lost {what}. Data on the volume is lost!")
        elif "claimRef" not in volume["spec"] or volumes.is_reserved_for(volume, claim):
            yield from () if is_mirrored(volume) else self._bind(claim, volume)
        else:
            why = "Two claims are bound to the same volume, this one is bound incorrectly"
            yield from self._lose(claim, "ClaimMisbound", why)

    def _lose(self, claim: Object, reason: str, message: str) -> Iterator[Write]:
        if claim["status"].get("phase") != "Lost":
            status = {"phase": "Lost", "accessModes": None, "capacity": None}
            yield writes.amend(CLAIMS, claim, {"status": status}, "status")
            yield self._warning(claim, reason, message)

    def _bind(self, claim: Object, volume: Object) -> Iterator[Write]:
        """The next step of the binding."""
        name, offer = volume["metadata"]["name"], volume["spec"]
        if "uid" not in offer.get("claimRef", ()):
            self._promised[name] = key_of(claim)
            changes: Object = {"spec": {"claimRef": reference_to(CLAIMS, claim)}}
            if "claimRef" not in offer:
                changes["metadata"] = {"annotations": {BOUND_BY_CONTROLLER: "yes"}}
            yield writes.amend(VOLUMES, volume, changes)
        elif not volumes.is_fully_bound(claim):
            marks = [BIND_COMPLETED] if "volumeName" in claim["spec"] else [BIND_COMPLETED, BOUND_BY_CONTROLLER]
            changes = {"metadata": {"annotations": dict.fromkeys(marks, "yes")}, "spec": {"volumeName": name}}
            yield writes.amend(CLAIMS, claim, changes)
            if name == provisioning.volume_name_for(claim):
                yield self._event(claim, "ProvisioningSucceeded", f"Successfully provisioned volume {name}")
        elif claim["status"].get("phase") != "Bound":
            status = {"phase": "Bound", "accessModes": offer.get("accessModes"), "capacity": offer.get("capacity")}
            status["currentVolumeAttributesClassName"] = offer.get("volumeAttributesClassName")
            yield writes.amend(CLAIMS, claim, {"status": status}, "status")

    def _event(self, claim: Object, reason: str, message: str) -> Write:
        return self.world.events.event(SOURCE, CLAIMS, claim, reason, message)

    def _warning(self, claim: Object, reason: str, message: str) -> Write:
        return self.world.events.event(SOURCE, CLAIMS, claim, reason, message, warning=True)
