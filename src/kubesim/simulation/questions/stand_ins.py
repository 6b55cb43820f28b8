"""Stands in for what a dump left out, where its pods show what that must have been."""

from collections.abc import Iterable

from kubesim.apiserver.request import Request
from kubesim.kube import marks, writes
from kubesim.kube.objects import Object, annotations_of, controller_of, dig, key_of, labels_of
from kubesim.kube.pod_resources import pod_requests
from kubesim.kube.resources import NODES, PODS, STATEFUL_SETS, Resource
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.questions.additions import REPLICATED
from kubesim.simulation.questions.ledger import PodLedger, owner_uid
from kubesim.simulation.questions.steady import steadied

_KEPT_METADATA = ("namespace", "labels", "ownerReferences")
_INJECTED = ("containers", "initContainers", "volumes", "resources", "overhead")


def stored_owner(cluster: LocalCluster, pod: Object, resource: Resource) -> Object | None:
    owner = controller_of(pod)
    record = cluster.server.store.get(resource.name, (key_of(pod)[0], owner["name"])) if owner else None
    return record.obj if owner and record and record.obj["metadata"]["uid"] == owner["uid"] else None


def keeps_its_name(pod: Object) -> bool:
    return bool(dig(controller_of(pod), "kind") == STATEFUL_SETS.kind)


def recreate(cluster: LocalCluster, pod: Object, spec: Object) -> None:
    """Makes the pod that an absent controller would. It was admitted once, and is not admitted again."""
    registry, metadata = cluster.server.registry, pod["metadata"]
    name = metadata["name"]
    if not keeps_its_name(pod) or cluster.server.store.get(PODS.name, key_of(pod)):
        name = registry.identities.name(metadata.get("generateName") or f"{name}-")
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
    new = steadied(new)
    with cluster.server.store.transaction():
        cluster.server.store.put(PODS.name, new, registry.catalog[PODS].index_terms(new))


class AbsentControllers:
    """Replaces the pods that no controller here will. `also_present` are further kinds whose controller runs."""

    def __init__(self, cluster: LocalCluster, ledger: PodLedger, *also_present: Resource) -> None:
        self._cluster, self._ledger = cluster, ledger
        self._present = REPLICATED | {each.kind: each for each in also_present}
        self._victims_seen: set[str] = set()

    def replace(self, pod: Object) -> None:
        kind = dig(controller_of(pod), "kind")
        if kind not in (None, NODES.kind) and not (
            kind in self._present and stored_owner(self._cluster, pod, self._present[kind])
        ):
            recreate(self._cluster, pod, pod["spec"])

    def settle(self) -> None:
        """A victim's replacement may preempt in its turn."""
        while True:
            self._cluster.settle()
            fates = self._ledger.fates.items()
            victims = {uid: fate.pod for uid, fate in fates if fate.was_preempted and uid not in self._victims_seen}
            if not victims:
                return
            self._victims_seen.update(victims)
            for pod in victims.values():
                self.replace(pod)


class AbsentWebhooks:
    """Gives a replacement the sidecars and requests that its imported forerunner had beyond their template."""

    def __init__(self, cluster: LocalCluster, forerunners: Iterable[Object]) -> None:
        self._models = {self._lineage(pod): pod for pod in forerunners if marks.is_restored(pod)}
        self.injected = 0
        cluster.server.registry.write_hooks.append(self._inject)

    @staticmethod
    def _lineage(pod: Object) -> tuple[str, ...]:
        name = pod["metadata"]["name"] if keeps_its_name(pod) else ""
        return owner_uid(pod), name, labels_of(pod).get("controller-revision-hash", "")

    def _inject(self, request: Request, new: Object | None, old: Object | None) -> None:
        if new and old is None and request.strategy.storage == PODS.name:
            model = self._models.get(self._lineage(new))
            if model and pod_requests({"spec": model["spec"]}) != pod_requests(new):
                new["spec"] = {**new["spec"], **{key: model["spec"][key] for key in _INJECTED if key in model["spec"]}}
                self.injected += 1


def wake(cluster: LocalCluster, resource: Resource, obj: Object) -> None:
    cluster.server.registry.perform(writes.patch(resource, obj, {"metadata": {"annotations": {marks.DORMANT: None}}}))
