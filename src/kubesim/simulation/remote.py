"""Talks to a running simulator, for the commands."""

import http.client
import socket
import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.wiring.endpoint import Endpoint

TIMEOUT_SECONDS = 60


def connect(endpoint: Endpoint, timeout: float) -> http.client.HTTPConnection:
    address = urlsplit(endpoint.url)
    if address.scheme == "https":
        return http.client.HTTPSConnection(address.netloc, timeout=timeout, context=endpoint.tls)
    return http.client.HTTPConnection(address.netloc, timeout=timeout)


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

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, object] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Any:
        """The JSON answer, or None for any other. Raises ApiError for a failure."""
        target = self._address.path + path + (f"?{urlencode(query)}" if query else "")
        headers = {"Content-Type": "application/json", "User-Agent": "kubesim", **self._endpoint.headers()}
        try:
            with closing(connect(self._endpoint, timeout)) as connection:
                connection.request(method, target, None if body is None else orjson.dumps(body), headers)
                response = connection.getresponse()
                text = response.read()
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"cannot reach {self._endpoint.url}: {cause}. Is `kubesim up` running?") from None
        try:
            answer = orjson.loads(text)
        except ValueError:
            answer = None
        if response.status >= 300:
            status = answer if isinstance(answer, dict) else {"message": f"{method} {path}: {response.reason}"}
            raise ApiError.from_status({**status, "code": response.status})
        return answer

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
