"""Defaults of access control, admission, autoscaling and device allocation."""

from kubesim.apiserver.defaults.filling import Defaulter, fill, filling, nulling
from kubesim.kube.objects import Object, deep_copy

RBAC_GROUP = "rbac.authorization.k8s.io"

_SCALING: dict[str, Object] = {
    "scaleUp": {
        "stabilizationWindowSeconds": 0,
        "selectPolicy": "Max",
        "policies": [
            {"type": "Pods", "value": 4, "periodSeconds": 15},
            {"type": "Percent", "value": 100, "periodSeconds": 15},
        ],
    },
    "scaleDown": {"selectPolicy": "Max", "policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}]},
}


def cpu_metric(utilization: int) -> Object:
    target = {"type": "Utilization", "averageUtilization": utilization}
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


def _autoscaler(spec: Object) -> None:
    spec.setdefault("minReplicas", 1)
    spec.setdefault("metrics", [cpu_metric(80)])


def _behavior(behavior: Object) -> None:
    for direction, rules in _SCALING.items():
        behavior[direction] = {**deep_copy(rules), **behavior.get(direction, {})}


def _subject(subject: Object) -> None:
    if subject["kind"] in ("User", "Group"):
        fill(subject, apiGroup=RBAC_GROUP)


def _match_resources(match: Object) -> None:
    match.setdefault("matchPolicy", "Equivalent")
    match.setdefault("namespaceSelector", {})
    match.setdefault("objectSelector", {})


def _webhook(webhook: Object) -> None:
    _match_resources(webhook)
    webhook.setdefault("failurePolicy", "Fail")
    webhook.setdefault("timeoutSeconds", 10)


def _mutating_webhook(webhook: Object) -> None:
    _webhook(webhook)
    webhook.setdefault("reinvocationPolicy", "Never")


def _device_request(request: Object) -> None:
    if request.setdefault("allocationMode", "ExactCount") == "ExactCount":
        request.setdefault("count", 1)


DEFAULTS: dict[str, Defaulter] = {
    "autoscaling.v1.HorizontalPodAutoscalerSpec": filling(minReplicas=1),
    "autoscaling.v2.HorizontalPodAutoscalerSpec": _autoscaler,
    "autoscaling.v2.HorizontalPodAutoscalerBehavior": _behavior,
    "rbac.v1.RoleRef": lambda reference: reference.update(apiGroup=reference["apiGroup"] or RBAC_GROUP),
    "rbac.v1.Role": nulling("rules"),
    "rbac.v1.ClusterRole": nulling("rules"),
    "resource.v1.DeviceToleration": filling(operator="Equal"),
    "resource.v1.DeviceClaim": nulling("requests"),
    "resource.v1.ResourceSliceSpec": nulling("devices"),
    "rbac.v1.Subject": _subject,
    "admissionregistration.v1.ValidatingWebhook": _webhook,
    "admissionregistration.v1.MutatingWebhook": _mutating_webhook,
    "admissionregistration.v1.MatchResources": _match_resources,
    "admissionregistration.v1.ServiceReference": filling(port=443),
    "admissionregistration.v1.RuleWithOperations": filling(scope="*"),
    "admissionregistration.v1.NamedRuleWithOperations": filling(scope="*"),
    "admissionregistration.v1.ValidatingAdmissionPolicySpec": filling(failurePolicy="Fail"),
    "apiregistration.v1.ServiceReference": filling(port=443),
    "resource.v1.ExactDeviceRequest": _device_request,
    "resource.v1.DeviceSubRequest": _device_request,
}
