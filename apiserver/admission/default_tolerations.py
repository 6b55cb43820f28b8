from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.taints import NOT_READY, UNREACHABLE

_DEFAULTS = [
    {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    for key in (NOT_READY, UNREACHABLE)
]


class DefaultTolerationSeconds(AdmissionPlugin):
    """A pod stays five minutes on a failed node, unless it says otherwise."""

    handles: ClassVar = {("pods", "create"), ("pods", "update")}

    def mutate(self, review: Review) -> None:
        spec = review.obj["spec"]
        own = spec.get("tolerations", [])
        covered = {each.get("key") for each in own if each.get("effect", "NoExecute") == "NoExecute"}
        if None not in covered:
            spec["tolerations"] = [*own, *(each for each in _DEFAULTS if each["key"] not in covered)]
