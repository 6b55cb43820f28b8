"""Kinds that differ from the rest only in a few settings."""

from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy, GenerationalStrategy
from kubesim.apiserver.strategy import field_at
from kubesim.apiserver.validation.checks import without
from kubesim.apiserver.validation.spelling import address
from kubesim.kube import syntax
from kubesim.kube.objects import Object, labels_of


class SecretStrategy(BuiltinStrategy):
    selectable_fields = {"type": field_at("type")}


class ReturnedStrategy(BuiltinStrategy):
    returns_deleted = True


class ServiceAccountStrategy(ReturnedStrategy):
    def prepare_for_create(self, obj: Object, request: Request) -> None:
        if "secrets" in obj:
            obj["secrets"] = [{"name": secret["name"]} if "name" in secret else {} for secret in obj["secrets"]]

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        self.prepare_for_create(new, request)


class UpsertedStrategy(BuiltinStrategy):
    creates_on_update = True


class EndpointsStrategy(UpsertedStrategy):
    deprecation = "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"


class PodTemplateStrategy(GenerationalStrategy):
    returns_deleted = True

    def starts_generation(self, new: Object, old: Object) -> bool:
        return bool(new["template"] != old["template"])


class EndpointSliceStrategy(GenerationalStrategy):
    def starts_generation(self, new: Object, old: Object) -> bool:
        parts = ("addressType", "endpoints", "ports")
        return any(new.get(part) != old.get(part) for part in parts) or labels_of(new) != labels_of(old)


class LeaseStrategy(UpsertedStrategy):
    needs_version_to_update = True


class RuntimeClassStrategy(LeaseStrategy):
    checks_finalizer_names = False


class AccessStrategy(UpsertedStrategy):
    name_rule = staticmethod(syntax.path_segment)


class WebhookStrategy(GenerationalStrategy):
    checks_finalizer_names = False
    needs_version_to_update = True
    notice = "kubesim stores this webhook configuration but does not enforce it: no webhook will be called"

    def starts_generation(self, new: Object, old: Object) -> bool:
        return new.get("webhooks") != old.get("webhooks")


class AdmissionPolicyStrategy(GenerationalStrategy):
    checks_finalizer_names = False
    needs_version_to_update = True
    notice = "kubesim stores this admission policy but does not enforce it: no request will be checked against it"


class ApiServiceStrategy(BuiltinStrategy):
    checks_finalizer_names = False
    name_rule = staticmethod(syntax.path_segment)
    needs_version_to_update = True


class AddressStrategy(BuiltinStrategy):
    name_rule = staticmethod(address)


class SigningRequestStrategy(BuiltinStrategy):
    name_rule = staticmethod(syntax.path_segment)
    selectable_fields = {"spec.signerName": field_at("spec.signerName")}

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        conditions = new["status"].get("conditions", [])
        new.update(spec=old["spec"], status=old["status"])
        if request.subresource == "approval":
            now = self.registry.now()
            times = ("lastUpdateTime", "lastTransitionTime")
            stamped = [{**condition, **{name: condition[name] or now for name in times}} for condition in conditions]
            new["status"] = without(old["status"], "conditions") | ({"conditions": stamped} if stamped else {})


class DeviceClassStrategy(GenerationalStrategy):
    returns_deleted = True


class ResourceSliceStrategy(DeviceClassStrategy):
    selectable_fields = {path: field_at(path) for path in ("spec.nodeName", "spec.driver")}
