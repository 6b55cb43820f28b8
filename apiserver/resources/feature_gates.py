"""Fields whose feature gates are off in Kubernetes 1.34. A write loses them, unless the object has them already."""

from typing import Any

from kubesim.apiserver.validation.advice import TEMPLATE_PATHS
from kubesim.apiserver.validation.security import containers_of
from kubesim.kube.objects import Object, dig

Tree = dict[str, "Tree"]  # An empty tree is a gated field. A list's items stand in for the list.


def _fields(*names: str) -> Tree:
    return {name: {} for name in names}


_CONTAINER: Tree = {
    "restartPolicyRules": {},
    "lifecycle": _fields("stopSignal"),
    "env": {"valueFrom": _fields("fileKeyRef")},
}
_UNLESS_ALWAYS: Tree = {}  # A sidecar needs no gate.
_POD: Tree = {
    "spec": {
        "hostnameOverride": {},
        "volumes": {"image": {}, "projected": {"sources": _fields("clusterTrustBundle", "podCertificate")}},
        "initContainers": {**_CONTAINER, "restartPolicy": _UNLESS_ALWAYS},
        "containers": {**_CONTAINER, "restartPolicy": {}},
        "ephemeralContainers": _CONTAINER,
    }
}
_WORKLOAD: Tree = {"spec": {"template": _POD}}
_CLAIM: Tree = {
    "spec": {
        "devices": {
            "requests": dict.fromkeys(("exactly", "firstAvailable"), _fields("capacity")),
            "constraints": _fields("distinctAttribute"),
        }
    }
}
_DEVICE: Tree = {
    **_fields("consumesCounters", "nodeName", "nodeSelector", "allNodes", "taints", "allowMultipleAllocations"),
    **_fields("bindsToNode", "bindingConditions", "bindingFailureConditions"),
}
_GATED: dict[str, Tree] = {
    "Pod": _POD,
    "PodTemplate": {"template": _POD},
    **dict.fromkeys(("ReplicationController", "ReplicaSet", "Deployment", "DaemonSet", "Job"), _WORKLOAD),
    "StatefulSet": {"spec": {"template": _POD, "updateStrategy": {"rollingUpdate": _fields("maxUnavailable")}}},
    "CronJob": {"spec": {"jobTemplate": _WORKLOAD}},
    "PersistentVolumeClaim": {"spec": {"dataSourceRef": _fields("namespace")}},
    "CSIDriver": {"spec": _fields("nodeAllocatableUpdatePeriodSeconds")},
    "Lease": {"spec": _fields("strategy", "preferredHolder")},
    "HorizontalPodAutoscaler": {"spec": {"behavior": dict.fromkeys(("scaleUp", "scaleDown"), _fields("tolerance"))}},
    "DeviceClass": {"spec": _fields("extendedResourceName")},
    "ResourceClaim": _CLAIM,
    "ResourceClaimTemplate": {"spec": _CLAIM},
    "ResourceSlice": {"spec": {**_fields("perDeviceNodeSelection", "sharedCounters"), "devices": _DEVICE}},
}


def _uses(value: Any, tree: Tree, found: list[tuple[Object, str]]) -> list[tuple[Object, str]]:
    for holder in value if type(value) is list else (value,):
        for name, branch in tree.items():
            if name not in holder or (part := holder[name]) is None or (branch is _UNLESS_ALWAYS and part == "Always"):
                continue
            if branch and (name, *part) != ("lifecycle", "stopSignal"):
                _uses(part, branch, found)
            else:
                found.append((holder, name))
    return found


def drop_gated_fields(kind: str, new: Object, old: Object | None) -> None:
    if not (uses := _uses(new, _GATED.get(kind, {}), [])):
        return
    kept = {name for _, name in _uses(old or {}, _GATED[kind], [])}
    if images := [holder for holder, name in uses if name == "image" and name not in kept]:
        template = new if kind == "Pod" else dig(new, *TEMPLATE_PATHS[kind].split("."))
        _drop_volumes(template["spec"], {volume["name"] for volume in images})
    for holder, name in uses:
        if name not in kept:
            del holder[name]


def _drop_volumes(spec: Object, names: set[str]) -> None:
    for holder, part in ((spec, "volumes"), *((container, "volumeMounts") for container, _ in containers_of(spec, ""))):
        if remaining := [item for item in holder.pop(part, ()) if item["name"] not in names]:
            holder[part] = remaining
