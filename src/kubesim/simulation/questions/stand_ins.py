"""Stands in for what a dump left out, where its pods show what that must have been."""

from kubesim.kube import marks, writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, annotations_of, controller_of, key_of
from kubesim.kube.resources import PODS, PRIORITY_CLASSES, Resource
from kubesim.simulation.local import LocalCluster

_KEPT_METADATA = ("namespace", "labels", "ownerReferences")


def add_missing_priority_classes(cluster: LocalCluster) -> None:
    """Without its class, a workload could not replace a pod here as it does in the real cluster."""
    store = cluster.server.store
    for record in list(store.records(PODS.name)):
        spec = record.obj["spec"] if b'"priorityClassName"' in record.json else {}
        if (name := spec.get("priorityClassName")) and not store.get(PRIORITY_CLASSES.name, ("", name)):
            made = {"value": spec.get("priority", 0), "preemptionPolicy": spec.get("preemptionPolicy")}
            try:
                cluster.server.registry.perform(writes.create(PRIORITY_CLASSES, {"metadata": {"name": name}, **made}))
            except ApiError:
                continue  # A name or value that 1.34 refuses. Its workloads will report FailedCreate.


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
