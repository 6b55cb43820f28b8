from kubesim.apiserver.defaults.core import label_namespace
from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy
from kubesim.apiserver.strategy import field_at
from kubesim.kube import syntax
from kubesim.kube.objects import Object

CONTENT_FINALIZER = "kubernetes"


class NamespaceStrategy(BuiltinStrategy):
    name_rule = staticmethod(syntax.dns_label)
    selectable_fields = {"status.phase": field_at("status.phase")}

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        if CONTENT_FINALIZER not in (finalizers := obj["spec"].setdefault("finalizers", [])):
            finalizers.append(CONTENT_FINALIZER)
        label_namespace(obj)  # A generated name was not there for defaulting to see.

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        if request.subresource != "finalize":
            new["spec"] = old["spec"]

    def prepare_for_delete(self, obj: Object, request: Request) -> bool:
        obj["status"] = {**obj["status"], "phase": "Terminating"}
        return True

    def is_held(self, obj: Object) -> bool:
        return super().is_held(obj) or bool(obj["spec"].get("finalizers"))
