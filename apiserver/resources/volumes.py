"""PersistentVolumes, their claims, and storage.k8s.io."""

from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy, keep_user_metadata
from kubesim.apiserver.resources.simple import ReturnedStrategy
from kubesim.apiserver.strategy import copy_part
from kubesim.apiserver.validation.advice import claim_warnings
from kubesim.kube.objects import Object

_LEGACY_SOURCES = (("PersistentVolumeClaim", ""), ("VolumeSnapshot", "snapshot.storage.k8s.io"))


class VolumeStrategy(ReturnedStrategy):
    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        obj["status"]["lastPhaseTransitionTime"] = self.registry.now()

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        status, before, field = new["status"], old["status"], "lastPhaseTransitionTime"
        if status["phase"] == before.get("phase"):
            if field not in status:
                copy_part(before, status, field)
        elif status.get(field) in (None, before.get(field)):
            status[field] = self.registry.now()


class ClaimStrategy(ReturnedStrategy):
    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        _mirror_data_source(obj["spec"])
        request.warnings += claim_warnings(obj)

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        if new["spec"] != old["spec"]:
            _mirror_data_source(new["spec"])


def _mirror_data_source(spec: Object) -> None:
    source = spec.get("dataSource")
    if source and "dataSourceRef" not in spec and (source["kind"], source["apiGroup"] or "") not in _LEGACY_SOURCES:
        del spec["dataSource"]
    if source := spec.get("dataSource") or spec.get("dataSourceRef"):
        spec.setdefault("dataSource", dict(source))
        spec.setdefault("dataSourceRef", dict(source))


class VersionedStrategy(ReturnedStrategy):
    needs_version_to_update = True


class DriverStrategy(VersionedStrategy):
    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        if new["spec"] != old["spec"]:  # A driver has no generation until its first change.
            new["metadata"]["generation"] = old["metadata"].get("generation", 0) + 1


class AttachmentStrategy(VersionedStrategy):
    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        keep_user_metadata(new, old)


class CapacityStrategy(BuiltinStrategy):
    needs_version_to_update = True
