"""Loads a case into an API server and runs its probes; shared by record.py and check.py."""

from __future__ import annotations

import copy
import http.client
import json
import ssl
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

Json = dict[str, Any]
T = TypeVar("T")

HOLD_FINALIZER = "conformance.example/hold"
CSI_DRIVER = "csi.example.com"
SELECTED_NODE = "volume.kubernetes.io/selected-node"

# kind -> (apiVersion, plural, namespaced), in the order a case creates them.
KINDS = {
    "Namespace": ("v1", "namespaces", False),
    "PriorityClass": ("scheduling.k8s.io/v1", "priorityclasses", False),
    "RuntimeClass": ("node.k8s.io/v1", "runtimeclasses", False),
    "StorageClass": ("storage.k8s.io/v1", "storageclasses", False),
    "Node": ("v1", "nodes", False),
    "CSINode": ("storage.k8s.io/v1", "csinodes", False),
    "CSIDriver": ("storage.k8s.io/v1", "csidrivers", False),
    "CSIStorageCapacity": ("storage.k8s.io/v1", "csistoragecapacities", True),
    "VolumeAttachment": ("storage.k8s.io/v1", "volumeattachments", False),
    "PersistentVolume": ("v1", "persistentvolumes", False),
    "PersistentVolumeClaim": ("v1", "persistentvolumeclaims", True),
    "Service": ("v1", "services", True),
    "ReplicaSet": ("apps/v1", "replicasets", True),
    "Pod": ("v1", "pods", True),
    "PodDisruptionBudget": ("policy/v1", "poddisruptionbudgets", True),
}


class ApiError(Exception):
    def __init__(self, request: str, status: int, body: str) -> None:
        super().__init__(f"{request}: HTTP {status}: {body[:400]}")
        self.status = status


class Stalled(Exception):
    """Something that should have happened did not happen in time."""


def read_cases(folder: Path) -> list[Json]:
    return [json.loads(line) for path in sorted(folder.glob("*.jsonl")) for line in path.read_text().splitlines()]


def collection_path(kind: str, namespace: str | None = None) -> str:
    version, plural, namespaced = KINDS[kind]
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    return f"{root}/namespaces/{namespace}/{plural}" if namespaced and namespace else f"{root}/{plural}"


def namespace_of(obj: Json) -> str:
    return obj["metadata"].get("namespace", "default")


def object_path(obj: Json) -> str:
    return f"{collection_path(obj['kind'], namespace_of(obj))}/{obj['metadata']['name']}"


def pod_key(pod: Json) -> str:
    return f"{namespace_of(pod)}/{pod['metadata']['name']}"


def scheduled_condition(pod: Json) -> Json:
    conditions = pod.get("status", {}).get("conditions") or []
    return next((condition for condition in conditions if condition["type"] == "PodScheduled"), {})


def bound_node(pod: Json) -> str | None:
    return pod["spec"].get("nodeName") or None


def nominated_node(pod: Json) -> str | None:
    return pod.get("status", {}).get("nominatedNodeName") or None


def was_attempted(pod: Json) -> bool:
    return bool(bound_node(pod)) or scheduled_condition(pod).get("reason") in ("Unschedulable", "SchedulerError")


def poll(look: Callable[[], T], seconds: float) -> T:
    """The first truthy result of `look`, or its last result once the time is up."""
    deadline, pause = time.monotonic() + seconds, 0.002
    while not (result := look()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 0.04)
    return result


