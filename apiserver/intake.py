"""Reads a request's body as an object of the resource that its URL names."""

from collections.abc import Iterable
from typing import Any

import orjson

from kubesim.apiserver import limits
from kubesim.apiserver.decoding import Mismatch, decoder_for, unknown_fields
from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError, FieldError, quoted
from kubesim.kube.objects import Object, dig, with_metadata
from kubesim.kube.schema import shape_of
from kubesim.kube.writes import APPLY_PATCH

MAX_FIELD_WARNINGS = 100


def _unreadable(request: Request, kind: str, version: str, problem: object) -> ApiError:
    if request.verb == "patch" and request.patch_type != APPLY_PATCH:
        return ApiError.invalid("", "", "", [FieldError.invalid("patch", "", str(problem))])
    return ApiError.bad_request(f'{kind} in version "{version}" cannot be handled as a {kind}: {problem}')


def _report_fields(request: Request, kind: str, version: str, unknown: Iterable[str]) -> None:
    found = [*request.duplicate_fields, *(f"unknown field {quoted(path)}" for path in unknown)][:MAX_FIELD_WARNINGS]
    if request.field_validation == "Strict":
        raise _unreadable(request, kind, version, f"strict decoding error: {', '.join(found)}")
    if request.field_validation == "Warn":
        request.warnings += found


def _check_type(request: Request, body: Any, api_version: str, kind: str) -> None:
    version = api_version.rpartition("/")[2]
    if type(body) is not dict:
        raise _unreadable(request, kind, version, "it is not an object")
    if (given := body.get("apiVersion") or api_version) != api_version:
        why = f"the API version in the data ({given}) does not match the expected API version ({api_version})"
        raise _unreadable(request, kind, version, why) if request.verb == "patch" else ApiError.bad_request(why)
    if (given := body.get("kind") or kind) != kind:
        if not request.strategy.is_builtin and not request.subresource:
            problem = FieldError.invalid("kind", given, f"must be {kind}")
            raise ApiError.invalid(
                request.strategy.resource.group, str(given), str(dig(body, "metadata", "name")), [problem]
            )
        raise _unreadable(request, kind, version, f"its kind is {given}")


def _match_url(request: Request, metadata: Object) -> None:
    if not request.strategy.resource.namespaced:
        metadata.pop("namespace", None)
    elif metadata.setdefault("namespace", request.namespace) != request.namespace:
        why = "the namespace of the provided object does not match the namespace sent on the request"
        raise ApiError.bad_request(why)
    if request.name and request.verb != "create" and (name := metadata.get("name", "")) != request.name:
        raise ApiError.bad_request(
            f"the name of the object ({name}) does not match the name on the URL ({request.name})"
        )


def _without_managers(obj: Object) -> tuple[Object, Any]:
    metadata = obj.get("metadata")
    if type(metadata) is not dict or "managedFields" not in metadata:
        return obj, None
    metadata = dict(metadata)
    return {**obj, "metadata": metadata}, metadata.pop("managedFields")


def _check_size(body: Object, old: Object | None) -> None:
    """What the server adds may take an object past the limit. It can then still be changed, though not grown."""
    size = len(limits.encoded(body))
    if size > limits.MAX_BODY_BYTES and not (old and size <= len(orjson.dumps(_without_managers(old)[0]))):
        raise limits.too_large()


def read_object(request: Request, body: Any, old: Object | None = None) -> Object:
    """An object of the request's own kind, defaulted, that the caller may change.

    What it shares with `old` are its `managedFields`, and in a write of the status its `spec`, if they are unchanged.
    """
    resource = request.strategy.resource
    _check_type(request, body, resource.api_version, resource.kind)
    if not request.strategy.is_builtin and not (body.get("kind") and body.get("apiVersion")):
        raise _unreadable(request, resource.kind, resource.version, "Object 'Kind' or 'apiVersion' is missing")
    content, managers = _without_managers(body)
    _check_size(content, old)
    stored = old["metadata"].get("managedFields") if old else None
    if managers is not None and managers != stored:
        if len(limits.encoded(managers, limits.MAX_DEPTH + 2)) > limits.MAX_BODY_BYTES:
            raise limits.too_large()
        content, stored = with_metadata(content, managedFields=[{}] if managers == [] else managers), None
    spec = old.get("spec") if old and request.subresource == "status" else None
    if spec is not None and request.strategy.is_builtin and content.get("spec") == spec:
        content = {**content, "spec": None}
    else:
        spec = None
    try:
        decoded, unknown = request.strategy.decode(content)
    except Mismatch as mismatch:
        if request.patch_type == APPLY_PATCH:
            raise ApiError.unclassified(f"failed to convert new object to proper version: {mismatch}") from None
        raise _unreadable(request, resource.kind, resource.version, mismatch) from None
    if unknown or request.duplicate_fields:
        _report_fields(request, resource.kind, resource.version, unknown)
    # Stored text always starts with these two, so that a list can cut them off without decoding it.
    obj = {"kind": resource.kind, "apiVersion": resource.api_version, **decoded}
    if stored:
        obj["metadata"]["managedFields"] = stored
    if spec is not None:
        obj["spec"] = spec
    _match_url(request, obj["metadata"])
    if len(obj["metadata"].get("ownerReferences", ())) > 1:
        _drop_repeated_owners(request, obj["metadata"])
    return obj


def _drop_repeated_owners(request: Request, metadata: Object) -> None:
    owners: dict[frozenset[Any], Object] = {}
    repeated = []
    for owner in metadata["ownerReferences"]:
        if (identity := frozenset(owner.items())) in owners:
            repeated.append(owner["uid"])
        owners[identity] = owner
    if repeated:
        metadata["ownerReferences"] = list(owners.values())
        request.warnings.append(
            ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and "
            "may reject such requests as early as 1.24; please fix your requests; "
            f"duplicate UID(s) observed: {', '.join(repeated)}"
        )


def read_as(request: Request, body: Any, api_version: str, type_name: str) -> Object:
    """A subresource's body, such as a "core.v1.Binding"."""
    _, version, kind = type_name.split(".")
    _check_type(request, body, api_version, kind)
    unknown: list[str] = []
    try:
        obj: Object = decoder_for(shape_of(type_name))(body, unknown)
    except Mismatch as mismatch:
        raise _unreadable(request, kind, version, mismatch) from None
    if unknown or request.duplicate_fields:
        _report_fields(request, kind, version, unknown_fields(shape_of(type_name), body))
    _match_url(request, obj["metadata"])
    return obj
