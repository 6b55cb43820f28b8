"""apps/v1, ReplicationControllers and disruption budgets."""

from kubesim.apiserver.defaults.workloads import TEMPLATE_GENERATION
from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import GenerationalStrategy
from kubesim.apiserver.strategy import copy_part, field_at
from kubesim.kube import syntax
from kubesim.kube.objects import Object, annotations_of
from kubesim.kube.selectors import as_int64


class ReplicationControllerStrategy(GenerationalStrategy):
    default_propagation = "Orphan"
    selectable_fields = {"status.replicas": field_at("status.replicas", "0")}


class DeploymentStrategy(GenerationalStrategy):
    def starts_generation(self, new: Object, old: Object) -> bool:
        """Annotations count, because they are copied to the ReplicaSets."""
        return new["spec"] != old["spec"] or annotations_of(new) != annotations_of(old)

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        copy_part(old["metadata"], new["metadata"], "labels")


class StatefulSetStrategy(GenerationalStrategy):
    name_rule = staticmethod(syntax.dns_label)


class DaemonSetStrategy(GenerationalStrategy):
    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        _set_template_generation(obj, max(_template_generation(obj), 1))

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        _set_template_generation(new, _template_generation(old) + (new["spec"]["template"] != old["spec"]["template"]))

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        _set_template_generation(new, _template_generation(old))


def _template_generation(daemon_set: Object) -> int:
    return as_int64(annotations_of(daemon_set).get(TEMPLATE_GENERATION, "")) or 0


def _set_template_generation(daemon_set: Object, generation: int) -> None:
    daemon_set["metadata"]["annotations"] = {**annotations_of(daemon_set), TEMPLATE_GENERATION: str(generation)}


class DisruptionBudgetStrategy(GenerationalStrategy):
    name_rule = staticmethod(syntax.path_segment)
    needs_version_to_update = True
    checks_finalizer_names = False
