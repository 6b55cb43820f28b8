"""The nodes that `--nodes` makes."""

from collections.abc import Iterator

from kubesim.kube import names
from kubesim.kube.objects import Object

ZONES = ("zone-a", "zone-b", "zone-c")
CAPACITY = {"cpu": "8", "memory": "32Gi", "ephemeral-storage": "100Gi", "pods": "110"}


def make_node(name: str, zone: str) -> Object:
    """Labelled as a kubelet would. The fake kubelet makes it Ready."""
    labels = {
        names.HOSTNAME: name,
        names.REGION: "region-1",
        names.ZONE: zone,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "beta.kubernetes.io/os": "linux",
        "beta.kubernetes.io/arch": "amd64",
    }
    status = {"capacity": dict(CAPACITY)}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {},
        "status": status,
    }


def make_nodes(count: int) -> Iterator[Object]:
    return (make_node(f"node-{number + 1}", ZONES[number % len(ZONES)]) for number in range(count))
