"""Talks to a running simulator, for the commands."""

import http.client
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.wiring.endpoint import Endpoint

TIMEOUT_SECONDS = 60
CHUNK_BYTES = 2**20


def connect(endpoint: Endpoint, timeout: float) -> http.client.HTTPConnection:
    address = urlsplit(endpoint.url)
    if address.scheme == "https":
        return http.client.HTTPSConnection(address.netloc, timeout=timeout, context=endpoint.tls)
    return http.client.HTTPConnection(address.netloc, timeout=timeout)


def _json_or_none(text: bytes) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        return None


class Remote:
    def __init__(self, endpoint: Endpoint) -> None:
        """Refuses a server that is not kubesim, having sent it nothing but `GET /version`."""
        self._endpoint = endpoint
        self._address = urlsplit(endpoint.url)
        try:
            version = self.request("GET", "/version")
        except ApiError:
            version = None
        if not (isinstance(version, dict) and str(version.get("gitVersion")).endswith("+kubesim")):
            raise UserError(f"{endpoint.url} is not a kubesim server")

    @contextmanager
    def exchange(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None = None,
        *,
        query: Mapping[str, object] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Iterator[Iterator[bytes]]:
        """The answer in chunks. Raises ApiError for a failure."""
        target = self._address.path + path + (f"?{urlencode(query)}" if query else "")
        headers = {"Content-Type": "application/json", "User-Agent": "kubesim", **self._endpoint.headers()}
        with closing(connect(self._endpoint, timeout)) as connection:
            with self._reaching():
                with suppress(BrokenPipeError, ConnectionResetError):  # The server may refuse before it has read all.
                    connection.request(method, target, body, headers)
                response = connection.getresponse()
                if response.status >= 300:
                    status = _json_or_none(response.read())
                    status = status if isinstance(status, dict) else {"message": f"{method} {path}: {response.reason}"}
                    raise ApiError.from_status({**status, "code": response.status})
            yield self._chunks(response)

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, object] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Any:
        """The JSON answer, or None for any other. `body` is a JSON value, or an iterator of bytes."""
        data = body if body is None or isinstance(body, Iterator) else orjson.dumps(body)
        with self.exchange(method, path, data, query=query, timeout=timeout) as chunks:
            return _json_or_none(b"".join(chunks))

    def _chunks(self, response: http.client.HTTPResponse) -> Iterator[bytes]:
        with self._reaching():
            while chunk := response.read(CHUNK_BYTES):
                yield chunk

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"cannot reach {self._endpoint.url}: {cause}. Is `kubesim up` running?") from None

    def shut_down(self) -> None:
        """Returns once the port is free."""
        self.request("POST", "/kubesim/v1/shutdown")
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            try:
                socket.create_connection((self._address.hostname, connect(self._endpoint, 1).port), 1).close()
            except OSError:
                return
            time.sleep(0.02)
        raise UserError(f"{self._endpoint.url} was told to stop, but still answers")
