from typing import ClassVar

from kubesim.apiserver.admission.default_classes import DefaultStorageClass
from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.quantity import parse_quantity
from kubesim.kube.resources import CLAIMS, STORAGE_CLASSES


class PersistentVolumeClaimResize(AdmissionPlugin):
    """A claim grows only once it is bound, and only if its class allows that."""

    handles: ClassVar = {(CLAIMS.name, "update")}

    def validate(self, review: Review) -> None:
        if not review.old or _size(review.obj) <= _size(review.old):
            return
        if dig(review.old, "status", "phase") != "Bound":
            raise review.forbidden("Only bound persistent volume claims can be expanded")
        name = annotations_of(review.obj).get(DefaultStorageClass.old_annotation)
        name = name or review.obj["spec"].get("storageClassName", "")
        if not dig(self.lookup(STORAGE_CLASSES, name), "allowVolumeExpansion"):
            raise review.forbidden(
                "only dynamically provisioned pvc can be resized and "
                "the storageclass that provisions the pvc must support resize"
            )


def _size(claim: Object) -> int:
    return parse_quantity(dig(claim, "spec", "resources", "requests", "storage") or "0").nanos
