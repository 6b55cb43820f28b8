from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy
from kubesim.apiserver.strategy import field_at
from kubesim.kube.objects import Object


class NodeStrategy(BuiltinStrategy):
    selectable_fields = {"spec.unschedulable": field_at("spec.unschedulable", "false")}

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        """A node registers with its status."""
