from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.objects import dig
from kubesim.kube.resources import CLAIMS, STORAGE_CLASSES
from kubesim.kube.volumes import class_of, request_of


class PersistentVolumeClaimResize(AdmissionPlugin):
    """A claim grows only once it is bound, and only if its class allows that."""

    handles: ClassVar = {(CLAIMS.name, "update")}

    def validate(self, review: Review) -> None:
        if not review.old or request_of(review.obj) <= request_of(review.old):
            return
        if dig(review.old, "status", "phase") != "Bound":
            raise review.forbidden("Only bound persistent volume claims can be expanded")
        if not dig(self.lookup(STORAGE_CLASSES, class_of(review.obj)), "allowVolumeExpansion"):
            raise review.forbidden(
                "only dynamically provisioned pvc can be resized and "
                "the storageclass that provisions the pvc must support resize"
            )
