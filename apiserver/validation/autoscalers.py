"""HorizontalPodAutoscalers, in the form of autoscaling/v2."""

from kubesim.apiserver.validation.checks import (
    INT32_MAX,
    Errors,
    Rules,
    absent,
    amount,
    between,
    each,
    entries,
    forbidden,
    invalid,
    named,
    not_negative,
    one_of,
    present,
    required,
    within,
)
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

# Each type of metric, and the field that describes it.
METRIC_FIELDS = {
    "ContainerResource": "containerResource",
    "External": "external",
    "Object": "object",
    "Pods": "pods",
    "Resource": "resource",
}


def _reference_errors(reference: Object, path: str) -> Errors:
    yield from named(reference, path, "kind", syntax.path_segment)
    yield from named(reference, path, "name", syntax.path_segment)


def _target_errors(target: Object, path: str, field: str) -> Errors:
    if not target["type"]:
        yield required(f"{path}.type", "must specify a metric target type")
    if target["type"] not in ("Utilization", "Value", "AverageValue"):
        yield invalid(f"{path}.type", target["type"], "must be either Utilization, Value, or AverageValue")
    for name in ("value", "averageValue"):
        if name in target and amount(target[name]) <= 0:
            yield invalid(f"{path}.{name}", target[name], "must be positive")
    yield from between(target, path, "averageUtilization", 1, INT32_MAX, "must be greater than 0")
    if field in ("resource", "containerResource"):
        if "averageUtilization" not in target and "averageValue" not in target:
            yield required(f"{path}.averageUtilization", "must set either a target raw value or a target utilization")
        elif "averageUtilization" in target and "averageValue" in target:
            yield forbidden(f"{path}.averageValue", "may not set both a target raw value and a target utilization")
    elif field == "pods":
        yield from present(target, path, "averageValue", detail="must specify a positive target averageValue")
    elif "value" not in target and "averageValue" not in target:
        yield required(f"{path}.averageValue", "must set either a target value or averageValue")


def _metric_errors(metric: Object, path: str) -> Errors:
    yield from present(metric, path, "type", detail="must specify a metric source type")
    yield from one_of(metric, path, "type", METRIC_FIELDS)
    given = [field for field in METRIC_FIELDS.values() if field in metric]
    for field in given[:1]:
        source, place = metric[field], f"{path}.{field}"
        yield from within(source, place, "describedObject", _reference_errors)
        if "metric" in source:
            yield from named(
                source["metric"], f"{place}.metric", "name", syntax.path_segment, "must specify a metric name"
            )
        else:
            yield from present(source, place, "name", detail="must specify a resource name")
        if "container" in source:
            yield from named(source, place, "container", syntax.dns_label, "must specify a container")
        yield from _target_errors(source["target"], f"{place}.target", field)
    if (expected := METRIC_FIELDS.get(metric["type"])) and expected not in metric:
        yield required(f"{path}.{expected}", "must populate information for the given metric source")
    if len(given) > 1:
        others = (field for field in given if field != expected)
        yield from absent(metric, path, *others, detail="must populate the given metric source only")


def _bounded(owner: Object, path: str, name: str, low: int, high: int) -> list[FieldError]:
    too_low = "must be greater than zero" if low else "must be greater than or equal to zero"
    return between(owner, path, name, low, INT32_MAX, too_low) or between(
        owner, path, name, low, high, f"must be less than or equal to {high}"
    )


def _scaling_errors(rules: Object, path: str) -> Errors:
    yield from _bounded(rules, path, "stabilizationWindowSeconds", 0, 3600)
    yield from one_of(rules, path, "selectPolicy", ("Disabled", "Max", "Min"))
    for policy, place in entries(rules, path, "policies"):
        yield from one_of(policy, place, "type", ("Percent", "Pods"))
        yield from _bounded(policy, place, "value", 1, INT32_MAX)
        yield from _bounded(policy, place, "periodSeconds", 1, 1800)


def autoscaler_errors(autoscaler: Object) -> Errors:
    spec = autoscaler["spec"]
    yield from between(spec, "spec", "minReplicas", 1, INT32_MAX, "must be greater than or equal to 1")
    yield from between(spec, "spec", "maxReplicas", 1, INT32_MAX, "must be greater than 0")
    if spec["maxReplicas"] < spec["minReplicas"]:
        yield invalid("spec.maxReplicas", spec["maxReplicas"], "must be greater than or equal to `minReplicas`")
    yield from _reference_errors(spec["scaleTargetRef"], "spec.scaleTargetRef")
    target = spec["scaleTargetRef"]
    if "/" not in target.get("apiVersion", "") and target["kind"] != "ReplicationController":
        why = "apiVersion must specify API group"
        yield invalid("spec.scaleTargetRef.apiVersion", target.get("apiVersion", ""), why)
    yield from each(spec, "spec", "metrics", _metric_errors)
    for direction in ("scaleUp", "scaleDown"):
        yield from within(spec.get("behavior", {}), "spec.behavior", direction, _scaling_errors)
    if spec["minReplicas"] == 0 and not any(metric["type"] in ("Object", "External") for metric in spec["metrics"]):
        yield forbidden(
            "spec.metrics", "must specify at least one Object or External metric to support scaling to zero replicas"
        )


RULES = {
    "horizontalpodautoscalers.autoscaling": Rules(
        autoscaler_errors,
        status=lambda new, _: not_negative(new["status"], "status", "currentReplicas", "desiredReplicas"),
    )
}
