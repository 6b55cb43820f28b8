"""Defaults of volumes, claims and storage.k8s.io."""

from kubesim.apiserver.defaults.filling import Defaulter, fill, filling, nulling
from kubesim.kube.objects import Object

_rbd = filling(pool="rbd", user="admin", keyring="/etc/ceph/keyring")
_iscsi = filling(iscsiInterface="default")
_scale_io = filling(storageMode="ThinProvisioned", fsType="xfs")


def _csi_driver(spec: Object) -> None:
    fill(spec, attachRequired=True, podInfoOnMount=False, storageCapacity=False, requiresRepublish=False)
    fill(spec, fsGroupPolicy="ReadWriteOnceWithFSType", seLinuxMount=False)
    spec.setdefault("volumeLifecycleModes", ["Persistent"])


def _volume(volume: Object) -> None:
    """A VolumeAttachment's inline spec gets none of these."""
    fill(volume["spec"], persistentVolumeReclaimPolicy="Retain", volumeMode="Filesystem")


DEFAULTS: dict[str, Defaulter] = {
    "core.v1.PersistentVolume": _volume,
    "core.v1.PersistentVolumeStatus": filling(phase="Pending"),
    "core.v1.PersistentVolumeClaimSpec": filling(volumeMode="Filesystem"),
    "core.v1.PersistentVolumeClaimStatus": filling(phase="Pending"),
    "core.v1.RBDVolumeSource": _rbd,
    "core.v1.RBDPersistentVolumeSource": _rbd,
    "core.v1.ISCSIVolumeSource": _iscsi,
    "core.v1.ISCSIPersistentVolumeSource": _iscsi,
    "core.v1.ScaleIOVolumeSource": _scale_io,
    "core.v1.ScaleIOPersistentVolumeSource": _scale_io,
    "core.v1.AzureDiskVolumeSource": filling(cachingMode="ReadWrite", fsType="ext4", readOnly=False, kind="Shared"),
    "storage.v1.StorageClass": filling(reclaimPolicy="Delete", volumeBindingMode="Immediate"),
    "storage.v1.CSINodeSpec": nulling("drivers"),
    "storage.v1.CSINodeDriver": nulling("topologyKeys"),
    "storage.v1.CSIDriverSpec": _csi_driver,
}
