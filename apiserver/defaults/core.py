"""Defaults of core/v1 and scheduling.k8s.io, apart from pods and storage."""

import base64

from kubesim.apiserver.defaults.filling import Defaulter, filling, nulling
from kubesim.kube.objects import Object


def _node_status(status: Object) -> None:
    if "capacity" in status:
        status.setdefault("allocatable", dict(status["capacity"]))


def _node_spec(spec: Object) -> None:
    if (block := spec.get("podCIDR")) and spec.get("podCIDRs", [""])[0] != block:
        spec["podCIDRs"] = [block]
    elif "podCIDRs" in spec:
        spec["podCIDR"] = spec["podCIDRs"][0]


def _secret(secret: Object) -> None:
    secret.setdefault("type", "Opaque")
    for key, text in secret.pop("stringData", {}).items():
        secret.setdefault("data", {})[key] = base64.b64encode(text.encode()).decode()


def _limit(limit: Object) -> None:
    if limit["type"] != "Container":
        return
    if defaults := {**limit.get("max", {}), **limit.get("default", {})}:
        limit["default"] = defaults
    if requests := {**limit.get("min", {}), **defaults, **limit.get("defaultRequest", {})}:
        limit["defaultRequest"] = requests


def label_namespace(namespace: Object) -> None:
    if name := namespace["metadata"].get("name"):
        namespace["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name


DEFAULTS: dict[str, Defaulter] = {
    "core.v1.Namespace": label_namespace,
    "core.v1.LimitRangeSpec": nulling("limits"),
    "core.v1.Secret": _secret,
    "core.v1.LimitRangeItem": _limit,
    "core.v1.NodeSpec": _node_spec,
    "core.v1.NodeStatus": _node_status,
    "core.v1.NamespaceStatus": filling(phase="Active"),
    "scheduling.v1.PriorityClass": filling(preemptionPolicy="PreemptLowerPriority"),
}
