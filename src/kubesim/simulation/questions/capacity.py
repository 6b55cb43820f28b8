"""How many more copies of a pod fit, and what runs out?"""

from collections import Counter
from collections.abc import Iterable

from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import PODS
from kubesim.simulation.importing.manifests import apply_all, ensure_namespace
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.questions import Say, quietly
from kubesim.simulation.questions.additions import check_spelling, objects_among, prepare
from kubesim.simulation.questions.doubts import shared_claim_caveats, standing_caveats
from kubesim.simulation.questions.ledger import PodLedger, explain
from kubesim.simulation.questions.steady import keep_pods_steady
from kubesim.simulation.sources.items import Item

LARGEST_BATCH = 1000
_TEMPLATE_PATHS = {
    "Pod": (),
    "CronJob": ("spec", "jobTemplate", "spec", "template"),
    **dict.fromkeys(("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "Job"), ("spec", "template")),
}
_PREFIX = "copy-of-"
# Admission fills in the first three again, from this cluster's classes.
_NOT_COPIED = ("priority", "preemptionPolicy", "overhead", "nodeName", "ephemeralContainers")
# Without a controller of their own, a workload with matching labels would adopt the copies and delete them.
_OWNER = {"apiVersion": "kubesim.io/v1", "kind": "Capacity", "name": "copies", "uid": "copies", "controller": True}
_LIFETIME_ANNOTATIONS = ("kubesim.io/", "helm.sh/hook")


def _model_pod(item: Item) -> Object:
    """A pod to create again and again: with no node or lifetime of its own."""
    obj = item.obj
    template = dig(obj, *_TEMPLATE_PATHS[obj["kind"]])
    if not isinstance(dig(template, "spec"), dict) or not isinstance(obj.get("metadata"), dict):
        raise UserError(f"{item.origin}: the {obj['kind']} has no metadata or no pod spec")
    spec = {key: value for key, value in template["spec"].items() if key not in _NOT_COPIED}
    for claim in dig(obj, "spec", "volumeClaimTemplates") or ():  # Each copy gets claims of its own.
        name = dig(claim, "metadata", "name")
        own = {"name": name, "ephemeral": {"volumeClaimTemplate": {"spec": dig(claim, "spec")}}}
        spec["volumes"] = [*(each for each in spec.get("volumes") or () if dig(each, "name") != name), own]
    annotations = dig(template, "metadata", "annotations")
    if isinstance(annotations, dict):  # A plugin or an extender may read them.
        annotations = {key: text for key, text in annotations.items() if not key.startswith(_LIFETIME_ANNOTATIONS)}
    metadata = {
        "annotations": annotations,
        "generateName": f"{_PREFIX}{str(obj['metadata'].get('name', 'pod'))[:40].rstrip('.')}-",
        "namespace": obj["metadata"].get("namespace") or "default",
        "labels": dig(template, "metadata", "labels"),
        "ownerReferences": [_OWNER],
    }
    return {"apiVersion": "v1", "kind": PODS.kind, "metadata": metadata, "spec": spec}


def _never_preempt(request: Request, new: Object | None, old: Object | None) -> None:
    if new and old is None and new["metadata"].get("generateName", "").startswith(_PREFIX):
        new["spec"]["preemptionPolicy"] = "Never"


def capacity(cluster: LocalCluster, given: Iterable[Item], source: str, most: int, say: Say = quietly) -> Object:
    """`given` holds one pod or workload, and may hold what it needs. The copies evict nobody."""
    items, skipped = objects_among(given)
    subjects = [item for item in items if item.obj["kind"] in _TEMPLATE_PATHS]
    if len(subjects) != 1:
        raise UserError(
            f"--pod: {source} must hold exactly one of {', '.join(_TEMPLATE_PATHS)}; it has {len(subjects)}"
        )
    check_spelling(subjects[0])
    registry, model = cluster.server.registry, _model_pod(subjects[0])
    keep_pods_steady(cluster)
    needed, _ = prepare(registry, items)
    apply_all(registry, [item for item in needed if item.obj["kind"] not in _TEMPLATE_PATHS])
    ensure_namespace(registry, str(model["metadata"]["namespace"]))
    cluster.settle()
    standing = standing_caveats(cluster.server.store)
    registry.write_hooks.append(_never_preempt)
    ledger, uids, refusal = PodLedger(cluster), list[str](), None
    while (
        refusal is None and len(uids) < most and not any(ledger.fates[uid].is_pending for uid in uids[-LARGEST_BATCH:])
    ):
        say(f"{len(uids):,} copies so far")
        try:
            for _ in range(min(max(len(uids), 1), LARGEST_BATCH, most - len(uids))):
                request = Request("create", registry.catalog[PODS], model["metadata"]["namespace"], body=model)
                request.field_validation = "Strict"
                content = registry.handle(request).content
                uids.append((content if isinstance(content, dict) else content.obj)["metadata"]["uid"])
        except ApiError as error:
            if error.code != 403:
                raise UserError(f"{subjects[0].origin}: {error.message}") from None
            refusal = error.message
        cluster.settle()

    store, fates = cluster.server.store, [ledger.fates[uid] for uid in uids]
    per_node = Counter(fate.node for fate in fates if fate.node and not fate.gone)
    pending = next((fate.pod for fate in fates if fate.is_pending), None)
    explained = explain(cluster, pending) if pending else None
    reasons = [
        {key: each[key] for key in ("plugin", "reason", "count")} for each in (explained or {}).get("reasons", ())
    ]
    return {
        "copies": per_node.total(),
        "limit": "nodes" if explained else "admission" if refusal else "max",
        "why": explained["summary"] if explained else refusal or f"It stopped at {most:,} copies; more may fit.",
        "reasons": reasons,
        "nodes": [{"name": name, "copies": count} for name, count in sorted(per_node.items())],
        "caveats": [*standing, *skipped, *shared_claim_caveats(store, (fate.pod for fate in fates))],
    }
