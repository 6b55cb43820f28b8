"""Defaults of volumes, claims and storage.k8s.io."""

from kubesim.apiserver.defaults.filling import Defaulter, filling

DEFAULTS: dict[str, Defaulter] = {
    "core.v1.PersistentVolumeSpec": filling(persistentVolumeReclaimPolicy="Retain", volumeMode="Filesystem"),
    "core.v1.PersistentVolumeStatus": filling(phase="Pending"),
    "core.v1.PersistentVolumeClaimSpec": filling(volumeMode="Filesystem"),
    "core.v1.PersistentVolumeClaimStatus": filling(phase="Pending"),
    "storage.v1.StorageClass": filling(reclaimPolicy="Delete", volumeBindingMode="Immediate"),
}
