"""Where a DaemonSet's pods belong, and how they are tied to their nodes."""

from kubesim.kube.node_selectors import node_terms
from kubesim.kube.objects import Object, dig, labels_of
from kubesim.kube.taints import NOT_READY, UNREACHABLE, UNSCHEDULABLE, is_tolerated, taints_of

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_NAME_FIELD = "metadata.name"
_TOLERATED = (
    (NOT_READY, "NoExecute"),
    (UNREACHABLE, "NoExecute"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"),
    (UNSCHEDULABLE, "NoSchedule"),
)
_TOLERATED_ON_HOST_NETWORK = (*_TOLERATED, ("node.kubernetes.io/network-unavailable", "NoSchedule"))


class Placement:
    def __init__(self, pod_spec: Object) -> None:
        self._spec = pod_spec
        required = dig(pod_spec, "affinity", "nodeAffinity", _REQUIRED)
        self._terms = None if required is None else node_terms(required)
        self._tolerations = list(pod_spec.get("tolerations", ()))
        for key, effect in _TOLERATED_ON_HOST_NETWORK if pod_spec.get("hostNetwork") else _TOLERATED:
            standard = {"key": key, "operator": "Exists", "effect": effect}
            replaced = [standard if standard.items() <= each.items() else each for each in self._tolerations]
            self._tolerations = replaced if standard in replaced else [*replaced, standard]

    def judge(self, node: Object) -> tuple[bool, bool]:
        """Whether a pod should be started on the node, and whether one that is there may stay."""
        name, labels = node["metadata"]["name"], labels_of(node)
        if (
            self._spec.get("nodeName", name) != name
            or not self._spec.get("nodeSelector", {}).items() <= labels.items()
            or (self._terms is not None and not any(term.matches(name, labels) for term in self._terms))
        ):
            return False, False
        effects = {taint.effect for taint in taints_of(node) if not is_tolerated(taint, self._tolerations)}
        return not effects & {"NoSchedule", "NoExecute"}, "NoExecute" not in effects

    def spec_for(self, node: str) -> Object:
        """The scheduler places the pod, but can choose only this node."""
        affinity = self._spec.get("affinity", {})
        only = {"nodeSelectorTerms": [{"matchFields": [{"key": _NAME_FIELD, "operator": "In", "values": [node]}]}]}
        affinity = {**affinity, "nodeAffinity": {**affinity.get("nodeAffinity", {}), _REQUIRED: only}}
        return {**self._spec, "affinity": affinity, "tolerations": self._tolerations}


def target_node(pod: Object) -> str | None:
    terms = dig(pod, "spec", "affinity", "nodeAffinity", _REQUIRED, "nodeSelectorTerms") or ()
    fields = (each for term in terms for each in term.get("matchFields", ()))
    named = (each["values"][0] for each in fields if each["operator"] == "In" and len(each.get("values", ())) == 1)
    node: str | None = pod["spec"].get("nodeName") or next(named, None)
    return node
