"""A namespace's objects without what differs by chance: hashes, generated names, uids, times and chosen nodes."""

import json
import re
from collections import Counter

from kubesim.kube import resources
from kubesim.kube.objects import controller_of, labels_of

KINDS = (
    resources.DEPLOYMENTS,
    resources.REPLICA_SETS,
    resources.REPLICATION_CONTROLLERS,
    resources.STATEFUL_SETS,
    resources.DAEMON_SETS,
    resources.CONTROLLER_REVISIONS,
    resources.JOBS,
    resources.CRON_JOBS,
    resources.PODS,
    resources.CLAIMS,
    resources.EVENTS,
)
_HASH_LABELS = ("pod-template-hash", "controller.kubernetes.io/hash", "controller-revision-hash")
_REPORTERS = re.compile(r"(deployment|replicaset|replication|statefulset|daemonset|job|cronjob)-controller")
_BY_CHANCE = (
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID"),
    (r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME"),
    (r"(?<=tick-)\d{8}", "MINUTE"),
    (r'(?<=-)[bcdfghjklmnpqrstvwxz2456789]{5}(?=[\\" ])', "RANDOM"),
    (r'"resourceVersion": "\d+"', '"resourceVersion": "N"'),
)


class Snapshots:
    def __init__(self):
        self._hashes = {}

    def take(self, objects, name_nodes):
        for kind in ("ReplicaSet", "ControllerRevision"):
            for obj in sorted(objects[kind], key=lambda each: each["metadata"]["name"].rpartition("-")[0]):
                if digest := next(filter(None, map(labels_of(obj).get, _HASH_LABELS)), None):
                    self._hashes.setdefault(digest, f"HASH{len(self._hashes) + 1}")
        texts = Counter(
            self._text(_essentials(kind, obj), name_nodes)
            for kind in objects
            if kind != "Event"
            for obj in objects[kind]
        )
        ours = (each for each in objects["Event"] if _REPORTERS.fullmatch(each.get("source", {}).get("component", "")))
        return {
            "objects": [{"copies": count, **json.loads(text)} for text, count in sorted(texts.items())],
            "events": sorted({json.loads(self._text(_gist(each), name_nodes)) for each in ours}),
        }

    def _text(self, value, name_nodes):
        text = json.dumps(value, sort_keys=True)
        for pattern, word in (*self._hashes.items(), *_BY_CHANCE):
            text = re.sub(pattern, word, text)
        return text if name_nodes else re.sub(r"-node\d", "-nodeN", text)


def _essentials(kind, obj):
    """What the workload controllers decide. The specs of objects that the scripts made are the API server's affair."""
    metadata = obj["metadata"]
    kept = {
        key: metadata[key]
        for key in ("generateName", "labels", "annotations", "ownerReferences", "finalizers")
        if key in metadata
    }
    result = {"a_kind": kind, "a_name": metadata["name"], "metadata": kept}
    if kind == "Pod":
        spec = obj["spec"]
        result["spec"] = {key: spec[key] for key in ("hostname", "subdomain", "affinity", "tolerations") if key in spec}
        result["containers"] = [{"image": each["image"], "env": each.get("env")} for each in spec["containers"]]
        result["claims"] = [each for each in spec.get("volumes", ()) if "persistentVolumeClaim" in each]
        return {**result, "phase": obj["status"]["phase"]}
    if kind == "PersistentVolumeClaim":
        kept.pop("annotations", None)
        return result
    if kind == "ControllerRevision":
        return {**result, "revision": obj["revision"], "data": obj["data"]}
    status = dict(obj["status"])
    # These count the steps of a rollout, and the order of conditions follows from timing too.
    status["observedGeneration"] = status.get("observedGeneration", metadata["generation"]) == metadata["generation"]
    status["conditions"] = sorted(status.get("conditions", ()), key=lambda each: each["type"])
    return {**result, "status": status, **({"spec": obj["spec"]} if controller_of(obj) else {})}


def _gist(event):
    """How many steps a rollout takes depends on timing, and so does which events are combined or dropped."""
    message = event["message"].removeprefix("(combined from similar events): ")
    if event["reason"] == "ScalingReplicaSet":
        message = re.sub(r"(up|down) replica set \S+ from \d+ to \d+", "a replica set", message)
    return f"{event['source']['component']}: {event['type']} {event['reason']}: {message}"
