from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.names import CLAIM_PROTECTION, VOLUME_PROTECTION
from kubesim.kube.resources import CLAIMS, VOLUMES

_FINALIZERS = {
    CLAIMS.name: CLAIM_PROTECTION,
    VOLUMES.name: VOLUME_PROTECTION,
    "volumeattributesclasses.storage.k8s.io": "kubernetes.io/vac-protection",
}


class StorageObjectInUseProtection(AdmissionPlugin):
    """Adds the finalizer that keeps storage until nothing uses it."""

    handles: ClassVar = {(name, "create") for name in _FINALIZERS}

    def mutate(self, review: Review) -> None:
        finalizers = review.obj["metadata"].setdefault("finalizers", [])
        if (finalizer := _FINALIZERS[review.resource.name]) not in finalizers:
            finalizers.append(finalizer)
