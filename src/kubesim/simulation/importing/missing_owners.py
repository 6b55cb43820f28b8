"""Recreates the ReplicaSets that a dump left out between its Deployments and their pods."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kubesim.apiserver.store import Store
from kubesim.kube.names import REVISION, TEMPLATE_HASH
from kubesim.kube.objects import (
    Key,
    Object,
    condition_of,
    controller_of,
    is_finished,
    is_terminating,
    key_of,
    labels_of,
)
from kubesim.kube.resources import DEPLOYMENTS, REPLICA_SETS


@dataclass
class _Brood:
    """The pods that name one ReplicaSet."""

    uid: str
    template_hash: str
    images: list[str]
    born: str
    is_ready: dict[str, bool] = field(default_factory=dict)  # by name, since a dump may hold a pod twice


class MissingReplicaSets:
    def __init__(self) -> None:
        self._broods: dict[Key, _Brood] = {}

    def see(self, pod: Object) -> None:
        owner, template_hash = controller_of(pod), labels_of(pod).get(TEMPLATE_HASH)
        if (
            not (owner and template_hash and owner["kind"] == REPLICA_SETS.kind)
            or is_finished(pod)
            or is_terminating(pod)
        ):
            return
        key, born = (key_of(pod)[0], owner["name"]), pod["metadata"].get("creationTimestamp", "")
        if (brood := self._broods.get(key)) is None:
            images = [container.get("image", "") for container in pod["spec"]["containers"] or ()]
            brood = self._broods[key] = _Brood(owner["uid"], template_hash, images, born)
        brood.born = min(brood.born, born)
        brood.is_ready[key_of(pod)[1]] = (condition_of(pod, "Ready") or {}).get("status") == "True"

    def recreate(self, store: Store) -> Iterator[Object]:
        """Of a Deployment's several broods, the youngest is taken to have its present template."""
        families: dict[Key, list[tuple[Key, _Brood]]] = {}
        for key, brood in self._broods.items():
            families.setdefault((key[0], key[1].removesuffix(f"-{brood.template_hash}")), []).append((key, brood))
        for parent, family in families.items():
            if record := store.get(DEPLOYMENTS.name, parent):
                family.sort(key=lambda each: each[1].born, reverse=True)
                for age, (key, brood) in enumerate(family):
                    if not store.get(REPLICA_SETS.name, key):
                        yield _replica_set(record.obj, key, brood, age)


def _replica_set(deployment: Object, key: Key, brood: _Brood, age: int) -> Object:
    spec, parent = deployment["spec"], deployment["metadata"]
    hashed = {TEMPLATE_HASH: brood.template_hash}
    labels = {**spec["template"]["metadata"].get("labels", {}), **hashed}
    template = {**spec["template"], "metadata": {**spec["template"]["metadata"], "labels": labels}}
    if age:  # An older template is lost. Its images are known, and the note keeps it apart from the present one.
        pairs = zip(template["spec"]["containers"], brood.images, strict=False)
        template["spec"] = {**template["spec"], "containers": [{**each, "image": image} for each, image in pairs]}
        template["metadata"]["annotations"] = {"kubesim.io/template-guessed": brood.template_hash}
    revision = parent.get("annotations", {}).get(REVISION, "")
    owner = {"apiVersion": "apps/v1", "kind": DEPLOYMENTS.kind, "name": parent["name"], "uid": parent["uid"]}
    selector = spec["selector"] or {}
    active, ready = len(brood.is_ready), sum(brood.is_ready.values())
    counts = {"replicas": active, "readyReplicas": ready, "availableReplicas": ready}
    return {
        "apiVersion": "apps/v1",
        "kind": REPLICA_SETS.kind,
        "metadata": {
            "namespace": key[0],
            "name": key[1],
            "uid": brood.uid,
            "creationTimestamp": brood.born or None,
            "labels": labels,
            "annotations": {REVISION: str(max(int(revision) - age, 1) if revision.isdecimal() else 1)},
            "ownerReferences": [{**owner, "controller": True, "blockOwnerDeletion": True}],
        },
        "spec": {
            "replicas": active,
            "selector": {**selector, "matchLabels": {**selector.get("matchLabels", {}), **hashed}},
            "template": template,
        },
        "status": {**counts, "fullyLabeledReplicas": active, "observedGeneration": 1},
    }
