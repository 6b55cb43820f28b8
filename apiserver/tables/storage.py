"""The columns of volumes, claims and storage.k8s.io."""

from kubesim.apiserver.tables.columns import AGE, NAME, UNSET, Column, column, count, field, listed
from kubesim.kube.objects import Object, dig, is_terminating
from kubesim.kube.volumes import class_of, is_default_class

_MODES = {"ReadWriteOnce": "RWO", "ReadOnlyMany": "ROX", "ReadWriteMany": "RWX", "ReadWriteOncePod": "RWOP"}


def _modes(holder: Object) -> str:
    return ",".join(short for mode, short in _MODES.items() if mode in holder.get("accessModes", ()))


def _granted(claim: Object) -> Object:
    """What its volume gives a claim."""
    return {"capacity": {"storage": "0"}, **claim["status"]} if "volumeName" in claim["spec"] else {}


def _claim(volume: Object) -> str:
    claim = volume["spec"].get("claimRef")
    return "" if claim is None else f"{claim.get('namespace', '')}/{claim.get('name', '')}"


def _flag(name: str, key: str, absent: bool = False) -> Column:
    return field(name, f"spec.{key}", absent, "boolean")


def _audiences(driver: Object) -> str:
    requests = driver["spec"].get("tokenRequests")
    return ",".join(each["audience"] for each in requests) if requests else UNSET


_PHASE = column("Status", lambda obj: "Terminating" if is_terminating(obj) else obj["status"].get("phase", ""))
_CLASSES = [
    column("StorageClass", class_of),
    field("VolumeAttributesClass", "spec.volumeAttributesClassName", UNSET),
]
_VOLUME_MODE = field("VolumeMode", "spec.volumeMode", UNSET, wide=True)
_CLASS_NAME = NAME._replace(
    cell=lambda obj, _: obj["metadata"]["name"] + (" (default)" if is_default_class(obj) else "")
)

TABLES: dict[str, list[Column]] = {
    "PersistentVolume": [
        NAME,
        field("Capacity", "spec.capacity.storage", "0"),
        column("Access Modes", lambda volume: _modes(volume["spec"])),
        field("Reclaim Policy", "spec.persistentVolumeReclaimPolicy"),
        _PHASE,
        column("Claim", _claim),
        *_CLASSES,
        field("Reason", "status.reason"),
        AGE,
        _VOLUME_MODE,
    ],
    "PersistentVolumeClaim": [
        NAME,
        _PHASE,
        field("Volume", "spec.volumeName"),
        column("Capacity", lambda claim: dig(_granted(claim), "capacity", "storage") or ""),
        column("Access Modes", lambda claim: _modes(_granted(claim))),
        *_CLASSES,
        AGE,
        _VOLUME_MODE,
    ],
    "StorageClass": [
        _CLASS_NAME,
        field("Provisioner", "provisioner"),
        field("ReclaimPolicy", "reclaimPolicy", "Delete"),
        field("VolumeBindingMode", "volumeBindingMode", "Immediate"),
        field("AllowVolumeExpansion", "allowVolumeExpansion", False),
        AGE,
    ],
    "CSIDriver": [
        NAME,
        _flag("AttachRequired", "attachRequired", True),
        _flag("PodInfoOnMount", "podInfoOnMount"),
        _flag("StorageCapacity", "storageCapacity"),
        column("TokenRequests", _audiences),
        _flag("RequiresRepublish", "requiresRepublish"),
        column("Modes", lambda driver: listed(driver["spec"].get("volumeLifecycleModes"))),
        AGE,
    ],
    "CSINode": [NAME, count("Drivers", "spec.drivers", "integer"), AGE],
    "VolumeAttachment": [
        NAME,
        field("Attacher", "spec.attacher")._replace(format="name"),
        field("PV", "spec.source.persistentVolumeName"),
        field("Node", "spec.nodeName"),
        field("Attached", "status.attached", False, "boolean"),
        AGE,
    ],
    "VolumeAttributesClass": [NAME, field("DriverName", "driverName"), AGE],
}
