from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.objects import Object
from kubesim.kube.resources import PRIORITY_CLASSES

_CLASSLESS = {"value": 0, "preemptionPolicy": "PreemptLowerPriority"}


class Priority(AdmissionPlugin):
    """Resolves a pod's priority from its class, and allows one global default class."""

    handles: ClassVar = {(name, verb) for name in ("pods", PRIORITY_CLASSES.name) for verb in ("create", "update")}

    def mutate(self, review: Review) -> None:
        if review.resource == PRIORITY_CLASSES:
            return
        spec = review.obj["spec"]
        if review.old:
            for field in ("priority", "preemptionPolicy"):
                if field in review.old["spec"]:
                    spec.setdefault(field, review.old["spec"][field])
            return
        priority_class = self._class_of(review)
        value, policy = priority_class["value"], priority_class["preemptionPolicy"]
        if spec.setdefault("priority", value) != value:
            raise review.forbidden(
                f"the integer value of priority ({spec['priority']}) must not be provided in pod spec; "
                f"priority admission controller computed {value} from the given PriorityClass name"
            )
        if spec.setdefault("preemptionPolicy", policy) != policy:
            raise review.forbidden(
                f"the string value of PreemptionPolicy ({spec['preemptionPolicy']}) must not be provided in pod spec; "
                f"priority admission controller computed {policy} from the given PriorityClass name"
            )

    def validate(self, review: Review) -> None:
        if review.resource == PRIORITY_CLASSES and review.obj.get("globalDefault") and (default := self._default()):
            name = default["metadata"]["name"]
            if review.old is None or name != review.obj["metadata"]["name"]:
                raise review.forbidden(f"PriorityClass {name} is already marked as default. Only one default can exist")

    def _class_of(self, review: Review) -> Object:
        spec = review.obj["spec"]
        if name := spec.get("priorityClassName"):
            if named := self.lookup(PRIORITY_CLASSES, name):
                return named
            raise review.forbidden(f"no PriorityClass with name {name} was found")
        if default := self._default():
            spec["priorityClassName"] = default["metadata"]["name"]
        return default or _CLASSLESS

    def _default(self) -> Object | None:
        """An import can bring several defaults; the lowest counts."""
        records = self.registry.store.find(PRIORITY_CLASSES.name, ("globalDefault", "true"))
        return min((record.obj for record in records), key=lambda each: each["value"]) if records else None
