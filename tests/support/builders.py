"""Small valid objects."""

from kubesim.kube.names import HOSTNAME, ZONE


def make_node(name, cpu="4", memory="16Gi", *, zone=None, labels=None, capacity=None, **spec):
    labels = {HOSTNAME: name, **({ZONE: zone} if zone else {}), **(labels or {})}
    status = {"capacity": {"cpu": cpu, "memory": memory, "pods": "110", **(capacity or {})}}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": spec,
        "status": status,
    }


def make_pod(name, cpu=None, memory=None, *, namespace="default", labels=None, container=None, **spec):
    requests = {key: value for key, value in (("cpu", cpu), ("memory", memory)) if value is not None}
    containers = [{"name": "app", "image": "app:1", "resources": {"requests": requests}, **(container or {})}]
    metadata = {"name": name, "namespace": namespace, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers, **spec}}


def make_priority_class(name, value, **fields):
    return {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": name},
        "value": value,
        **fields,
    }
