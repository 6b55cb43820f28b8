"""A node, with what scheduling needs from it worked out once."""

from kubesim.kube import names
from kubesim.kube.objects import Object, labels_of
from kubesim.kube.pod_resources import amounts_of
from kubesim.kube.taints import taints_of


class NodeInfo:
    __slots__ = ("allocatable", "images", "labels", "name", "obj", "taints", "unschedulable")

    def __init__(self, obj: Object) -> None:
        self.obj = obj
        self.name: str = obj["metadata"]["name"]
        self.labels = labels_of(obj)
        self.taints = taints_of(obj)
        self.unschedulable: bool = obj["spec"].get("unschedulable", False)
        self.allocatable = amounts_of(obj["status"].get("allocatable"))
        self.images: list[Object] = obj["status"].get("images", [])

    @property
    def zone(self) -> tuple[str, str]:
        """The region and zone by which kube-scheduler interleaves nodes."""
        labels = self.labels
        return labels.get(names.BETA_REGION, labels.get(names.REGION, "")), labels.get(
            names.BETA_ZONE, labels.get(names.ZONE, "")
        )

    def facts(self) -> tuple[object, ...]:
        """All that columns and remembered results may depend on."""
        annotations = self.obj["metadata"].get("annotations")
        return self.labels, self.taints, self.unschedulable, self.allocatable, self.images, annotations
