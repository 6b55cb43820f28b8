from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import NAMESPACES

UNDELETABLE = ("default", "kube-system", "kube-public")


class NamespaceLifecycle(AdmissionPlugin):
    """Nothing is created, an Eviction included, in a namespace that is absent or terminating."""

    handles: ClassVar = {("*", "create"), ("pods/eviction", "create"), ("namespaces", "delete")}

    def mutate(self, review: Review) -> None:
        if review.operation == "delete":
            if review.request.name in UNDELETABLE:
                raise review.forbidden("this namespace may not be deleted")
        elif review.resource.namespaced:
            name = review.request.namespace
            if (namespace := self.lookup(NAMESPACES, name)) is None:
                raise ApiError.not_found(NAMESPACES, name)
            if namespace["status"]["phase"] == "Terminating":
                error = review.forbidden(
                    f"unable to create new content in namespace {name} because it is being terminated"
                )
                message = f"namespace {name} is being terminated"
                cause = {"reason": "NamespaceTerminating", "message": message, "field": "metadata.namespace"}
                error.details = {**(error.details or {}), "causes": [cause]}
                raise error
