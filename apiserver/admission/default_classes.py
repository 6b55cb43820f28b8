"""Claims and ingresses that name no class get the default one."""

from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import Object, annotations_of
from kubesim.kube.resources import CLAIMS, STORAGE_CLASSES, Resource


class _DefaultClass(AdmissionPlugin):
    classes: ClassVar[Resource]
    marks: ClassVar[tuple[str, ...]]  # annotations that make a class the default
    field: ClassVar[str]
    old_annotation: ClassVar[str]  # named the class before the field existed

    def mutate(self, review: Review) -> None:
        if self.field in review.obj["spec"] or self.old_annotation in annotations_of(review.obj):
            return
        if defaults := [each for each in self.objects(self.classes) if self._is_default(each)]:
            review.obj["spec"][self.field] = min(defaults, key=_newest_first)["metadata"]["name"]

    def _is_default(self, candidate: Object) -> bool:
        return any(annotations_of(candidate).get(mark) == "true" for mark in self.marks)


def _newest_first(obj: Object) -> tuple[float, str]:
    return -parse_timestamp(obj["metadata"]["creationTimestamp"]), obj["metadata"]["name"]


class DefaultStorageClass(_DefaultClass):
    handles: ClassVar = {(CLAIMS.name, "create")}
    classes = STORAGE_CLASSES
    marks = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
    field = "storageClassName"
    old_annotation = "volume.beta.kubernetes.io/storage-class"


class DefaultIngressClass(_DefaultClass):
    handles: ClassVar = {("ingresses.networking.k8s.io", "create")}
    classes = Resource("networking.k8s.io/v1", "ingressclasses", "IngressClass", False)
    marks = ("ingressclass.kubernetes.io/is-default-class",)
    field = "ingressClassName"
    old_annotation = "kubernetes.io/ingress.class"
