"""PersistentVolumes and their claims."""

from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    amount,
    amounts,
    forbidden,
    invalid,
    named,
    one_of,
    present,
    required,
    spelt,
    unchanged,
    unsupported,
    within,
    without,
)
from kubesim.apiserver.validation.selectors import label_selector_errors, node_selector_errors
from kubesim.apiserver.validation.volume_sources import source_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, annotations_of

_ACCESS_MODES = ("ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod")
_VOLUME_MODES = ("Block", "Filesystem")
CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"
_NOT_A_SOURCE = (
    *("capacity", "accessModes", "claimRef", "persistentVolumeReclaimPolicy", "storageClassName", "mountOptions"),
    *("volumeMode", "nodeAffinity", "volumeAttributesClassName"),
)


def _access_mode_errors(spec: Object, path: str) -> Errors:
    modes, path = spec.get("accessModes", []), f"{path}.accessModes"
    yield from (unsupported(path, mode, _ACCESS_MODES) for mode in modes if mode not in _ACCESS_MODES)
    if "ReadWriteOncePod" in modes and any(mode in _ACCESS_MODES[:-1] for mode in modes):
        yield forbidden(path, "may not use ReadWriteOncePod with other access modes")


def _data_source_errors(source: Object, path: str) -> Errors:
    yield from present(source, path, "name", "kind")
    if source.get("apiGroup"):
        yield from spelt(source, path, "apiGroup", syntax.dns_subdomain)
    elif source["kind"] != "PersistentVolumeClaim":
        yield invalid(path, source["kind"], "must be 'PersistentVolumeClaim' when referencing the default apiGroup")


def claim_spec_errors(spec: Object, path: str) -> Errors:
    yield from present(spec, path, "accessModes", detail="at least 1 access mode is required")
    yield from within(spec, path, "selector", label_selector_errors)
    yield from _access_mode_errors(spec, path)
    if (size := spec["resources"].get("requests", {}).get("storage")) is None:
        yield required(f"{path}.resources[storage]")
    elif amount(size) <= 0:
        yield invalid(f"{path}.resources[storage]", size, "must be greater than zero")
    yield from spelt(spec, path, "storageClassName", syntax.dns_subdomain) if spec.get("storageClassName") else ()
    yield from one_of(spec, path, "volumeMode", _VOLUME_MODES)
    yield from within(spec, path, "dataSource", _data_source_errors)
    yield from within(spec, path, "dataSourceRef", _data_source_errors)
    if "dataSource" in spec and spec.get("dataSourceRef", spec["dataSource"]) != spec["dataSource"]:
        yield invalid(path, f"{path}.dataSource", "must match dataSourceRef")
    if spec.get("volumeAttributesClassName"):
        yield from spelt(spec, path, "volumeAttributesClassName", syntax.dns_subdomain)


def _requested(claim: Object) -> int:
    return amount(claim["spec"]["resources"].get("requests", {}).get("storage", "0"))


def _claim_change_errors(new: Object, old: Object) -> Errors:
    spec, before = new["spec"], old["spec"]
    old_annotation, annotation = annotations_of(old).get(CLASS_ANNOTATION), annotations_of(new).get(CLASS_ANNOTATION)
    free = [] if "volumeName" in before else ["volumeName"]
    if "storageClassName" not in before and old_annotation in (None, spec.get("storageClassName")):
        free.append("storageClassName")
    if annotation != old_annotation and (
        annotation or "storageClassName" in before or spec.get("storageClassName") != old_annotation
    ):
        yield FieldError.immutable(f"metadata.annotations.{CLASS_ANNOTATION}", annotation or "")
    is_bound = new["status"].get("phase") == "Bound"

    def fixed_part(of: Object) -> Object:
        resources = {side: amounts(of["resources"].get(side)) for side in ("requests", "limits")}
        if is_bound:
            resources["requests"].pop("storage", None)
        return {**without(of, *free, *(["volumeAttributesClassName"] if is_bound else [])), "resources": resources}

    if fixed_part(spec) != fixed_part(before):
        why = (
            "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"
        )
        yield forbidden("spec", why)
    capacity = amount(old["status"].get("capacity", {}).get("storage", "0"))
    if _requested(old) > _requested(new) <= capacity:
        yield forbidden("spec.resources.requests.storage", "field can not be less than status.capacity")
    if spec["volumeMode"] != before["volumeMode"]:
        yield FieldError.immutable("volumeMode", spec["volumeMode"])


