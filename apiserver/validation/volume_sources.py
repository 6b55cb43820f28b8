"""What backs a volume, in a pod or in a PersistentVolume."""

from collections.abc import Iterable

from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Check,
    Errors,
    absent,
    amount,
    between,
    entries,
    forbidden,
    invalid,
    named,
    one_of,
    present,
    required,
    spelt,
    unsupported,
)
from kubesim.apiserver.validation.environment import FILE_FIELDS, field_reference_errors, resource_reference_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

_MODE = "must be a number between 0 and 0777 (octal), both inclusive"
_HOST_PATH_TYPES = ("", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")

# Each source's required fields. Of two sources, Kubernetes checks the first in this order and refuses the other.
_REQUIRED: dict[str, tuple[str, ...]] = {
    "emptyDir": (),
    "hostPath": ("path",),
    "gitRepo": ("repository",),
    "gcePersistentDisk": ("pdName",),
    "awsElasticBlockStore": ("volumeID",),
    "secret": ("secretName",),
    "nfs": ("server", "path"),
    "iscsi": ("targetPortal", "iqn"),
    "glusterfs": ("endpoints", "path"),
    "flocker": (),
    "persistentVolumeClaim": ("claimName",),
    "rbd": ("monitors", "image"),
    "cinder": ("volumeID",),
    "cephfs": ("monitors",),
    "quobyte": ("registry", "volume"),
    "downwardAPI": (),
    "fc": (),
    "flexVolume": ("driver",),
    "configMap": ("name",),
    "azureFile": ("secretName", "shareName"),
    "vsphereVolume": ("volumePath",),
    "photonPersistentDisk": ("pdID",),
    "portworxVolume": ("volumeID",),
    "azureDisk": ("diskName", "diskURI"),
    "storageos": ("volumeName",),
    "projected": (),
    "scaleIO": ("gateway", "system", "volumeName"),
    "local": ("path",),
    "csi": (),
    "ephemeral": (),
    "image": (),
}
_BLAMED_AS = {"gcePersistentDisk": "persistentDisk"}


def driver_name_errors(name: str, path: str) -> Errors:
    if not name:
        yield required(path)
    if len(name) > 63:
        yield FieldError.too_long(path, 63)
    yield from (invalid(path, name, problem) for problem in syntax.dns_subdomain(name.lower()))


def _mode_errors(owner: Object, path: str, name: str) -> list[FieldError]:
    return between(owner, path, name, 0, 0o777, _MODE)


def _key_errors(source: Object, path: str) -> Errors:
    yield from _mode_errors(source, path, "defaultMode")
    for item, place in entries(source, path, "items"):
        yield from present(item, place, "key")
        yield from named(item, place, "path", spelling.file_path)
        yield from _mode_errors(item, place, "mode")


def _downward_errors(source: Object, path: str) -> Errors:
    yield from _mode_errors(source, path, "defaultMode")
    for item in source.get("items", ()):
        yield from named(item, path, "path", spelling.file_path)
        if "fieldRef" in item:
            yield from field_reference_errors(item["fieldRef"], f"{path}.fieldRef", FILE_FIELDS)
            if "resourceFieldRef" in item:
                yield invalid(path, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
        elif "resourceFieldRef" in item:
            yield from resource_reference_errors(item["resourceFieldRef"], f"{path}.resourceFieldRef", in_volume=True)
        else:
            yield required(path, "one of fieldRef and resourceFieldRef is required")
        yield from _mode_errors(item, path, "mode")


def _projected_errors(volume: Object, path: str) -> Errors:
    yield from _mode_errors(volume, path, "defaultMode")
    files: set[str] = set()
    for source, place in entries(volume, path, "sources"):
        for kind in ("secret", "configMap", "downwardAPI"):
            if (part := source.get(kind)) is None:
                continue
            if kind == "downwardAPI":
                yield from _downward_errors(part, f"{place}.{kind}")
            else:
                yield from present(part, f"{place}.{kind}", "name")
                yield from _key_errors(part, f"{place}.{kind}")
            for file in (item["path"] for item in part.get("items", ()) if item["path"]):
                if file in files:
                    yield invalid(path, part.get("name", file), "conflicting duplicate paths")
                files.add(file)
        if token := source.get("serviceAccountToken"):
            seconds, blamed = token["expirationSeconds"], f"{place}.serviceAccountToken.expirationSeconds"
            if seconds < 600:
                yield invalid(blamed, seconds, "may not specify a duration less than 10 minutes")
            elif seconds > 2**32:
                yield invalid(blamed, seconds, "may not specify a duration larger than 2^32 seconds")
            yield from named(token, path, "path", spelling.file_path)
        if len(source) > 1:
            yield forbidden(place, "may not specify more than 1 volume type per source")


def _empty_dir_errors(source: Object, path: str) -> Errors:
    if amount(source.get("sizeLimit", "0")) < 0:
        yield forbidden(f"{path}.sizeLimit", "SizeLimit field must be a valid resource quantity")


def _host_path_errors(source: Object, path: str) -> Errors:
    if source["path"]:
        yield from spelt(source, path, "path", spelling.no_backsteps)
        yield from one_of(source, path, "type", _HOST_PATH_TYPES)


def _nfs_errors(source: Object, path: str) -> Errors:
    if not source["path"].startswith("/"):
        yield invalid(f"{path}.path", source["path"], "must be an absolute path")


def _iscsi_errors(source: Object, path: str) -> Errors:
    if source["iqn"] and not source["iqn"].startswith(("iqn", "eui", "naa")):
        yield invalid(f"{path}.iqn", source["iqn"], "must be valid format starting with iqn, eui, or naa")
    yield from between(source, path, "lun", 0, 255)
    if "secretRef" not in source and ("chapAuthDiscovery" in source or "chapAuthSession" in source):
        yield required(f"{path}.secretRef")


def _fibre_channel_errors(source: Object, path: str) -> Errors:
    if "targetWWNs" not in source and "wwids" not in source:
        yield required(f"{path}.targetWWNs", "must specify either targetWWNs or wwids, but not both")
    if "targetWWNs" in source and "wwids" in source:
        yield invalid(
            f"{path}.targetWWNs", source["targetWWNs"], "targetWWNs and wwids can not be specified simultaneously"
        )
    if "targetWWNs" in source and "lun" not in source:
        yield required(f"{path}.lun", "lun is required if targetWWNs is specified")
    elif "targetWWNs" in source:
        yield from between(source, path, "lun", 0, 255)


def _azure_disk_errors(source: Object, path: str) -> Errors:
    yield from one_of(source, path, "cachingMode", ("None", "ReadOnly", "ReadWrite"))
    yield from one_of(source, path, "kind", ("Dedicated", "Managed", "Shared"))
    if source["kind"] == "Managed" and not source["diskURI"].startswith("/subscriptions/"):
        form = "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}"
        yield unsupported(f"{path}.diskURI", source["diskURI"], [form])
    elif source["kind"] != "Managed" and not source["diskURI"].startswith("https://"):
        form = "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"
        yield unsupported(f"{path}.diskURI", source["diskURI"], [form])


def _csi_errors(source: Object, path: str) -> Errors:
    yield from driver_name_errors(source["driver"], f"{path}.driver")
    is_persistent = "volumeHandle" in source
    if is_persistent:
        yield from present(source, path, "volumeHandle")
    for name in (name for name in source if name.endswith("SecretRef")):
        place = f"{path}.{name}"
        yield from present(source[name], place, "name")
        yield from spelt(source[name], place if is_persistent else path, "name", syntax.dns_subdomain)
        if is_persistent:
            yield from named(source[name], place, "namespace", syntax.dns_label)


def _partition_errors(source: Object, path: str) -> Iterable[FieldError]:
    return between(source, path, "partition", 1, 255)


_CHECKS: dict[str, Check] = {
    "emptyDir": _empty_dir_errors,
    "hostPath": _host_path_errors,
    "gitRepo": lambda source, path: spelt(source, path, "directory", spelling.descending_path),
    "gcePersistentDisk": _partition_errors,
    "awsElasticBlockStore": _partition_errors,
    "secret": _key_errors,
    "configMap": _key_errors,
    "nfs": _nfs_errors,
    "iscsi": _iscsi_errors,
    "fc": _fibre_channel_errors,
    "azureDisk": _azure_disk_errors,
    "downwardAPI": _downward_errors,
    "projected": _projected_errors,
    "local": lambda source, path: spelt(source, path, "path", spelling.no_backsteps),
    "csi": _csi_errors,
}


def source_errors(volume: Object, path: str) -> Errors:
    if not (kinds := [kind for kind in _REQUIRED if kind in volume]):
        yield required(path, "must specify a volume type")
        return
    kind, place = kinds[0], f"{path}.{_BLAMED_AS.get(kinds[0], kinds[0])}"
    yield from present(volume[kind], place, *_REQUIRED[kind])
    if kind in _CHECKS:
        yield from _CHECKS[kind](volume[kind], place)
    yield from absent(volume, path, *kinds[1:], detail="may not specify more than 1 volume type")
