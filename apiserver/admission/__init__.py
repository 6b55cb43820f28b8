"""The admission plugins, in the order that kube-apiserver runs them."""

from collections.abc import Callable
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
from kubesim.kube.resources import LIMIT_RANGES, PRIORITY_CLASSES, RUNTIME_CLASSES

if TYPE_CHECKING:
    from kubesim.apiserver.registry import Registry

__all__ = ["CONSULTED_TO_MUTATE", "Admission", "Review"]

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


# By resource name, and whether it is namespaced: what the plugins read to mutate a pod, beside its Namespace.
CONSULTED_TO_MUTATE = tuple((each.name, each.namespaced) for each in (LIMIT_RANGES, PRIORITY_CLASSES, RUNTIME_CLASSES))

_Steps = list[Callable[[Review], None]]


class Admission:
    def __init__(self, registry: "Registry") -> None:
        self._plugins = [plugin(registry) for plugin in PLUGINS]
        self._chains: dict[tuple[str, str, str, str], _Steps] = {}

    def mutate(self, review: Review) -> None:
        for step in self._chain("mutate", review):
            step(review)

    def validate(self, review: Review) -> None:
        for step in self._chain("validate", review):
            step(review)

    def _chain(self, phase: str, review: Review) -> _Steps:
        key = phase, review.request.strategy.storage, review.request.subresource, review.operation
        if (chain := self._chains.get(key)) is None:
            _, storage, subresource, operation = key
            wanted = {(name, operation) for name in ([f"{storage}/{subresource}"] if subresource else [storage, "*"])}
            steps = (getattr(each, phase) for each in self._plugins if each.handles & wanted)
            chain = self._chains[key] = [step for step in steps if step.__func__ is not getattr(AdmissionPlugin, phase)]
        return chain
