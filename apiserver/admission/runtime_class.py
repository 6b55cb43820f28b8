from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object, dig
from kubesim.kube.quantity import parse_quantity
from kubesim.kube.resources import RUNTIME_CLASSES


class RuntimeClass(AdmissionPlugin):
    """Gives a pod the overhead, node selector and tolerations of its RuntimeClass."""

    handles: ClassVar = {("pods", "create")}

    def mutate(self, review: Review) -> None:
        spec = review.obj["spec"]
        if (runtime_class := self._class_of(review)) is None:
            return
        if overhead := dig(runtime_class, "overhead", "podFixed"):
            if _amounts(spec.get("overhead", overhead)) != _amounts(overhead):
                raise review.forbidden("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
            spec["overhead"] = dict(overhead)
        scheduling = runtime_class.get("scheduling", {})
        for key, value in scheduling.get("nodeSelector", {}).items():
            if (own := spec.setdefault("nodeSelector", {}).setdefault(key, value)) != value:
                raise review.forbidden(
                    f"conflict: runtimeClass.scheduling.nodeSelector[{key}] = {value}; "
                    f"pod.spec.nodeSelector[{key}] = {own}"
                )
        if "tolerations" in scheduling:
            spec["tolerations"] = _merged([*spec.get("tolerations", ()), *scheduling["tolerations"]])

    def validate(self, review: Review) -> None:
        if "overhead" in review.obj["spec"] and not dig(self._class_of(review), "overhead", "podFixed"):
            raise review.forbidden("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")

    def _class_of(self, review: Review) -> Object | None:
        if (name := review.obj["spec"].get("runtimeClassName")) is None:
            return None
        if runtime_class := self.lookup(RUNTIME_CLASSES, name):
            return runtime_class
        raise review.forbidden(f"pod rejected: RuntimeClass {quoted(name)} not found")


def _amounts(resources: Object) -> dict[str, int]:
    return {name: parse_quantity(text).nanos for name, text in resources.items()}


def _covers(wide: Object, narrow: Object) -> bool:
    if wide == narrow:
        return True
    any_key = "key" not in wide and wide.get("operator") == "Exists"
    if not (any_key or wide.get("key") == narrow.get("key")) or wide.get("effect") not in (None, narrow.get("effect")):
        return False
    limit = wide.get("tolerationSeconds") if wide.get("effect") == "NoExecute" else None
    if limit is not None and narrow.get("tolerationSeconds", limit + 1) > limit:
        return False
    same_value = narrow.get("operator") == "Equal" and wide.get("value") == narrow.get("value")
    return wide.get("operator") == "Exists" or same_value


def _merged(tolerations: list[Object]) -> list[Object]:
    """Without those that another one makes redundant."""
    kept: list[Object] = []
    for position, toleration in enumerate(tolerations):
        later = (other for other in tolerations[position + 1 :] if other != toleration)
        if not any(_covers(other, toleration) for other in (*kept, *later)):
            kept.append(toleration)
    return kept
