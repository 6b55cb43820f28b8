"""Events. The newer API is stricter; its rules too name the fields as core/v1 does, and are given that form."""

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation.checks import Errors, Rules, invalid, present, required, unchanged, within
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

_LENGTHS = {"reportingInstance": 128, "action": 128, "reason": 128, "message": 1024}
_FIXED = (
    *("involvedObject", "reason", "message", "source", "firstTimestamp", "lastTimestamp", "count", "type"),
    *("eventTime", "action", "related", "reportingInstance"),
)


def event_errors(event: Object, reporter: str = "reportingComponent") -> Errors:
    about, own = event["involvedObject"].get("namespace", ""), event["metadata"].get("namespace")
    is_timed = event["eventTime"] is not None
    homes = (about,) if about else ("default", "kube-system") if is_timed else ("default",)
    if own not in homes and not (about and is_timed):
        yield invalid("involvedObject.namespace", about, "does not match event.namespace")
    if is_timed:
        yield from () if event["reportingComponent"] else [required(reporter)]
        yield from spelling_errors(reporter, event["reportingComponent"], syntax.qualified_name)
        yield from present(event, "", "reportingInstance", "action", "reason")
        for name, limit in _LENGTHS.items():
            if len(event.get(name, "").encode()) > limit:
                yield invalid(name, "", f"can have at most {limit} characters")


def _series_errors(series: Object, path: str) -> Errors:
    if series.get("count", 0) < 2:
        yield invalid(f"{path}.count", "", "should be at least 2")
    yield from present(series, path, "lastObservedTime")


def strict_creation_errors(event: Object) -> Errors:
    yield from within(event, "", "series", _series_errors)
    yield from present(event, "", "eventTime")
    if event.get("type") not in ("Normal", "Warning"):
        yield invalid("type", "", f"has invalid value: {event.get('type', '')}")
    for name in ("firstTimestamp", "lastTimestamp", "count", "source"):
        if event.get(name):
            yield invalid(name, "", "needs to be unset")


def strict_change_errors(new: Object, old: Object) -> Errors:
    if new.get("series") != old.get("series"):
        yield from within(new, "", "series", _series_errors)
    yield from unchanged(new, old, "", *_FIXED)
    if new["reportingComponent"] != old["reportingComponent"]:
        yield FieldError.immutable("reportingController", new["reportingComponent"])


RULES = {"events": Rules(event_errors)}
