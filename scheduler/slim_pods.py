"""What the scheduler keeps of an imported pod that is already running: there may be 150,000, of 35 kB each."""

from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Object, annotations_of
from kubesim.kube.pod_resources import resized_containers
from kubesim.kube.slimming import picked, shared

_IDENTITY = ("name", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")
_SPEC = (
    *("affinity", "topologySpreadConstraints", "tolerations", "nodeSelector", "schedulerName"),
    *("priority", "priorityClassName", "overhead", "resources"),
)
_CONTAINER = ("name", "image", "resources", "ports", "restartPolicy")
UNSCHEDULED_VOLUMES = frozenset(("projected", "configMap", "secret", "emptyDir", "downwardAPI", "hostPath"))
_LONGEST_ANNOTATION = 100


def can_slim(pod: Object) -> bool:
    return "nodeName" in pod["spec"] and is_dormant(pod) and not resized_containers(pod)


def slim(pod: Object) -> Object:
    metadata, spec, status = pod["metadata"], pod["spec"], pod["status"]
    common_metadata = picked(metadata, ("namespace", "labels", "ownerReferences"))
    annotations = {key: text for key, text in annotations_of(pod).items() if len(text) <= _LONGEST_ANNOTATION}
    common_spec, own_spec = picked(spec, _SPEC), picked(spec, ("nodeName",))
    for key in ("containers", "initContainers"):
        if key in spec:
            common_spec[key] = [picked(each, _CONTAINER) for each in spec[key] or ()]
    if volumes := [each for each in spec.get("volumes", ()) if UNSCHEDULED_VOLUMES.isdisjoint(each)]:
        own_spec["volumes"] = volumes
    own_status = picked(status, ("phase", "startTime"))
    if marks := [each for each in status.get("conditions", ()) if each["type"] == "DisruptionTarget"]:
        own_status["conditions"] = marks
    return {
        "metadata": {**picked(metadata, _IDENTITY), **shared(common_metadata), "annotations": shared(annotations)},
        "spec": {**shared(common_spec), **own_spec},
        "status": own_status,
    }
