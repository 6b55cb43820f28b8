from collections.abc import Hashable, Iterable

from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy, keep_user_metadata
from kubesim.apiserver.resources.feature_gates import drop_gated_fields
from kubesim.apiserver.strategy import copy_part, field_at
from kubesim.apiserver.validation.advice import name_warnings, template_warnings
from kubesim.apiserver.validation.pods import ephemeral_change_errors, resize_errors
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import EMPTY, Object, is_finished, labels_of
from kubesim.kube.pod_resources import all_containers
from kubesim.kube.quantity import parse_quantity

_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
_APP_ARMOR_TYPES = {"unconfined": "Unconfined", "runtime/default": "RuntimeDefault"}
_TEXT_FIELDS = (
    "spec.nodeName",
    "spec.restartPolicy",
    "spec.schedulerName",
    "spec.serviceAccountName",
    "status.phase",
    "status.podIP",
    "status.nominatedNodeName",
)


class PodStrategy(BuiltinStrategy):
    counts_generations = True
    returns_deleted = True
    selectable_fields = {
        **{path: field_at(path) for path in _TEXT_FIELDS},
        "spec.hostNetwork": field_at("spec.hostNetwork", "false"),
    }

    def index_terms(self, stored: Object) -> tuple[Hashable, ...]:
        return (("spec.nodeName", stored["spec"].get("nodeName", "")),)

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        spec = obj["spec"]
        drop_gated_fields("Pod", obj, None)
        request.warnings += name_warnings(obj, "the Pod's hostname")
        request.warnings += template_warnings(obj, "")
        obj["status"] = {"phase": "Pending", "qosClass": qos_class(spec)}
        if "schedulingGates" in spec:
            obj["status"]["conditions"] = [
                {
                    "type": "PodScheduled",
                    "status": "False",
                    "lastProbeTime": None,
                    "lastTransitionTime": self.registry.now(),
                    "reason": "SchedulingGated",
                    "message": "Scheduling is blocked due to non-empty scheduling gates",
                }
            ]
        if "annotations" in obj["metadata"]:
            _adopt_app_armor_annotations(obj)
        if "affinity" in spec or "topologySpreadConstraints" in spec:
            _narrow_selectors(obj)

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        copy_part(old["metadata"], new["metadata"], "ownerReferences")
        if "qosClass" in old["status"]:
            new["status"].setdefault("qosClass", old["status"]["qosClass"])

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        if request.subresource not in _PARTIAL_SPECS:
            return
        # These two change one thing, and ignore the rest of what they are sent.
        new["spec"] = _PARTIAL_SPECS[request.subresource](new["spec"], old["spec"])
        keep_user_metadata(new, old)

    def validate_subresource_update(self, new: Object, old: Object, subresource: str) -> Iterable[FieldError]:
        if subresource == "resize":
            return [*self.new_errors(new, old), *resize_errors(new, old, qos_class(new["spec"]))]
        return [*self.new_errors(new, old), *ephemeral_change_errors(new, old)]

    def grace_seconds(self, obj: Object, asked: int | None) -> int:
        if "nodeName" not in obj["spec"] or is_finished(obj):
            return 0
        seconds: int = obj["spec"]["terminationGracePeriodSeconds"] if asked is None else asked
        return seconds


def _with_ephemeral_containers(sent: Object, stored: Object) -> Object:
    spec = dict(stored)
    copy_part(sent, spec, "ephemeralContainers")
    return spec


def _with_resources(sent: Object, stored: Object) -> Object:
    spec = dict(stored)
    for name in ("containers", "initContainers"):
        wanted, current = sent.get(name) or [], stored.get(name) or []
        if [each["name"] for each in wanted] != [each["name"] for each in current]:
            copy_part(sent, spec, name)  # for validation to refuse
        elif current:
            spec[name] = [dict(container) for container in current]
            for source, container in zip(wanted, spec[name], strict=True):
                copy_part(source, container, "resources")
                copy_part(source, container, "resizePolicy")
    return spec


_PARTIAL_SPECS = {"ephemeralcontainers": _with_ephemeral_containers, "resize": _with_resources}


def qos_class(spec: Object) -> str:
    is_bounded, asks = True, False
    for holder in [spec] if "resources" in spec else all_containers(spec):
        requests, limits = holder["resources"].get("requests", EMPTY), holder["resources"].get("limits", EMPTY)
        for name in ("cpu", "memory"):
            request, limit = parse_quantity(requests.get(name, "0")).nanos, parse_quantity(limits.get(name, "0")).nanos
            asks = asks or request > 0 or limit > 0
            is_bounded = is_bounded and request == limit > 0
    return "BestEffort" if not asks else "Guaranteed" if is_bounded else "Burstable"


def _adopt_app_armor_annotations(pod: Object) -> None:
    for container in all_containers(pod["spec"]):
        text = pod["metadata"]["annotations"].get(_APP_ARMOR + container["name"], "")
        if text.startswith("localhost/"):
            profile = {"type": "Localhost", "localhostProfile": text.removeprefix("localhost/")}
        elif text in _APP_ARMOR_TYPES:
            profile = {"type": _APP_ARMOR_TYPES[text]}
        else:
            continue
        if profile != pod["spec"]["securityContext"].get("appArmorProfile"):
            container.setdefault("securityContext", {}).setdefault("appArmorProfile", profile)


def _narrow_selectors(pod: Object) -> None:
    """Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the pod's own label values."""
    terms = list(pod["spec"].get("topologySpreadConstraints", ()))
    for kind in ("podAffinity", "podAntiAffinity"):
        rules = pod["spec"].get("affinity", {}).get(kind, {})
        terms += rules.get("requiredDuringSchedulingIgnoredDuringExecution", ())
        terms += (each["podAffinityTerm"] for each in rules.get("preferredDuringSchedulingIgnoredDuringExecution", ()))
    labels = labels_of(pod)
    for term in terms:
        for source, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")):
            for key in term.get(source, ()) if "labelSelector" in term else ():
                if key in labels:
                    requirement = {"key": key, "operator": operator, "values": [labels[key]]}
                    term["labelSelector"].setdefault("matchExpressions", []).append(requirement)
