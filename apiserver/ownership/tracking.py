"""Ownership after an ordinary write: the writer takes what it changed."""

from collections.abc import Hashable
from functools import cache

from kubesim.apiserver.ownership import managers
from kubesim.apiserver.ownership.comparing import Ignored, compare, created, overlaid
from kubesim.apiserver.ownership.field_sets import FieldSet, at_path, intersection, union
from kubesim.apiserver.ownership.managers import APPLY, UPDATE, Entries, Manager, fields_of
from kubesim.apiserver.request import Request
from kubesim.kube.objects import Object, dig
from kubesim.kube.writes import APPLY_PATCH

FIRST_OWNER = "before-first-apply"
_IDENTITY = ("name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink")
_NEVER_OWNED = ("apiVersion", "kind", "metadata.managedFields", *(f"metadata.{each}" for each in _IDENTITY))
_MAX_FORMS = 16
_entries_by_form: dict[Hashable, list[Object]] = {}


@cache
def _ignoring(paths: tuple[str, ...]) -> Ignored:
    ignored: Object = {}
    for path in (*_NEVER_OWNED, *paths):
        part, _, below = path.partition(".")
        ignored[part] = {**ignored.get(part, {}), below: None} if below else None
    return ignored


def ignored_by(request: Request) -> Ignored:
    return _ignoring(request.strategy.unwritable_fields(request.subresource))


def manager_of(request: Request, operation: str) -> Manager:
    return Manager(request.manager, operation, request.strategy.resource.api_version, request.subresource)


def after_update(
    entries: Entries, manager: Manager, changed: FieldSet, removed: FieldSet, now: str | None
) -> list[Object]:
    kept = managers.without(entries, removed) if removed else list(entries)
    if not changed:
        return kept
    own, others = manager.split(kept)
    return managers.without(others, changed) + manager.entry(union(fields_of(own), changed), now)


def track(request: Request, new: Object, old: Object | None, now: str) -> None:
    """Sets the new object's `managedFields`. Runs before admission, whose changes have no owner."""
    strategy, metadata = request.strategy, new["metadata"]
    if request.subresource == "scale" and old:
        return _track_scale(request, new, old)
    if request.patch_type == APPLY_PATCH:
        return None
    entries = stored = old["metadata"].get("managedFields", ()) if old else ()
    if (given := metadata.get("managedFields")) and given is not stored and not request.subresource:
        entries = () if given == [{}] else given if managers.are_usable(given) else stored
    if not entries:
        # An object without managers stays so until it is applied to.
        fields = None if old else created(strategy.layout, strategy.blank, new, ignored_by(request))
        return managers.record(metadata, manager_of(request, UPDATE).entry(fields, now))
    changed, removed = compare(strategy.layout, old or strategy.blank, new, ignored_by(request))
    if old and entries is stored and not changed and not removed:
        metadata["managedFields"] = stored
        return None
    return managers.record(metadata, after_update(entries, manager_of(request, UPDATE), changed, removed, now))


def track_finished(request: Request, new: Object, now: str) -> None:
    """As `track`, for a finished creation, whose top-level fields decide what it sets."""
    form = request.strategy.layout, request.manager, now, *new
    if (entries := _entries_by_form.get(form)) is None:
        track(request, new, None, now)
        if len(_entries_by_form) >= _MAX_FORMS:
            _entries_by_form.clear()
        entries = _entries_by_form[form] = new["metadata"]["managedFields"]
    new["metadata"]["managedFields"] = entries


def track_status(request: Request, new: Object, old: Object, now: str) -> None:
    """As `track`, where only some of the status' fields are set, and one of them differs."""
    if entries := old["metadata"].get("managedFields"):
        changed, removed = overlaid(request.strategy.layout.fields["status"], old["status"], request.body["status"])
        manager = manager_of(request, UPDATE)
        kept = after_update(entries, manager, changed and {"f:status": changed}, removed and {"f:status": removed}, now)
        managers.record(new["metadata"], kept)


def _track_scale(request: Request, new: Object, old: Object) -> None:
    """A Scale has one field, and only those who own it take part. Its entries carry no time."""
    path = request.strategy.replicas_path
    replicas, entries = at_path(path), old["metadata"].get("managedFields", [])
    owners = [entry for entry in entries if intersection(fields_of(entry), replicas)]
    count, before = dig(new, *path), dig(old, *path)
    if request.patch_type == APPLY_PATCH:
        applier = manager_of(request, APPLY)
        _, entries = applier.split(entries)
        if count != before:
            first = Manager(FIRST_OWNER, UPDATE, "autoscaling/v1", "scale").entry(replicas if before else None, None)
            if not request.force:
                managers.refuse([(entry, replicas) for entry in owners or first if not applier.has(entry)])
            entries = managers.without(entries, replicas)
        entries += applier.entry(None if dig(request.body, "spec", "replicas") is None else replicas, None)
    elif owners and count != before:
        # A Scale leaves out a count of zero, and so to set that is to remove the field.
        changed, removed = (replicas, None) if count else (None, replicas)
        entries = after_update(entries, manager_of(request, UPDATE), changed, removed, None)
    managers.record(new["metadata"], list(entries))
