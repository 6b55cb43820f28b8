from collections.abc import Hashable, Iterator

from kubesim.apiserver.request import Request
from kubesim.apiserver.strategy import Strategy, copy_part, field_at
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, is_finished, labels_of
from kubesim.kube.pod_resources import all_containers
from kubesim.kube.quantity import parse_quantity

_TEXT_FIELDS = (
    "spec.nodeName",
    "spec.restartPolicy",
    "spec.schedulerName",
    "spec.serviceAccountName",
    "status.phase",
    "status.podIP",
    "status.nominatedNodeName",
)


class PodStrategy(Strategy):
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
        if "affinity" in spec or "topologySpreadConstraints" in spec:
            _narrow_selectors(obj)

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        copy_part(old["metadata"], new["metadata"], "ownerReferences")
        if "qosClass" in old["status"]:
            new["status"].setdefault("qosClass", old["status"]["qosClass"])

    def validate(self, obj: Object) -> Iterator[FieldError]:
        if not obj["spec"]["containers"]:
            yield FieldError.required("spec.containers")

    def grace_seconds(self, obj: Object, asked: int | None) -> int:
        if "nodeName" not in obj["spec"] or is_finished(obj):
            return 0
        seconds: int = obj["spec"]["terminationGracePeriodSeconds"] if asked is None else asked
        return seconds


def qos_class(spec: Object) -> str:
    holders = [spec] if spec.get("resources") else list(all_containers(spec))
    amounts = [
        [parse_quantity(holder["resources"].get(side, {}).get(name, "0")).nanos for side in ("requests", "limits")]
        for holder in holders
        for name in ("cpu", "memory")
    ]
    if not any(request > 0 or limit > 0 for request, limit in amounts):
        return "BestEffort"
    return "Guaranteed" if all(request == limit > 0 for request, limit in amounts) else "Burstable"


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
