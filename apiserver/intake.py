"""Reads a request's body as an object of the resource that its URL names."""

from collections.abc import Iterable
from typing import Any

from kubesim.apiserver.decoding import Mismatch, decoder_for, unknown_fields
from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError, FieldError, quoted
from kubesim.kube.objects import Object
from kubesim.kube.schema import shape_of

MAX_FIELD_WARNINGS = 100


def _unreadable(request: Request, kind: str, version: str, problem: object) -> ApiError:
    if request.verb == "patch":
        return ApiError.invalid("", "", "", [FieldError.invalid("patch", "", str(problem))])
    return ApiError.bad_request(f'{kind} in version "{version}" cannot be handled as a {kind}: {problem}')


def _report_fields(request: Request, kind: str, version: str, unknown: Iterable[str]) -> None:
    found = [f"duplicate field {quoted(path)}" for path in request.duplicate_fields]
    found = [*found, *(f"unknown field {quoted(path)}" for path in unknown)][:MAX_FIELD_WARNINGS]
    if request.field_validation == "Strict":
        raise _unreadable(request, kind, version, f"strict decoding error: {', '.join(found)}")
    if request.field_validation == "Warn":
        request.warnings += found


def _check_type(body: Any, api_version: str, kind: str) -> None:
    if type(body) is not dict:
        raise ApiError.bad_request(f"the body must be an object, of kind {kind}")
    if (given := body.get("apiVersion") or api_version) != api_version:
        why = f"the API version in the data ({given}) does not match the expected API version ({api_version})"
        raise ApiError.bad_request(why)
    if (given := body.get("kind") or kind) != kind:
        version = api_version.rpartition("/")[2]
        raise ApiError.bad_request(f'{given} in version "{version}" cannot be handled as a {kind}')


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


def read_object(request: Request, body: Any) -> Object:
    """An object of the request's own kind, defaulted, that the caller may change."""
    resource = request.strategy.resource
    _check_type(body, resource.api_version, resource.kind)
    try:
        decoded, unknown = request.strategy.decode(body)
    except Mismatch as mismatch:
        raise _unreadable(request, resource.kind, resource.version, mismatch) from None
    if unknown or request.duplicate_fields:
        _report_fields(request, resource.kind, resource.version, unknown)
    # Stored text always starts with these two, so that a list can cut them off without decoding it.
    obj = {"kind": resource.kind, "apiVersion": resource.api_version, **decoded}
    _match_url(request, obj["metadata"])
    return obj


def read_as(request: Request, body: Any, api_version: str, type_name: str) -> Object:
    """A subresource's body, such as a "core.v1.Binding"."""
    _, version, kind = type_name.split(".")
    _check_type(body, api_version, kind)
    unknown: list[str] = []
    try:
        obj: Object = decoder_for(shape_of(type_name))(body, unknown)
    except Mismatch as mismatch:
        raise _unreadable(request, kind, version, mismatch) from None
    if unknown or request.duplicate_fields:
        _report_fields(request, kind, version, unknown_fields(shape_of(type_name), body))
    _match_url(request, obj["metadata"])
    return obj
