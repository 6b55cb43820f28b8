"""Responses in JSON, and every failure as a `Status`."""

import logging
from collections.abc import Iterable
from typing import Any

import orjson
import yaml
from aiohttp import web
from aiohttp.typedefs import Handler

from kubesim.kube.errors import ApiError, quoted

log = logging.getLogger(__name__)

JSON, YAML = "application/json", "application/yaml"
MAX_WARNING_LENGTH = 1024


def json_response(content: Any, status: int = 200, warnings: Iterable[str] = ()) -> web.Response:
    """`content` is a JSON value, or bytes that already hold one."""
    body = content if isinstance(content, bytes) else orjson.dumps(content)
    response = web.Response(body=body, status=status, headers={"Content-Type": JSON})
    add_warnings(response, warnings)
    return response


def add_warnings(response: web.StreamResponse, warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        printable = "".join(each if each.isprintable() else " " for each in warning[:MAX_WARNING_LENGTH])
        response.headers.add("Warning", f"299 - {quoted(printable)}")


def as_yaml(response: web.StreamResponse) -> web.StreamResponse:
    """What has been streamed stays JSON, which is YAML too."""
    if isinstance(response, web.Response) and isinstance(response.body, bytes):
        response.body = yaml.safe_dump(orjson.loads(response.body), allow_unicode=True).encode()
        response.content_type = YAML
    return response


def failure_response(error: ApiError, warnings: Iterable[str] = ()) -> web.Response:
    response = json_response(error.status(), error.code, warnings)
    if seconds := (error.details or {}).get("retryAfterSeconds"):
        response.headers["Retry-After"] = str(seconds)
    return response


@web.middleware
async def failures_as_status(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ApiError as error:
        return failure_response(error)
    except web.HTTPNotFound:
        return failure_response(ApiError.no_such_path())
    except web.HTTPMethodNotAllowed:
        return failure_response(ApiError.method_not_allowed())
    except web.HTTPRequestEntityTooLarge:
        return failure_response(ApiError.too_large(f"limit is {request.client_max_size}"))
    except web.HTTPClientError as error:
        return failure_response(ApiError(error.status, "BadRequest", error.text or error.reason))
    except web.RequestPayloadError as error:
        return failure_response(ApiError.bad_request(f"the body cannot be read: {error}"))
    except (RecursionError, orjson.JSONEncodeError):
        return failure_response(ApiError.bad_request("the object is nested too deeply"))
    except ConnectionError:
        return web.Response(status=499)  # The client has gone, and nobody reads this.
    except web.HTTPException:
        raise
    except Exception as error:
        log.exception("%s %s failed", request.method, request.path)
        return failure_response(ApiError(500, "InternalError", f"Internal error occurred: {error!r}"))
