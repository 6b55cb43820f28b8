"""Claims and ingresses that name no class get the default one."""

from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.objects import Object, annotations_of, key_of
from kubesim.kube.resources import CLAIMS, STORAGE_CLASSES, Resource
from kubesim.kube.volumes import default_class, names_a_class

INGRESS_CLASSES = Resource("networking.k8s.io/v1", "ingressclasses", "IngressClass", False)


def _is_default(ingress_class: Object) -> bool:
    return annotations_of(ingress_class).get("ingressclass.kubernetes.io/is-default-class") == "true"


class DefaultStorageClass(AdmissionPlugin):
    handles: ClassVar = {(CLAIMS.name, "create")}

    def mutate(self, review: Review) -> None:
        if not names_a_class(review.obj) and (default := default_class(self.objects(STORAGE_CLASSES))):
            review.obj["spec"]["storageClassName"] = default["metadata"]["name"]


class DefaultIngressClass(AdmissionPlugin):
    handles: ClassVar = {("ingresses.networking.k8s.io", "create")}

    def mutate(self, review: Review) -> None:
        defaults = sorted(filter(_is_default, self.objects(INGRESS_CLASSES)), key=key_of)
        if defaults and "kubernetes.io/ingress.class" not in annotations_of(review.obj):
            newest = max(defaults, key=lambda each: each["metadata"]["creationTimestamp"])
            review.obj["spec"].setdefault("ingressClassName", newest["metadata"]["name"])
