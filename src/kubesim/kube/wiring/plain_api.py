"""The standard requests that any API server answers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp
import orjson

from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.kube.writes import Write

PAGE_SIZE = 500
WATCH_SECONDS = 300
SILENCE_SECONDS = 60  # past the time that an answer is due, the connection counts as lost
THROTTLED_ATTEMPTS = 10
_METHODS = {"get": "GET", "create": "POST", "update": "PUT", "patch": "PATCH", "delete": "DELETE"}


class PlainApi:
    """Every failure is an ApiError, and a lost connection is a 503."""

    def __init__(self, session: aiohttp.ClientSession, endpoint: Endpoint, agent: str) -> None:
        self._session, self._endpoint, self._agent = session, endpoint, agent

    async def get(self, path: str, query: dict[str, str] | None = None) -> Object:
        async with self._response("GET", path, query) as response:
            return await _content(response)

    async def perform(self, write: Write) -> Object:
        path = write.resource.path(quote(write.namespace, safe=""), quote(write.name, safe=""), write.subresource)
        async with self._response(_METHODS[write.verb], path, None, write.body, write.patch_type) as response:
            return await _content(response)

    async def list(self, resource: Resource) -> tuple[list[Object], str]:
        """The objects, and the version to watch from."""
        type_meta = {"kind": resource.kind, "apiVersion": resource.api_version}  # The items of a list lack these.
        objects: list[Object] = []
        query = {"limit": str(PAGE_SIZE)}
        while True:
            page = await self.get(resource.path(), query)
            objects += ({**type_meta, **item} for item in page["items"] or ())
            if not page["metadata"].get("continue"):
                return objects, page["metadata"]["resourceVersion"]
            query["continue"] = page["metadata"]["continue"]

    async def watch(self, resource: Resource, version: str) -> AsyncIterator[tuple[str, Object]]:
        """Each event's type and object, until the server ends the stream."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": version,
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        async with self._response("GET", resource.path(), query, due_seconds=WATCH_SECONDS) as response:
            unfinished = b""
            async for chunk in response.content.iter_any():  # aiohttp's own lines have a length limit.
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for event in map(orjson.loads, filter(None, lines)):
                    if event["type"] == "ERROR":
                        raise ApiError.from_status(event["object"])
                    yield event["type"], event["object"]

    @asynccontextmanager
    async def _response(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None,
        body: Any = None,
        media_type: str = "",
        due_seconds: int = 0,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"Accept": "application/json", "Content-Type": media_type or "application/json"}
        try:
            for attempts_left in reversed(range(THROTTLED_ATTEMPTS)):
                async with self._session.request(
                    method,
                    self._endpoint.url + path,
                    params=query,
                    data=None if body is None else orjson.dumps(body),
                    headers={**headers, "User-Agent": self._agent, **self._endpoint.headers()},
                    timeout=aiohttp.ClientTimeout(connect=SILENCE_SECONDS, sock_read=due_seconds + SILENCE_SECONDS),
                    allow_redirects=False,
                ) as response:
                    if response.status < 300:
                        yield response
                        return
                    pause = response.headers.get("Retry-After", "")
                    if not (response.status == 429 and pause.isdigit() and attempts_left):
                        raise await _failure(response)
                await asyncio.sleep(min(int(pause), SILENCE_SECONDS))
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            raise Unreachable(self._endpoint, error) from None


class Unreachable(ApiError):
    def __init__(self, endpoint: Endpoint, cause: Exception) -> None:
        super().__init__(503, "ServiceUnavailable", f"cannot reach {endpoint.url}: {str(cause) or 'no answer'}")


async def _content(response: aiohttp.ClientResponse) -> Object:
    """Empty for an answer that is not a JSON object."""
    try:
        content = orjson.loads(await response.read())
    except orjson.JSONDecodeError:
        return {}
    return content if isinstance(content, dict) else {}


async def _failure(response: aiohttp.ClientResponse) -> ApiError:
    message = f"{response.method} {response.url.path}: {response.status} {response.reason}"
    return ApiError.from_status({"message": message, **await _content(response), "code": response.status})