def _claim_status_errors(new: Object, old: Object) -> Errors:
    for name in ("capacity", "allocatedResources"):
        for resource, text in new["status"].get(name, {}).items():
            if amount(text) < 0:
                yield invalid(f"status.{name}[{resource}]", text, "must be a valid resource quantity")


def _volume_errors(volume: Object) -> Errors:
    spec = volume["spec"]
    yield from present(spec, "spec", "accessModes")
    yield from _access_mode_errors(spec, "spec")
    yield from present(spec, "spec", "capacity")
    if list(capacity := spec.get("capacity", {})) != ["storage"]:
        yield unsupported("spec.capacity", capacity or None, ["storage"])
    for name, text in capacity.items():
        if amount(text) < 0:
            yield invalid(f"spec.capacity[{name}]", text, "must be a valid resource quantity")
        if amount(text) <= 0:
            yield invalid(f"spec.capacity[{name}]", text, "must be greater than zero")
    yield from one_of(spec, "spec", "persistentVolumeReclaimPolicy", ("Delete", "Recycle", "Retain"))
    if "nodeAffinity" in spec and "required" not in spec["nodeAffinity"]:
        yield required("spec.nodeAffinity.required", "must specify required node constraints")
    yield from within(spec.get("nodeAffinity", {}), "spec.nodeAffinity", "required", node_selector_errors)
    yield from source_errors(spec, "spec")
    if "local" in spec and "nodeAffinity" not in spec:
        yield required("spec.nodeAffinity", "Local volume requires node affinity")
    is_root = "hostPath" in spec and spec["hostPath"]["path"] and not spec["hostPath"]["path"].strip("/")
    if is_root and spec["persistentVolumeReclaimPolicy"] == "Recycle":
        why = "may not be 'recycle' for a hostPath of '/'"
        yield forbidden("spec.persistentVolumeReclaimPolicy", why)
    yield from spelt(spec, "spec", "storageClassName", syntax.dns_subdomain)
    yield from one_of(spec, "spec", "volumeMode", _VOLUME_MODES)
    if "volumeAttributesClassName" in spec:
        yield from named(
            spec, "spec", "volumeAttributesClassName", syntax.dns_subdomain, "an empty string is disallowed"
        )
        if "csi" not in spec:
            yield required("spec.csi", "has to be specified when using volumeAttributesClassName")


def _volume_change_errors(new: Object, old: Object) -> Errors:
    spec, before = new["spec"], old["spec"]
    source = without(spec, *_NOT_A_SOURCE)
    if "csi" in source and "controllerExpandSecretRef" not in before.get("csi", ()):
        source["csi"] = without(source["csi"], "controllerExpandSecretRef")
    if source != without(before, *_NOT_A_SOURCE):
        yield forbidden("spec.persistentvolumesource", "spec.persistentvolumesource is immutable after creation")
    yield from unchanged(spec, before, "", "volumeMode", *(["nodeAffinity"] if "nodeAffinity" in before else []))
    if "volumeAttributesClassName" in before and "volumeAttributesClassName" not in spec:
        yield forbidden("spec.volumeAttributesClassName", "update from non-nil value to nil is forbidden")


RULES = {
    "persistentvolumes": Rules(_volume_errors, _volume_change_errors),
    "persistentvolumeclaims": Rules(
        lambda claim: claim_spec_errors(claim["spec"], "spec"), _claim_change_errors, _claim_status_errors
    ),
}
