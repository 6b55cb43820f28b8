"""Server-side apply."""

from functools import reduce
from itertools import islice

import orjson

from kubesim.apiserver import limits
from kubesim.apiserver.intake import read_object
from kubesim.apiserver.ownership import managers
from kubesim.apiserver.ownership.comparing import compare, mentioned
from kubesim.apiserver.ownership.field_sets import FieldSet, difference, intersection, union
from kubesim.apiserver.ownership.layout import Layout
from kubesim.apiserver.ownership.managers import APPLY, UPDATE, Entries, fields_of
from kubesim.apiserver.ownership.merging import merge, prune, type_errors
from kubesim.apiserver.ownership.tracking import FIRST_OWNER, after_update, ignored_by, manager_of
from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, annotations_of, dig, with_metadata

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
MAX_REPORTED_ERRORS = 100


def _group_version_kind(api_version: object, kind: object) -> str:
    return f"{'' if '/' in str(api_version) else '/'}{api_version}, Kind={kind}"


def _configuration(request: Request) -> Object:
    config, resource = request.body, request.strategy.resource
    if type(config) is not dict:
        raise ApiError.bad_request("error decoding YAML: the body must be an object")
    limits.encoded(config)
    given = _group_version_kind(config.get("apiVersion", ""), config.get("kind", ""))
    if given != _group_version_kind(resource.api_version, resource.kind):
        raise ApiError.bad_request(f"invalid object type: {given}")
    if dig(config, "metadata", "managedFields") is not None:
        raise ApiError.bad_request("metadata.managedFields must be nil")
    if errors := list(islice(type_errors(request.strategy.layout, config), MAX_REPORTED_ERRORS)):
        subject = "/".join(str(dig(config, "metadata", part) or "") for part in ("namespace", "name"))
        listed = errors[0] if len(errors) == 1 else "\n  ".join(["errors:", *errors])
        raise ApiError.unclassified(f"failed to create typed patch object ({subject}; {given}): {listed}")
    return config


def _entries_of(request: Request, live: Object, now: str) -> Entries:
    if entries := live["metadata"].get("managedFields"):
        return list(entries)
    present, _ = compare(request.strategy.layout, request.strategy.blank, live, ignored_by(request))
    return after_update([], manager_of(request, UPDATE)._replace(name=FIRST_OWNER), present, None, now)


def _applied_client_side(layout: Layout, live: Object) -> FieldSet:
    """What still has the value that `kubectl apply` last gave it, and so may pass to kubectl without a conflict."""
    try:
        last = orjson.loads(annotations_of(live).get(LAST_APPLIED, ""))
        limits.encoded(last)
    except (ValueError, ApiError):
        return None
    if type(last) is not dict or last.get("apiVersion") != live["apiVersion"]:
        return None
    return difference(mentioned(layout, last), union(*compare(layout, last, live)))


def _renew_last_applied(obj: Object, config: Object) -> None:
    """So that a later client-side apply starts from this configuration."""
    if annotations_of(obj).get(LAST_APPLIED):
        if LAST_APPLIED in (given := dig(config, "metadata", "annotations") or {}):
            config = with_metadata(config, annotations={key: given[key] for key in given if key != LAST_APPLIED})
        text = orjson.dumps(config, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
        obj["metadata"]["annotations"][LAST_APPLIED] = text.decode()


def applied(request: Request, old: Object | None, now: str) -> Object:
    """The decoded object, with its `managedFields`, that comes of applying the request's body."""
    strategy, config = request.strategy, _configuration(request)
    layout, ignored, applier = strategy.layout, ignored_by(request), manager_of(request, APPLY)
    live = old or strategy.blank
    own, others = applier.split(_entries_of(request, live, now))

    merged = merge(layout, live, config)
    if before := fields_of(own):
        owned = reduce(union, map(fields_of, others), union(mentioned(layout, config), {"f:metadata": {}}))
        merged = prune(layout, merged, before, owned)
    changed, removed = compare(layout, live, merged, ignored)
    if not request.force:
        handed_over = _applied_client_side(layout, live) if old and request.manager == "kubectl" else None
        contested = difference(changed, handed_over)
        managers.refuse([(entry, intersection(fields_of(entry), contested)) for entry in others])

    obj = read_object(request, merged, old)
    if request.manager == "kubectl":
        _renew_last_applied(obj, config)
    fields = mentioned(layout, config, ignored)
    # The merge may differ from the live object only in spelling, as "0.5" does from "500m".
    is_idle = merged == live or (obj == old and fields == fields_of(own))
    entries = managers.without(others, union(changed, removed))
    managers.record(obj["metadata"], entries + applier.entry(fields, own.get("time") if is_idle else now))
    return obj
