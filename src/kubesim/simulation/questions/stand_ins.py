"""Stands in for what a dump left out, where its pods show what that must have been."""

from kubesim.kube import marks, writes
from kubesim.kube.objects import Object, annotations_of, controller_of, key_of
from kubesim.kube.resources import PODS, Resource
from kubesim.simulation.local import LocalCluster

_KEPT_METADATA = ("namespace", "labels", "ownerReferences")


def stored_owner(cluster: LocalCluster, pod: Object, resource: Resource) -> Object | None:
    owner = controller_of(pod)
    record = cluster.server.store.get(resource.name, (key_of(pod)[0], owner["name"])) if owner else None
    return record.obj if owner and record and record.obj["metadata"]["uid"] == owner["uid"] else None


def recreate(cluster: LocalCluster, pod: Object, spec: Object) -> None:
    """Makes the pod that an absent controller would. It was admitted once, and is not admitted again."""
    registry, metadata = cluster.server.registry, pod["metadata"]
    name = registry.identities.name(metadata.get("generateName") or f"{metadata['name']}-")
    annotations = {key: text for key, text in annotations_of(pod).items() if not key.startswith("kubesim.io/")}
    own = {
        **{key: metadata[key] for key in _KEPT_METADATA if key in metadata},
        "name": name,
        "uid": registry.identities.uid(),
        "generation": 1,
        "creationTimestamp": registry.now(),
        "annotations": {**annotations, marks.RESTORED: "recreated"},  # so that its absent owner counts as alive
    }
    spec = {key: value for key, value in spec.items() if key != "nodeName"}
    new = {
        "kind": PODS.kind,
        "apiVersion": PODS.api_version,
        "metadata": own,
        "spec": spec,
        "status": {"phase": "Pending"},
    }
    with cluster.server.store.transaction():
        cluster.server.store.put(PODS.name, new, registry.catalog[PODS].index_terms(new))


def wake(cluster: LocalCluster, resource: Resource, obj: Object) -> None:
    cluster.server.registry.perform(writes.patch(resource, obj, {"metadata": {"annotations": {marks.DORMANT: None}}}))
