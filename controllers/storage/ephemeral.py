"""Makes the claims of a pod's generic ephemeral volumes. The garbage collector removes them with the pod."""

from collections.abc import Iterator

from kubesim.controllers.controller import Controller, Step
from kubesim.controllers.storage.indexes import claim_keys
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, controller_of, is_terminating, key_of
from kubesim.kube.resources import CLAIMS, PODS, Resource
from kubesim.kube.volumes import ephemeral_claim_name
from kubesim.kube.writes import Write


class EphemeralVolumes(Controller):
    name = "ephemeral-volume-controller"
    watches = (PODS, CLAIMS)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == PODS:
            if new and "volumes" in new["spec"] and (not old or is_dormant(old)) and _templated(new):
                yield key_of(new)
        elif old and not new:
            yield from map(key_of, self.cache.find(PODS, claim_keys, key_of(old)))

    def reconcile(self, key: Key) -> Iterator[Step]:
        pod = self.cache.all(PODS).get(key)
        if pod is None or is_terminating(pod) or is_dormant(pod):
            return
        for volume in _templated(pod):
            name = ephemeral_claim_name(pod, volume)
            if (claim := self.cache.get(CLAIMS, name, key[0])) is None:
                yield writes.create(CLAIMS, _claim_for(pod, volume))
            elif (controller_of(claim) or {}).get("uid") != pod["metadata"]["uid"]:
                why = f"PVC {key[0]}/{name} was not created for pod {key[0]}/{key[1]} (pod is not owner)"
                yield self._warning(pod, f"ephemeral volume {volume['name']}: {why}")

    def failed(self, key: Key, write: Write, error: ApiError) -> Iterator[Write]:
        if pod := self.cache.all(PODS).get(key):
            name = write.body["metadata"]["name"]
            volume = name.removeprefix(f"{key[1]}-")
            yield self._warning(pod, f"ephemeral volume {volume}: create PVC {name}: {error.message}")

    def _warning(self, pod: Object, message: str) -> Write:
        return self.world.events.event("ephemeral_volume", PODS, pod, "FailedBinding", message, warning=True)


def _templated(pod: Object) -> list[Object]:
    return [volume for volume in pod["spec"].get("volumes", ()) if "ephemeral" in volume]


def _claim_for(pod: Object, volume: Object) -> Object:
    template, identity = volume["ephemeral"]["volumeClaimTemplate"], pod["metadata"]
    owner = {"apiVersion": "v1", "kind": "Pod", "name": identity["name"], "uid": identity["uid"]}
    metadata = {
        **{key: value for key, value in template.get("metadata", {}).items() if key in ("labels", "annotations")},
        "name": ephemeral_claim_name(pod, volume),
        "namespace": identity["namespace"],
        "ownerReferences": [{**owner, "controller": True, "blockOwnerDeletion": True}],
    }
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": template["spec"]}
