"""The patch formats. None changes the object it is given; the result shares what the patch did not touch."""

from collections.abc import Iterable
from typing import Any

from kubesim.apiserver.patch.json_patch import json_patch
from kubesim.apiserver.patch.merge import merge_patch
from kubesim.apiserver.patch.strategic import strategic_patch
from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.writes import JSON_PATCH, STRATEGIC_PATCH


def unsupported_format(accepted: Iterable[str]) -> ApiError:
    why = f"the body of the request was in an unknown format - accepted media types include: {', '.join(accepted)}"
    return ApiError(415, "UnsupportedMediaType", why)


def apply_patch(request: Request, obj: Object) -> Any:
    """Takes a server-side apply for a merge, which is right only for an object as flat as a Scale."""
    if request.patch_type not in request.strategy.patch_types:
        raise unsupported_format(request.strategy.patch_types)
    if request.patch_type == JSON_PATCH:
        return json_patch(obj, request.body)
    if not isinstance(request.body, dict):
        raise ApiError.bad_request("error decoding patch: a merge patch must be an object")
    if request.patch_type == STRATEGIC_PATCH:
        return strategic_patch(obj, request.body, request.strategy.shape)
    return merge_patch(obj, request.body)
