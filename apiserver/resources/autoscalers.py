"""HorizontalPodAutoscalers are stored as autoscaling/v2. What v1 has no field for travels in annotations."""

from collections.abc import Callable, Iterable
from typing import Any

import orjson

from kubesim.apiserver.decoding import Mismatch, decoder_for
from kubesim.apiserver.defaults.policies import cpu_metric
from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy
from kubesim.apiserver.strategy import copy_part
from kubesim.apiserver.validation.checks import without
from kubesim.kube.errors import FieldError, quoted
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.schema import shape_of

_PREFIX = "autoscaling.alpha.kubernetes.io/"
# By annotation: where its content is in v2.
_CARRIED = {
    "metrics": ("spec", "metrics"),
    "behavior": ("spec", "behavior"),
    "current-metrics": ("status", "currentMetrics"),
    "conditions": ("status", "conditions"),
}
_RESOURCE = {
    "name": "name",
    "targetAverageUtilization": "target.averageUtilization",
    "targetAverageValue": "target.averageValue",
    "currentAverageUtilization": "current.averageUtilization",
    "currentAverageValue": "current.averageValue",
    "container": "container",
}
# By a metric's source: each v1 field, and its path in v2.
_METRIC_FIELDS = {
    "resource": _RESOURCE,
    "containerResource": _RESOURCE,
    "pods": {
        "metricName": "metric.name",
        "targetAverageValue": "target.averageValue",
        "currentAverageValue": "current.averageValue",
        "selector": "metric.selector",
    },
    "object": {
        "target": "describedObject",
        "metricName": "metric.name",
        "targetValue": "target.value",
        "currentValue": "current.value",
        "selector": "metric.selector",
        "averageValue": "target.averageValue",
    },
    "external": {
        "metricName": "metric.name",
        "metricSelector": "metric.selector",
        "targetValue": "target.value",
        "targetAverageValue": "target.averageValue",
        "currentValue": "current.value",
        "currentAverageValue": "current.averageValue",
    },
}
_TARGET_TYPES = {"averageUtilization": "Utilization", "averageValue": "AverageValue", "value": "Value"}


class AutoscalerStrategy(BuiltinStrategy):
    notice = "kubesim stores this HorizontalPodAutoscaler but does not enforce it: no replica count will change"


class FirstAutoscalerStrategy(AutoscalerStrategy):
    """autoscaling/v1."""

    def to_storage(self, obj: Object) -> Object:
        spec, status = obj["spec"], obj["status"]
        stored = {
            "kind": obj["kind"],
            "apiVersion": "autoscaling/v2",
            "metadata": _annotated(obj, {}),
            "spec": without(spec, "targetCPUUtilizationPercentage"),
            "status": without(status, "currentCPUUtilizationPercentage"),
        }
        for name, (part, field) in _CARRIED.items():
            if carried := _read_annotation(annotations_of(obj).get(_PREFIX + name), part, field):
                stored[part][field] = carried
        if (target := spec.get("targetCPUUtilizationPercentage")) is not None:
            stored["spec"].setdefault("metrics", []).append(cpu_metric(target))
        if (current := status.get("currentCPUUtilizationPercentage")) is not None:
            usage = {"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": current}}}
            stored["status"].setdefault("currentMetrics", [usage])
        for part in ("spec", "status"):
            stored[part] = _decoded(part, stored[part])
        return stored

    def from_storage(self, obj: Object) -> Object:
        spec, status = (
            without(obj["spec"], "metrics", "behavior"),
            without(obj["status"], "currentMetrics", "conditions"),
        )
        metrics, current = obj["spec"].get("metrics", []), obj["status"].get("currentMetrics") or []
        for metric in reversed(metrics):
            if (target := _cpu_utilization(metric, "target")) is not None:
                spec["targetCPUUtilizationPercentage"] = target
        for metric in current:
            if (usage := _cpu_utilization(metric, "current")) is not None:
                status["currentCPUUtilizationPercentage"] = usage
        carried = {
            "metrics": [_flattened(metric) for metric in metrics if _cpu_utilization(metric, "target") is None],
            "behavior": _recased(obj["spec"].get("behavior"), str.upper),
            "current-metrics": list(map(_flattened, current)),
            "conditions": obj["status"].get("conditions"),
        }
        metadata = _annotated(obj, {_PREFIX + name: quoted(value) for name, value in carried.items() if value})
        status.setdefault("currentReplicas", 0)
        return {
            "kind": obj["kind"],
            "apiVersion": "autoscaling/v1",
            "metadata": metadata,
            "spec": spec,
            "status": status,
        }

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        self._keep("status", new, old)

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        self._keep("spec", new, old)

    def _keep(self, part: str, new: Object, old: Object) -> None:
        stored = self.to_storage(new)
        copy_part(self.to_storage(old), stored, part)
        new.update(self.from_storage(stored))

    def content_errors(self, obj: Object) -> Iterable[FieldError]:
        return super().content_errors(self.to_storage(obj))


def _annotated(obj: Object, carried: dict[str, str]) -> Object:
    annotations = without(dict(annotations_of(obj)), *(_PREFIX + name for name in _CARRIED)) | carried
    return without(obj["metadata"], "annotations") | ({"annotations": annotations} if annotations else {})


def _decoded(part: str, value: Object) -> Object:
    decoded: Object = decoder_for(shape_of(f"autoscaling.v2.HorizontalPodAutoscaler{part.title()}"))(value, [])
    return decoded


def _read_annotation(text: str | None, part: str, field: str) -> Any:
    """The v2 value. Like Kubernetes, ignores an annotation that it cannot read."""
    try:
        value = orjson.loads(text or "null")
        if field == "behavior":
            value = _recased(value, str.lower)
        elif field != "conditions" and isinstance(value, list):
            value = list(map(_nested, value))
        return value and _decoded(part, {field: value}).get(field)
    except (ValueError, Mismatch, RecursionError):
        return None


def _cpu_utilization(metric: Object, side: str) -> int | None:
    return dig(metric, "resource", side, "averageUtilization") if dig(metric, "resource", "name") == "cpu" else None


def _flattened(metric: Object) -> Object:
    flat = {"type": metric["type"]}
    for source, fields in _METRIC_FIELDS.items():
        if source in metric:
            values = {name: dig(metric[source], *path.split(".")) for name, path in fields.items()}
            flat[source] = {name: value for name, value in values.items() if value is not None}
            if "current" in metric[source] and source in ("resource", "containerResource"):
                flat[source].setdefault("currentAverageValue", "0")
    return flat


def _nested(flat: Any) -> Object:
    metric = {"type": dig(flat, "type")}
    for source, fields in _METRIC_FIELDS.items():
        for name, path in fields.items():
            if (value := dig(flat, source, name)) is not None:
                parent, _, last = path.rpartition(".")
                holder = metric.setdefault(source, {})
                (holder.setdefault(parent, {}) if parent else holder)[last] = value
        if target := dig(metric, source, "target"):
            target["type"] = next(kind for name, kind in _TARGET_TYPES.items() if name in target)
    return metric


def _recased(value: Any, change: Callable[[str], str]) -> Any:
    """The behaviour annotation spells its keys as Go's fields, with a capital."""
    if isinstance(value, dict):
        return {change(key[:1]) + key[1:]: _recased(item, change) for key, item in value.items()}
    return [_recased(item, change) for item in value] if isinstance(value, list) else value
