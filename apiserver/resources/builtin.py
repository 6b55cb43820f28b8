"""What the strategies of all built-in kinds share."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.feature_gates import drop_gated_fields
from kubesim.apiserver.strategy import Strategy, copy_part
from kubesim.apiserver.validation import RULES
from kubesim.apiserver.validation.advice import workload_warnings
from kubesim.apiserver.validation.checks import Rules, each_spelt
from kubesim.apiserver.validation.configuration import finalizer_name
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object


def finalizer_errors(obj: Object) -> Iterable[FieldError]:
    return each_spelt(obj["metadata"], "metadata", "finalizers", finalizer_name)


def keep_user_metadata(new: Object, old: Object) -> None:
    for part in ("labels", "annotations", "finalizers", "ownerReferences"):
        copy_part(old["metadata"], new["metadata"], part)


class BuiltinStrategy(Strategy):
    """Applies the kind's entry in `validation.RULES`."""

    checks_finalizer_names = True
    notice = ""  # a warning for whoever creates one: what a real cluster would do with it, and this one does not

    @cached_property
    def rules(self) -> Rules:
        return RULES.get(self.resource.name, Rules())

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        drop_gated_fields(self.resource.kind, obj, None)
        request.warnings += workload_warnings(self.resource.kind, obj, None)
        if self.notice:
            request.warnings.append(self.notice)

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        drop_gated_fields(self.resource.kind, new, old)
        request.warnings += workload_warnings(self.resource.kind, new, old)
        super().prepare_for_update(new, old, request)

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        if "terminatingReplicas" not in old["status"]:  # Its feature gate is off.
            new["status"].pop("terminatingReplicas", None)

    def content_errors(self, obj: Object) -> Iterable[FieldError]:
        if self.checks_finalizer_names and "finalizers" in obj["metadata"]:
            return chain(finalizer_errors(obj), self.rules.content(obj))
        return self.rules.content(obj)

    def validate(self, obj: Object) -> Iterable[FieldError]:
        return chain(self.content_errors(obj), self.rules.creation(obj))

    def validate_update(self, new: Object, old: Object) -> Iterable[FieldError]:
        return chain(self.new_errors(new, old), self.rules.change(new, old))

    def new_errors(self, new: Object, old: Object) -> list[FieldError]:
        """An imported object was never validated, so an update answers only for the faults that it brings."""
        problems = list(self.content_errors(new))
        inherited = set(self.content_errors(old)) if problems else ()
        return [problem for problem in problems if problem not in inherited]

    def validate_status_update(self, new: Object, old: Object) -> Iterable[FieldError]:
        return self.rules.status(new, old)


class GenerationalStrategy(BuiltinStrategy):
    counts_generations = True
