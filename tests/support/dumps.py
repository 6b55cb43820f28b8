"""Objects as a real cluster would have dumped them."""

import zlib

from kubesim.simulation.importing.finishing import import_local
from kubesim.simulation.importing.options import ImportOptions
from kubesim.simulation.sources.items import Item
from tests.support.builders import make_node, make_pod

THEN = "2024-03-01T10:00:00Z"


def dumped(obj, owner=None, **status):
    metadata = obj["metadata"]
    number = zlib.crc32(f"{obj['kind']}/{metadata['name']}".encode())
    metadata.update(uid=f"00000000-0000-4000-8000-{number:012x}", resourceVersion="77", creationTimestamp=THEN)
    if owner:
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        metadata["ownerReferences"] = [{**reference, **{key: owner["metadata"][key] for key in ("name", "uid")}}]
    if status:
        obj["status"] = {**obj.get("status", {}), **status}
    return obj


def dumped_node(name, ready="True", **fields):
    return dumped(
        make_node(name, **fields), conditions=[{"type": "Ready", "status": ready, "lastTransitionTime": THEN}]
    )


def running_pod(name, node, owner=None, **fields):
    conditions = [{"type": each, "status": "True", "lastTransitionTime": THEN} for each in ("Ready", "PodScheduled")]
    pod = make_pod(name, **{"nodeName": node, "priority": 0, **fields})
    return dumped(pod, owner, phase="Running", startTime=THEN, podIP="192.0.2.9", conditions=conditions)


def pending_pod(name, message, **fields):
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    return dumped(make_pod(name, **fields), phase="Pending", conditions=[condition])


def workload(kind, name, labels, owner=None, *, api_version="apps/v1", **spec):
    template = {"metadata": {"labels": labels, "creationTimestamp": None}, "spec": make_pod(name)["spec"]}
    metadata = {"name": name, "namespace": "default", "labels": labels, "generation": 3}
    spec = {"selector": {"matchLabels": labels}, "template": template, **spec}
    return dumped({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}, owner)


def restore(sim, objects, **options):
    """Imports and settles. Returns the summary."""
    items = [Item(obj, f"dump:{line}") for line, obj in enumerate(objects, 1)]
    summary = import_local(sim, items, ImportOptions(**options))
    sim.settle()
    return summary.as_json()
