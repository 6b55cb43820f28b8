"""The strategy of CRDs. As in Kubernetes, the API server itself establishes them and clears their objects away."""

from collections.abc import Iterator
from typing import Any

from kubesim.apiserver.crds import keywords
from kubesim.apiserver.crds.conditions import condition, settled_status
from kubesim.apiserver.crds.custom_resources import CustomStrategy, storage_version
from kubesim.apiserver.crds.definition_rules import change_errors, definition_errors, stored_version_errors
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Request
from kubesim.apiserver.strategy import Strategy
from kubesim.kube import writes
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, is_terminating, with_condition
from kubesim.kube.resources import CRDS, SCHEDULER_CONFIGURATIONS
from kubesim.kube.schema import builtin_resources

CLEANUP = "customresourcecleanup.apiextensions.k8s.io"
MANAGER = "kube-apiserver"
_MARKED = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon"


def is_reserved(name: str) -> bool:
    """Whether the objects of a CRD of this name would be stored among those of a built-in resource."""
    return any(resource.name == name for resource in (SCHEDULER_CONFIGURATIONS, *builtin_resources()))


class DefinitionStrategy(Strategy):
    counts_generations = True
    returns_deleted = True

    def strategy_of(self, definition: Record, version: Object) -> CustomStrategy:
        return CustomStrategy(definition, version, self.registry, self._finish_deletion)

    def decode(self, body: Any) -> tuple[Object, list[str]]:
        crd, unknown = super().decode(body)
        spec = crd["spec"]
        if kind := spec["names"]["kind"]:
            spec["names"] = {"singular": kind.lower(), "listKind": f"{kind}List", **spec["names"]}
        conversion = spec.setdefault("conversion", {"strategy": "None"})
        conversion.get("webhook", {}).get("clientConfig", {}).get("service", {}).setdefault("port", 443)
        return crd, unknown

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        _prepare(obj, request)

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        if new["spec"] != old["spec"]:
            _prepare(new, request)

    def validate(self, obj: Object) -> Iterator[FieldError]:
        yield from definition_errors(obj)
        if is_reserved(obj["metadata"].get("name", "")):
            yield FieldError.forbidden("metadata.name", "kubesim cannot define a resource that is built in")

    def validate_update(self, new: Object, old: Object) -> Iterator[FieldError]:
        if new["spec"] != old["spec"]:
            yield from definition_errors(new)
            yield from change_errors(new, old)

    def validate_status_update(self, new: Object, old: Object) -> Iterator[FieldError]:
        changed = new["status"]["storedVersions"] != old["status"]["storedVersions"]
        return stored_version_errors(new) if changed else iter(())

    def prepare_for_delete(self, obj: Object, request: Request) -> bool:
        if not is_terminating(obj):
            metadata, status = obj["metadata"], obj["status"]
            metadata["finalizers"] = list(dict.fromkeys([*metadata.get("finalizers", ()), CLEANUP]))
            marked = condition("Terminating", True, "InstanceDeletionPending", _MARKED)
            obj["status"] = {**status, "conditions": with_condition(status["conditions"], marked, self.registry.now())}
        return True

    def after_write(self, new: Object | None, old: Object | None) -> None:
        crd = new or old or {}
        name = crd["metadata"]["name"]
        if new is None or old is None or new["spec"] != old["spec"]:
            self._settle_names(crd["spec"]["group"])
        if new is None:  # Its finalizer may have been taken off by hand, and no object outlives its definition.
            for record in list(self._objects(name)):
                self.registry.store.remove(name, record)
        elif old and is_terminating(new) and not is_terminating(old):
            definition = self.registry.store.get(CRDS.name, ("", name))
            assert definition
            request = Request("delete", self.strategy_of(definition, storage_version(new)), manager=MANAGER)
            self.registry.delete_each(request, self._objects(name))
            self._finish_deletion(name)

    def _objects(self, name: str) -> list[Record]:
        return [] if is_reserved(name) else list(self.registry.store.records(name))

    def _settle_names(self, group: str) -> None:
        store = self.registry.store
        members = {each.key: crd for each in store.records(CRDS.name) if (crd := each.obj)["spec"]["group"] == group}
        for key, crd in members.items():
            if crd["status"]["acceptedNames"] != crd["spec"]["names"]:
                neighbours = [each for each in members.values() if each is not crd]
                members[key] = {**crd, "status": settled_status(crd, neighbours, self.registry.now())}
                self.registry.perform(writes.update(CRDS, members[key], "status"), MANAGER)

    def _finish_deletion(self, name: str) -> None:
        definition = self.registry.store.get(CRDS.name, ("", name))
        if definition and not self.registry.store.records(name) and is_terminating(crd := definition.obj):
            kept = [each for each in crd["metadata"].get("finalizers", ()) if each != CLEANUP]
            self.registry.perform(writes.patch(CRDS, crd, {"metadata": {"finalizers": kept}}), MANAGER)


def _prepare(crd: Object, request: Request) -> None:
    spec, stored = crd["spec"], crd["status"].get("storedVersions") or []
    versions = spec["versions"] or []
    current = [version["name"] for version in versions if version["storage"]][:1]
    crd["status"] = {**crd["status"], "storedVersions": list(dict.fromkeys([*stored, *current]))}
    if any(keywords.RULES in node for each in versions for node, _ in keywords.walk(keywords.schema_of(each))):
        request.warnings.append(f"kubesim does not run CEL rules: {keywords.RULES} will not be enforced")
    if spec["conversion"]["strategy"] == "Webhook":
        request.warnings.append("kubesim does not call conversion webhooks: between versions, only apiVersion changes")
