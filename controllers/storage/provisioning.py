"""Stands in for every provisioner: the volume that one would make for a claim."""

from collections.abc import Mapping

from kubesim.kube import names, syntax
from kubesim.kube.events import reference_to
from kubesim.kube.objects import Object, labels_of
from kubesim.kube.resources import CLAIMS
from kubesim.kube.volumes import topology_allows

PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"

_DRIVER_OF_IN_TREE_PLUGIN = {
    "kubernetes.io/aws-ebs": "ebs.csi.aws.com",
    "kubernetes.io/azure-disk": "disk.csi.azure.com",
    "kubernetes.io/azure-file": "file.csi.azure.com",
    "kubernetes.io/cinder": "cinder.csi.openstack.org",
    "kubernetes.io/gce-pd": "pd.csi.storage.gke.io",
    "kubernetes.io/portworx-volume": "pxd.portworx.com",
    "kubernetes.io/vsphere-volume": "csi.vsphere.vmware.com",
}
_LONGEST_DRIVER_NAME = 63


def provisioner_of(storage_class: Object) -> str:
    name: str = storage_class["provisioner"]
    return _DRIVER_OF_IN_TREE_PLUGIN.get(name, name)


def volume_name_for(claim: Object) -> str:
    return f"pvc-{claim['metadata']['uid']}"


def placement(storage_class: Object, node: Object | None) -> list[Object] | None:
    """The node requirements of a new volume, none for one that any node reaches. None if the class bars the node."""
    terms = storage_class.get("allowedTopologies") or ()
    if node is None:
        first = terms[0].get("matchLabelExpressions", ()) if terms else ()
        return _requirements({each["key"]: each["values"][0] for each in first})
    labels = labels_of(node)
    term = next((each for each in terms if topology_allows(each, labels)), None)
    if terms and term is None:
        return None
    keys = [each["key"] for each in term["matchLabelExpressions"]] if term else []
    keys += [key for key in (names.ZONE, names.BETA_ZONE) if key in labels][:1]
    return _requirements({key: labels[key] for key in keys})


def new_volume(claim: Object, storage_class: Object, requirements: list[Object]) -> Object:
    name, provisioner, asked = volume_name_for(claim), provisioner_of(storage_class), claim["spec"]
    spec: Object = {
        "capacity": {"storage": asked["resources"]["requests"]["storage"]},
        "claimRef": reference_to(CLAIMS, claim),
        "storageClassName": storage_class["metadata"]["name"],
        "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        **{key: asked[key] for key in ("accessModes", "volumeMode", "volumeAttributesClassName") if asked.get(key)},
    }
    if len(provisioner) > _LONGEST_DRIVER_NAME or any(syntax.dns_subdomain(provisioner.lower())):
        spec["hostPath"] = {"path": f"/var/lib/kubesim/{name}"}  # Such a provisioner is not a CSI driver.
    else:
        spec["csi"] = {"driver": provisioner, "volumeHandle": name}
        if options := storage_class.get("mountOptions"):
            spec["mountOptions"] = options
    if requirements:
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": requirements}]}}
    metadata = {"name": name, "annotations": {PROVISIONED_BY: provisioner}}
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}


def _requirements(labels: Mapping[str, str]) -> list[Object]:
    return [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
