"""Request bodies, from bytes to JSON values."""

from typing import Any

import orjson
from aiohttp import web

from kubesim.apiserver import protobuf
from kubesim.kube.errors import ApiError
from kubesim.kube.writes import APPLY_PATCH, JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH
from kubesim.kube.yaml_text import load_yaml

MAX_BODY_BYTES = 3 * 2**20
OBJECT_TYPES = ("application/json", "application/yaml", protobuf.MEDIA_TYPE)
PATCH_TYPES = (JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, APPLY_PATCH)


def media_type(request: web.Request) -> str:
    """The Python client sends JSON without saying so."""
    return request.headers.get("Content-Type", "").partition(";")[0].strip().lower() or "application/json"


async def read_body(request: web.Request) -> Any:
    """None if the body is empty."""
    if (request.content_length or 0) > request.client_max_size:
        raise ApiError.too_large(f"limit is {request.client_max_size}")
    data = await request.read()
    if not data:
        return None
    given, accepted = media_type(request), PATCH_TYPES if request.method == "PATCH" else OBJECT_TYPES
    if given not in accepted:
        why = f"the body of the request was in an unknown format - accepted media types include: {', '.join(accepted)}"
        raise ApiError(415, "UnsupportedMediaType", why)
    try:
        if given == protobuf.MEDIA_TYPE:
            return protobuf.load_protobuf(data)
        return next(iter(load_yaml(data)), None) if given.endswith("yaml") else orjson.loads(data)
    except ValueError as error:
        raise ApiError.bad_request(f"the body is not valid {given}: {error}") from None