class Cluster:
    """One keep-alive connection to an API server, and the steps that every run of a case takes."""

    def __init__(self, url: str, timeout: float, token: str = "", tls: ssl.SSLContext | None = None) -> None:
        address = urlsplit(url).netloc
        self.timeout = timeout
        self._headers = {"Accept": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
        self._uids: dict[tuple[str, str], str] = {}
        self._connection = (
            http.client.HTTPSConnection(address, timeout=2 * timeout, context=tls)
            if tls
            else http.client.HTTPConnection(address, timeout=2 * timeout)
        )

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        payload = None if body is None else json.dumps(body).encode()
        self._connection.request(method, path, payload, {**self._headers, "Content-Type": content_type})
        response = self._connection.getresponse()
        text = response.read().decode(errors="replace")
        if response.status >= 300:
            raise ApiError(f"{method} {path}", response.status, text)
        return json.loads(text) if text.lstrip().startswith("{") else {}

    def wait_for(self, look: Callable[[], T], what: str) -> T:
        if result := poll(look, self.timeout):
            return result
        raise Stalled(f"waited {self.timeout:g} s for {what}")

    def get(self, obj: Json) -> Json:
        return self.request("GET", object_path(obj))

    def items(self, kind: str) -> list[Json]:
        return [{**item, "kind": kind} for item in self.request("GET", collection_path(kind)).get("items") or []]

    def create(self, obj: Json) -> None:
        body = copy.deepcopy(obj)
        status = None if obj["kind"] == "Node" else body.pop("status", None)
        for owner in body["metadata"].get("ownerReferences", []):
            owner["uid"] = self._uids[owner["kind"], owner["name"]]
        created = self.request("POST", collection_path(obj["kind"], namespace_of(obj)), body)
        self._uids[obj["kind"], obj["metadata"]["name"]] = created["metadata"]["uid"]
        if status:
            self.set_status(obj, status)
        if HOLD_FINALIZER in obj["metadata"].get("finalizers", []):
            self.request("DELETE", object_path(obj))

    def set_status(self, obj: Json, status: Json) -> None:
        self.request("PATCH", object_path(obj) + "/status", {"status": status})

    def force_delete(self, obj: Json) -> None:
        try:
            self.request(
                "DELETE", object_path(obj), {"apiVersion": "v1", "kind": "DeleteOptions", "gracePeriodSeconds": 0}
            )
        except ApiError as error:
            if error.status != 404:
                raise

    def load(self, objects: list[Json]) -> None:
        for obj in objects:
            self.create(obj)
            if obj["kind"] == "PersistentVolume":
                self._wait_until_available(obj)

    def _wait_until_available(self, volume: Json) -> None:
        self.wait_for(
            lambda: self.get(volume).get("status", {}).get("phase") == "Available",
            f"volume {volume['metadata']['name']} to become Available",
        )

    def wait_for_attempt(self, pod: Json) -> Json:
        """The pod as stored, once the scheduler has bound it or given up on it."""

        def attempted() -> Json | None:
            if was_attempted(stored := self.get(pod)):
                return stored
            self._provision_claims(pod)
            return None

        return self.wait_for(attempted, f"a scheduling attempt on {pod_key(pod)}")

    def _provision_claims(self, pod: Json) -> None:
        """Play the external provisioner for claims on which the scheduler has selected a node."""
        for volume in pod["spec"].get("volumes", []):
            name = volume.get("persistentVolumeClaim", {}).get("claimName", "")
            if name.startswith("dynamic-"):
                claim = self.request("GET", f"{collection_path('PersistentVolumeClaim', namespace_of(pod))}/{name}")
                if SELECTED_NODE in (claim["metadata"].get("annotations") or {}) and not claim["spec"].get(
                    "volumeName"
                ):
                    self._provision(claim)

    def _provision(self, claim: Json) -> None:
        meta, spec = claim["metadata"], claim["spec"]
        name = f"provisioned-{meta['uid']}"
        if ("PersistentVolume", name) not in self._uids:
            self.create(
                {
                    "apiVersion": "v1",
                    "kind": "PersistentVolume",
                    "metadata": {"name": name},
                    "spec": {
                        "storageClassName": spec["storageClassName"],
                        "accessModes": spec["accessModes"],
                        "capacity": spec["resources"]["requests"],
                        "csi": {"driver": CSI_DRIVER, "volumeHandle": name},
                        "claimRef": {
                            "apiVersion": "v1",
                            "kind": "PersistentVolumeClaim",
                            "namespace": meta["namespace"],
                            "name": meta["name"],
                            "uid": meta["uid"],
                        },
                    },
                }
            )

    def lift_gates(self, pod: Json) -> list[str]:
        """Remove the pod's gates one by one; returns the pod's state before each removal."""
        gates, states = pod["spec"].get("schedulingGates", []), []
        for lifted in range(1, len(gates) + 1):
            self._drain_queue()
            stored = self.get(pod)
            condition = scheduled_condition(stored)
            states.append("bound" if bound_node(stored) else f"{condition.get('reason')}: {condition.get('message')}")
            self.request("PATCH", object_path(pod), {"spec": {"schedulingGates": gates[lifted:] or None}})
        return states

    def _drain_queue(self) -> None:
        """Once a later pod that fits nowhere has been attempted, so has every earlier pod that could be."""
        marker = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"marker-{time.monotonic_ns()}"},
            "spec": {"nodeSelector": {"no-such": "node"}, "containers": [{"name": "c", "image": "app"}]},
        }
        self.create(marker)
        try:
            self.wait_for_attempt(marker)
        finally:
            self.force_delete(marker)

    def victims(self, objects: list[Json]) -> list[str]:
        """The case's pods that are gone or terminating, except those loaded as terminating."""
        alive = {pod_key(pod) for pod in self.items("Pod") if not pod["metadata"].get("deletionTimestamp")}
        loaded = {pod_key(obj) for obj in objects if obj["kind"] == "Pod" and "finalizers" not in obj["metadata"]}
        return sorted(loaded - alive)
