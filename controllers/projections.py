"""The parts of large objects that the controllers' cache keeps. Such an object can be patched, never updated."""

from collections.abc import Callable
from ipaddress import ip_address

from kubesim.kube.marks import MARKS, is_dormant, is_restored
from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.resources import CRDS, NODES, PODS, Resource
from kubesim.kube.slimming import picked, shared

Projection = Callable[[Object], Object]

_IDENTITY = (
    *("name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp"),
    *("deletionTimestamp", "deletionGracePeriodSeconds", "finalizers"),
)
_POD_SPEC = (
    *("affinity", "nodeSelector", "tolerations", "priority", "priorityClassName", "overhead", "resources"),
    *("restartPolicy", "activeDeadlineSeconds", "hostNetwork", "subdomain"),
)
_POD_STATUS = ("phase", "reason", "startTime", "podIP")
_POD_CONDITIONS = ("Ready", "PodScheduled", "DisruptionTarget", "PodResizePending")
_BULKY_ANNOTATIONS = ("kubectl.kubernetes.io/last-applied-configuration", RESULT_PREFIX)


def projection_for(resource: Resource, *, read: bool) -> Projection | None:
    """None keeps all of it. `read` says whether any controller looks past its metadata."""
    if resource == CRDS:
        return _definition
    if not read:
        return _identity_only
    return {PODS: _pod, NODES: _node}.get(resource)


def _identity_only(obj: Object) -> Object:
    metadata = picked(obj["metadata"], (*_IDENTITY, "ownerReferences"))
    if marks := picked(annotations_of(obj), MARKS):
        metadata["annotations"] = marks
    replicas = dig(obj, "spec", "replicas")  # A disruption budget asks this of a custom owner.
    return {"metadata": metadata, "spec": {"replicas": replicas}} if type(replicas) is int else {"metadata": metadata}


def _definition(definition: Object) -> Object:
    versions = [picked(each, ("name", "served", "storage")) for each in definition["spec"]["versions"]]
    spec = {**picked(definition["spec"], ("group", "names", "scope")), "versions": versions}
    return {**_identity_only(definition), "spec": spec, "status": definition.get("status", {})}


def _node(node: Object) -> Object:
    status = {key: value for key, value in node["status"].items() if key != "images"}
    if "addresses" in status and is_restored(node):  # As a pod's hostIP, a redacted address would be refused.
        status["addresses"] = [each for each in status["addresses"] if _is_ip(each["address"])]
    return {**node, "status": status}


def _is_ip(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


def _pod(pod: Object) -> Object:
    """A dormant pod is only counted, chosen or deleted. Once it wakes, its next version arrives whole."""
    if not is_dormant(pod):
        return pod
    metadata, spec, status = pod["metadata"], pod["spec"], pod["status"]
    annotations = {key: text for key, text in annotations_of(pod).items() if not key.startswith(_BULKY_ANNOTATIONS)}
    common_spec, common_status = picked(spec, _POD_SPEC), {}
    for key in ("containers", "initContainers"):
        if key in spec:
            common_spec[key] = [picked(each, ("name", "image", "resources", "restartPolicy")) for each in spec[key]]
    for key in ("containerStatuses", "initContainerStatuses"):
        if key in status:
            common_status[key] = [picked(each, ("name", "ready", "restartCount", "resources")) for each in status[key]]
    own_spec = picked(spec, ("nodeName", "hostname"))
    if claims := [each for each in spec.get("volumes", ()) if "persistentVolumeClaim" in each or "ephemeral" in each]:
        own_spec["volumes"] = claims
    conditions = [
        picked(each, ("type", "status", "reason", "lastTransitionTime"))
        for each in status.get("conditions", ())
        if each["type"] in _POD_CONDITIONS
    ]
    return {
        "metadata": {
            **picked(metadata, _IDENTITY),
            **shared(picked(metadata, ("labels", "ownerReferences"))),
            "annotations": annotations,  # The restored mark differs for each.
        },
        "spec": {**shared(common_spec), **own_spec},
        "status": {**picked(status, _POD_STATUS), **shared(common_status), "conditions": conditions},
    }
