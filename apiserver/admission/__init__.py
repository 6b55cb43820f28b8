"""The admission plugins, in the order that kube-apiserver runs them."""

from typing import TYPE_CHECKING

from kubesim.apiserver.admission.claim_resize import PersistentVolumeClaimResize
from kubesim.apiserver.admission.default_classes import DefaultIngressClass, DefaultStorageClass
from kubesim.apiserver.admission.default_tolerations import DefaultTolerationSeconds
from kubesim.apiserver.admission.limit_ranger import LimitRanger
from kubesim.apiserver.admission.namespace_lifecycle import NamespaceLifecycle
from kubesim.apiserver.admission.pod_security import PodSecurity
from kubesim.apiserver.admission.priority import Priority
from kubesim.apiserver.admission.resource_quota import ResourceQuota
from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.apiserver.admission.runtime_class import RuntimeClass
from kubesim.apiserver.admission.storage_protection import StorageObjectInUseProtection

if TYPE_CHECKING:
    from kubesim.apiserver.registry import Registry

__all__ = ["Admission", "Review"]

PLUGINS: tuple[type[AdmissionPlugin], ...] = (
    NamespaceLifecycle,
    LimitRanger,
    PodSecurity,
    Priority,
    DefaultTolerationSeconds,
    DefaultStorageClass,
    StorageObjectInUseProtection,
    PersistentVolumeClaimResize,
    RuntimeClass,
    DefaultIngressClass,
    ResourceQuota,
)


class Admission:
    def __init__(self, registry: "Registry") -> None:
        self._plugins = [plugin(registry) for plugin in PLUGINS]
        self._chains: dict[tuple[str, str, str], list[AdmissionPlugin]] = {}

    def mutate(self, review: Review) -> None:
        for plugin in self._chain(review):
            plugin.mutate(review)

    def validate(self, review: Review) -> None:
        for plugin in self._chain(review):
            plugin.validate(review)

    def _chain(self, review: Review) -> list[AdmissionPlugin]:
        key = storage, subresource, operation = review.request.strategy.storage, review.request.subresource, review[0]
        if (chain := self._chains.get(key)) is None:
            names = [f"{storage}/{subresource}"] if subresource else [storage, "*"]
            wanted = {(name, operation) for name in names}
            chain = self._chains[key] = [plugin for plugin in self._plugins if plugin.handles & wanted]
        return chain
