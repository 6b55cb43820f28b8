from collections.abc import Iterable
from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube import writes
from kubesim.kube.objects import Object, dig
from kubesim.kube.pod_resources import all_containers
from kubesim.kube.quantity import Quantity
from kubesim.kube.quota import ZERO, Usage, add, covers, quantities, resource_limited_by, usage_of
from kubesim.kube.resources import CLAIMS, PODS, RESOURCE_QUOTAS, SERVICES

_QUOTAS = RESOURCE_QUOTAS.name
# A quota on one of these obliges every container to state it.
_MUST_BE_STATED = {
    f"{prefix}{name}": (side, name)
    for prefix, side in (("", "requests"), ("requests.", "requests"), ("limits.", "limits"))
    for name in ("cpu", "memory")
}


class ResourceQuota(AdmissionPlugin):
    """Charges a write to its namespace's quotas. A quota binds once its controller has filled in its status."""

    handles: ClassVar = {
        ("*", "create"),
        *((name, "update") for name in (PODS.name, "pods/resize", SERVICES.name, CLAIMS.name)),
    }

    def validate(self, review: Review) -> None:
        namespace = review.request.namespace
        if not (namespace and self.registry.store.records(_QUOTAS, namespace)):
            return
        for quota in sorted(self.objects(RESOURCE_QUOTAS, namespace), key=lambda each: each["metadata"]["name"]):
            hard = dig(quota, "status", "hard") or ()
            limited = sorted(name for name in hard if resource_limited_by(name) == review.resource.name)
            if limited and covers(quota, review.resource, review.obj):
                self._charge(review, quota, limited)

    def _charge(self, review: Review, quota: Object, limited: list[str]) -> None:
        name, now = quota["metadata"]["name"], self.registry.clock.now()
        counted = review.old if review.old and covers(quota, review.resource, review.old) else None
        if review.resource == PODS:
            if counted and not review.request.subresource:
                return
            if missing := "; ".join(_unstated(review.obj["spec"], limited)):
                raise review.forbidden(f"failed quota: {name}: must specify {missing}")
        hard, used = quantities(quota["status"]["hard"]), quantities(quota["status"].get("used"))
        if not used.keys() >= set(limited):
            raise review.forbidden(f"status unknown for quota: {name}, resources: {','.join(limited)}")
        before = usage_of(review.resource, counted, now) if counted else {}
        growth = {
            key: Quantity(more, amount.notation)
            for key, amount in usage_of(review.resource, review.obj, now).items()
            if key in hard and (more := amount.nanos - before.get(key, ZERO).nanos) > 0
        }
        after = add({key: used.get(key, ZERO) for key in growth}, growth)
        if exceeded := sorted(key for key, amount in after.items() if amount.nanos > hard[key].nanos):
            raise review.forbidden(
                f"exceeded quota: {name}, requested: {_listed(growth, exceeded)}, "
                f"used: {_listed(used, exceeded)}, limited: {_listed(hard, exceeded)}"
            )
        if after and not review.request.dry_run:
            status = {"status": {"used": {key: str(amount) for key, amount in after.items()}}}
            self.registry.perform(writes.patch(RESOURCE_QUOTAS, quota, status, "status"), "kube-apiserver")


def _unstated(spec: Object, limited: list[str]) -> Iterable[str]:
    for key in () if spec.get("resources") else limited:
        if path := _MUST_BE_STATED.get(key):
            silent = sorted(each["name"] for each in all_containers(spec) if dig(each, "resources", *path) is None)
            if silent:
                yield f"{key} for: {','.join(silent)}"


def _listed(amounts: Usage, keys: list[str]) -> str:
    return ",".join(f"{key}={amounts.get(key, ZERO)}" for key in keys)
