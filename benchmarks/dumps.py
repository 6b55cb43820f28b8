"""Objects as large as a real cluster's: a pod is about 7 kB of compact JSON, of which managedFields are a third."""

import random
import uuid
from collections.abc import Iterator
from typing import IO, Any

import orjson
import yaml

Object = dict[str, Any]
THEN = "2025-03-01T10:00:00Z"
PODS_PER_DEPLOYMENT = 20
NAMESPACES = 50


def _field_set(value: Any) -> Object:
    if isinstance(value, dict):
        return {f"f:{key}": _field_set(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict) and (key := {"name", "type"} & value[0].keys()):
        name = min(key)
        return {f'k:{{"{name}":"{item[name]}"}}': {".": {}, **_field_set(item)} for item in value}
    return {}


def _dumped(rng: random.Random, api_version: str, kind: str, metadata: Object, spec: Object, status: Object) -> Object:
    entry = {"operation": "Update", "apiVersion": api_version, "time": THEN, "fieldsType": "FieldsV1"}
    managers = [
        {"manager": "kube-controller-manager", **entry, "fieldsV1": _field_set({"metadata": metadata, "spec": spec})},
        {"manager": "kubelet", **entry, "fieldsV1": _field_set({"status": status}), "subresource": "status"},
    ]
    identity = {"uid": str(uuid.UUID(int=rng.getrandbits(128))), "resourceVersion": str(rng.randrange(10**8))}
    metadata = {**metadata, **identity, "creationTimestamp": THEN, "managedFields": managers}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def _owned_by(owner: Object) -> list[Object]:
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return [
        {"apiVersion": "apps/v1", "kind": owner["kind"], **identity, "controller": True, "blockOwnerDeletion": True}
    ]


def pod_spec(rng: random.Random, app: str) -> Object:
    """A template's, valid as it stands."""
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 5}
    container = {
        "name": "app",
        "image": f"registry.example.com/team/{app}:{rng.randrange(100)}.{rng.randrange(100)}",
        "args": [f"--option-{n}={rng.getrandbits(32):x}" for n in range(4)],
        "env": [{"name": f"SETTING_{n}", "value": f"{rng.getrandbits(96):x}"} for n in range(18)],
        "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": f"{rng.randrange(20, 200)}m", "memory": f"{rng.randrange(64, 900)}Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/app", "readOnly": True}],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {"containers": [container], "volumes": [{"name": "config", "configMap": {"name": app, "defaultMode": 420}}]}


def _pod(rng: random.Random, replica_set: Object, number: int, node: int) -> Object:
    template, owner = replica_set["spec"]["template"], replica_set["metadata"]
    token, container = f"kube-api-access-{rng.getrandbits(20):05x}", template["spec"]["containers"][0]
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
    ]
    mount = {"name": token, "readOnly": True, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
    spec = {
        "containers": [{**container, "volumeMounts": [*container["volumeMounts"], mount]}],
        "volumes": [*template["spec"]["volumes"], {"name": token, "projected": {"sources": sources}}],
        "nodeName": f"node-{node}",
        "serviceAccountName": "default",
        "priority": 0,
        "tolerations": [
            {"key": f"node.kubernetes.io/{name}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for name in ("not-ready", "unreachable")
        ],
    }
    running = {
        "name": "app",
        "state": {"running": {"startedAt": THEN}},
        "ready": True,
        "restartCount": 0,
        "image": container["image"],
        "imageID": f"{container['image']}@sha256:{rng.getrandbits(256):064x}",
        "containerID": f"containerd://{rng.getrandbits(256):064x}",
    }
    status = {
        "phase": "Running",
        "conditions": [
            {"type": name, "status": "True", "lastProbeTime": None, "lastTransitionTime": THEN}
            for name in ("Initialized", "Ready", "ContainersReady", "PodScheduled")
        ],
        "podIP": f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}",
        "startTime": THEN,
        "containerStatuses": [running],
        "qosClass": "Burstable",
    }
    metadata = {"name": f"{owner['name']}-{number:x}", "namespace": owner["namespace"], **template["metadata"]}
    return _dumped(rng, "v1", "Pod", {**metadata, "ownerReferences": _owned_by(replica_set)}, spec, status)


def _node(rng: random.Random, number: int) -> Object:
    name, size = f"node-{number}", {"cpu": "16", "memory": "64Gi", "pods": "110"}
    labels = {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": f"zone-{number % 3}"}
    images = [
        {"names": [f"registry.example.com/base/image-{n}@sha256:{n:064x}", f"registry.example.com/base/image-{n}:1"]}
        | {"sizeBytes": 10**7 + n}
        for n in rng.sample(range(200), 30)
    ]
    status = {
        "capacity": size,
        "allocatable": size,
        "conditions": [{"type": "Ready", "status": "True"}],
        "images": images,
    }
    return _dumped(rng, "v1", "Node", {"name": name, "labels": labels}, {}, status)


def cluster_objects(nodes: int, pods: int) -> Iterator[Object]:
    rng = random.Random(1)
    yield from (_node(rng, number) for number in range(nodes))
    for first in range(0, pods, PODS_PER_DEPLOYMENT):
        app, numbers = f"app-{first}", range(first, min(first + PODS_PER_DEPLOYMENT, pods))
        namespace, spec, owner = f"team-{rng.randrange(NAMESPACES)}", pod_spec(rng, app), None
        for kind, name, more in (("Deployment", app, {}), ("ReplicaSet", f"{app}-7f9c", {"pod-template-hash": "7f9c"})):
            labels = {"app": app, **more}
            metadata = {
                "name": name,
                "namespace": namespace,
                **({"ownerReferences": _owned_by(owner)} if owner else {}),
            }
            template = {"metadata": {"labels": labels}, "spec": spec}
            workload = {"replicas": len(numbers), "selector": {"matchLabels": labels}, "template": template}
            yield (owner := _dumped(rng, "apps/v1", kind, metadata, workload, {"replicas": len(numbers)}))
        yield from (_pod(rng, owner, number, number % nodes) for number in numbers)


def write_json_list(file: IO[str], objects: Iterator[Object]) -> None:
    """Indented as `kubectl get -o json` would."""
    file.write('{\n  "apiVersion": "v1",\n  "items": [\n')
    for position, obj in enumerate(objects):
        file.write((",\n" if position else "") + orjson.dumps(obj, option=orjson.OPT_INDENT_2).decode())
    file.write('\n  ],\n  "kind": "List"\n}\n')


def write_yaml_list(file: IO[str], objects: Iterator[Object]) -> None:
    file.write("apiVersion: v1\nitems:\n")
    for obj in objects:
        yaml.dump([orjson.loads(orjson.dumps(obj))], file, yaml.CSafeDumper)  # The copy has no shared parts to alias.
    file.write("kind: List\n")
