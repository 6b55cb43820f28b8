from collections.abc import Hashable, Iterator

from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy
from kubesim.apiserver.validation.checks import chosen
from kubesim.apiserver.validation.pod_spec import PREEMPTION_POLICIES
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object

HIGHEST_USER_PRIORITY = 1_000_000_000
SYSTEM_CLASSES: dict[str, Object] = {
    name: {"metadata": {"name": name}, "value": value, "description": f"Used for system critical pods that must {rule}"}
    for name, value, rule in (
        ("system-node-critical", 2_000_001_000, "not be moved from their current node."),
        (
            "system-cluster-critical",
            2_000_000_000,
            "run in the cluster, but can be moved to another node if necessary.",
        ),
    )
}


class PriorityClassStrategy(BuiltinStrategy):
    counts_generations = True

    def index_terms(self, stored: Object) -> tuple[Hashable, ...]:
        return (("globalDefault", "true"),) if stored.get("globalDefault") else ()

    def validate(self, obj: Object) -> Iterator[FieldError]:
        yield from super().validate(obj)
        name = obj["metadata"].get("name", "")
        if name.startswith("system-"):
            if name not in SYSTEM_CLASSES or SYSTEM_CLASSES[name]["value"] != obj["value"] or obj.get("globalDefault"):
                reserved = "priority class names with 'system-' prefix are reserved for system use only"
                why = f"{reserved}. error: {name} is not a known system priority class"
                yield FieldError.forbidden("metadata.name", why)
        elif obj["value"] > HIGHEST_USER_PRIORITY:
            why = f"maximum allowed value of a user defined priority is {HIGHEST_USER_PRIORITY}"
            yield FieldError.forbidden("value", why)
        yield from chosen(obj, "", "preemptionPolicy", PREEMPTION_POLICIES)

    def validate_update(self, new: Object, old: Object) -> Iterator[FieldError]:
        if new["value"] != old["value"]:
            yield FieldError.forbidden("value", "may not be changed in an update.")
        if new["preemptionPolicy"] != old["preemptionPolicy"]:
            yield FieldError.immutable("preemptionPolicy", new["preemptionPolicy"])

    def prepare_for_delete(self, obj: Object, request: Request) -> bool:
        if request.name in SYSTEM_CLASSES:
            raise ApiError.forbidden(
                self.resource, request.name, "this is a system priority class and cannot be deleted"
            )
        return False
