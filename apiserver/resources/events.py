from collections.abc import Hashable

from kubesim.apiserver.strategy import Strategy, field_at
from kubesim.kube import syntax
from kubesim.kube.objects import Object

_REFERENCE_FIELDS = ("kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath")
_FIELDS = (*(f"involvedObject.{each}" for each in _REFERENCE_FIELDS), "reason", "reportingComponent", "type")


class EventStrategy(Strategy):
    name_rule = staticmethod(syntax.path_segment)
    creates_on_update = True
    selectable_fields = {
        **{path: field_at(path) for path in _FIELDS},
        "source": lambda event: event["source"].get("component") or event["reportingComponent"],
    }

    def index_terms(self, stored: Object) -> tuple[Hashable, ...]:
        return (("involvedObject.name", stored["involvedObject"].get("name", "")),)
