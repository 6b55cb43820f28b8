"""The cluster of `up --demo`: six nodes in three zones, some pods that fit, and one that does not."""

from typing import Any

from kubesim.kube.objects import Object
from kubesim.simulation.nodes import ZONES, make_node

GPU = "nvidia.com/gpu"
PENDING_POD = "train"


def _pod(name: str, app: str, resources: Object, **spec: Any) -> Object:
    container = {"name": app, "image": f"example.com/{app}:1.0", "resources": resources}
    metadata = {"name": name, "namespace": "default", "labels": {"app": app}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container], **spec}}


def demo_objects() -> list[Object]:
    nodes = [make_node(f"general-{number + 1}", ZONES[number % len(ZONES)]) for number in range(5)]
    gpu_node = make_node("gpu-1", ZONES[2])
    gpu_node["metadata"]["labels"]["pool"] = "gpu"
    gpu_node["spec"]["taints"] = [{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}]
    gpu_node["status"]["capacity"][GPU] = "2"
    on_gpu = {"requests": {"cpu": "2", "memory": "8Gi"}, "limits": {GPU: "1"}}
    toleration = {"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}
    pods = [
        *(_pod(f"web-{number}", "web", {"requests": {"cpu": "1", "memory": "2Gi"}}) for number in (1, 2, 3)),
        _pod("db", "db", {"requests": {"cpu": "4", "memory": "16Gi"}}),
        _pod("cache", "cache", {"requests": {"cpu": "500m", "memory": "12Gi"}}),
        _pod("infer", "infer", on_gpu, nodeSelector={"pool": "gpu"}, tolerations=[toleration]),
        # It selects the GPU pool, where a GPU is free, but forgets to tolerate the pool's taint.
        _pod(PENDING_POD, "train", on_gpu, nodeSelector={"pool": "gpu"}),
    ]
    return [*nodes, gpu_node, *pods]
