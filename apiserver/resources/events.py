from collections.abc import Hashable, Iterable
from itertools import chain

from kubesim.apiserver.registry import Registry
from kubesim.apiserver.resources.builtin import BuiltinStrategy, finalizer_errors
from kubesim.apiserver.strategy import field_at
from kubesim.apiserver.validation.events import event_errors, strict_change_errors, strict_creation_errors
from kubesim.kube import syntax
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource

_REFERENCE_FIELDS = ("kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath")
_FIELDS = (*(f"involvedObject.{each}" for each in _REFERENCE_FIELDS), "reason", "reportingComponent", "type")
_CORE_NAMES = {
    "regarding": "involvedObject",
    "note": "message",
    "reportingController": "reportingComponent",
    "deprecatedSource": "source",
    "deprecatedFirstTimestamp": "firstTimestamp",
    "deprecatedLastTimestamp": "lastTimestamp",
    "deprecatedCount": "count",
}
_NEW_NAMES = {core: new for new, core in _CORE_NAMES.items()}


class EventStrategy(BuiltinStrategy):
    name_rule = staticmethod(syntax.path_segment)
    creates_on_update = True
    checks_finalizer_names = False
    selectable_fields = {
        **{path: field_at(path) for path in _FIELDS},
        "source": lambda event: event["source"].get("component") or event["reportingComponent"],
    }

    def index_terms(self, stored: Object) -> tuple[Hashable, ...]:
        return (("involvedObject.name", stored["involvedObject"].get("name", "")),)


class NewEventStrategy(EventStrategy):
    """events.k8s.io, whose Events are stored as core ones."""

    name_rule = staticmethod(syntax.dns_subdomain)
    selectable_fields = {
        path: field_at(path)
        for path in (each.replace("involvedObject", "regarding").replace("Component", "Controller") for each in _FIELDS)
    }

    def __init__(self, resource: Resource, registry: Registry) -> None:
        super().__init__(resource, registry)
        self.storage = "events"

    def to_storage(self, obj: Object) -> Object:
        event = {_CORE_NAMES.get(name, name): value for name, value in obj.items()}
        event["apiVersion"] = "v1"
        for name in ("reportingComponent", "reportingInstance"):
            event.setdefault(name, "")
        return event

    def from_storage(self, obj: Object) -> Object:
        event = {_NEW_NAMES.get(name, name): value for name, value in obj.items() if value != ""}
        event["apiVersion"] = self.resource.api_version
        if "series" in event:
            event["series"] = {"count": 0, **event["series"]}
        return event

    def validate(self, obj: Object) -> Iterable[FieldError]:
        return _refuse(obj, [*self.content_errors(obj), *strict_creation_errors(self.to_storage(obj))])

    def validate_update(self, new: Object, old: Object) -> Iterable[FieldError]:
        changes = strict_change_errors(self.to_storage(new), self.to_storage(old))
        return _refuse(new, [*self.new_errors(new, old), *changes])

    def content_errors(self, obj: Object) -> Iterable[FieldError]:
        return chain(finalizer_errors(obj), event_errors(self.to_storage(obj), "reportingController"))


def _refuse(event: Object, problems: list[FieldError]) -> Iterable[FieldError]:
    """Kubernetes names the stored kind, which has no group."""
    if problems:
        raise ApiError.invalid("", "Event", event["metadata"].get("name", ""), problems)
    return ()
