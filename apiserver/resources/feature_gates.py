"""Fields whose feature gates are off in Kubernetes 1.34. A write loses them, unless the object has them already."""

from collections.abc import Iterator
from typing import Any

from kubesim.kube.objects import Object

Tree = dict[str, "Tree"]  # An empty tree is a gated field. A list's items stand in for the list.


def _fields(*names: str) -> Tree:
    return {name: {} for name in names}


_CONTAINER: Tree = {
    "restartPolicyRules": {},
    "lifecycle": _fields("stopSignal"),
    "env": {"valueFrom": _fields("fileKeyRef")},
}
_SIDECAR = ("restartPolicy", "Always")  # the one value that needs no gate
_POD: Tree = {
    "spec": {
        "hostnameOverride": {},
        "volumes": {"image": {}, "projected": {"sources": _fields("clusterTrustBundle", "podCertificate")}},
        "initContainers": {**_CONTAINER, "restartPolicy": {}},
        **dict.fromkeys(("containers", "ephemeralContainers"), _CONTAINER),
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


def _uses(value: Any, tree: Tree) -> Iterator[tuple[Object, str]]:
    for holder in value if type(value) is list else (value,):
        for name, branch in tree.items():
            if (part := holder.get(name)) is None or (name, part) == _SIDECAR:
                continue
            if name == "lifecycle" and part.keys() == {"stopSignal"}:
                yield holder, name
            else:
                yield from _uses(part, branch) if branch else [(holder, name)]


def drop_gated_fields(kind: str, new: Object, old: Object | None) -> None:
    if (tree := _GATED.get(kind)) and (uses := list(_uses(new, tree))):
        kept = {name for _, name in _uses(old or {}, tree)}
        for holder, name in uses:
            if name not in kept:
                del holder[name]
