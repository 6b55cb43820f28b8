"""The API server under test, reached by HTTP or through kubectl."""

from __future__ import annotations

import http.client
import json
import os
import ssl
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tools.controlplane import BIN, ControlPlane, write_kubeconfig

JSON = "application/json"
HTTP_TIMEOUT = 5  # the reference holds a create for 2 s while its CRD is new
KUBECTL_TIMEOUT = 15


class NoAnswer(Exception):
    """The server refused the connection, dropped it or stayed silent."""


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: bytes | None = None
    content_type: str = JSON
    accept: str = JSON


@dataclass(frozen=True)
class Response:
    code: int
    body: Any
    warnings: list[str] = field(default_factory=list)


@contextmanager
def expecting_answer() -> Iterator[None]:
    try:
        yield
    except (OSError, http.client.HTTPException, subprocess.TimeoutExpired) as error:
        raise NoAnswer(f"no answer ({type(error).__name__})") from error


def decode(data: bytes) -> Any:
    """The JSON value, or the plain text if it is not JSON."""
    try:
        return json.loads(data)
    except ValueError:
        return data.decode(errors="replace")


class Exchange:
    """A request whose response headers have arrived."""

    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self._connection = connection
        self._response = connection.getresponse()
        self.code = self._response.status

    def read_all(self) -> Response:
        with expecting_answer():
            return Response(self.code, decode(self._response.read()), self._response.headers.get_all("Warning", []))

    def read_event(self) -> Any:
        """The next watch event, or None once the server has ended the stream."""
        with expecting_answer():
            line = self._response.readline()
        return decode(line) if line else None

    def close(self) -> None:
        self._response.close()
        self._connection.close()


@dataclass(frozen=True)
class Server:
    url: str
    token: str = ""
    tls: ssl.SSLContext | None = None

    def open(self, request: Request) -> Exchange:
        headers = {"Accept": request.accept, "User-Agent": "conformance/1"}
        if request.body is not None:
            headers["Content-Type"] = request.content_type
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        connection = self._connection()
        with expecting_answer():
            connection.request(request.method, request.path, request.body, headers)
            return Exchange(connection)

    def send(self, request: Request) -> Response:
        with closing(self.open(request)) as exchange:
            return exchange.read_all()

    def kubectl(self, arguments: Sequence[str], stdin: str, scratch: Path) -> subprocess.CompletedProcess[str]:
        if not (BIN / "kubectl").exists():
            raise SystemExit(f"no kubectl in {BIN}: tools/controlplane.py says how to install it")
        kubeconfig = write_kubeconfig(scratch / "kubeconfig", self.url, self.token)
        command = [BIN / "kubectl", f"--kubeconfig={kubeconfig}", f"--cache-dir={scratch / 'cache'}", *arguments]
        environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(scratch), "TMPDIR": str(scratch)}
        with expecting_answer():
            return subprocess.run(
                command,
                input=stdin,
                env=environment,
                cwd=scratch,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=KUBECTL_TIMEOUT,
            )

    def _connection(self) -> http.client.HTTPConnection:
        address = urlsplit(self.url)
        if address.scheme == "https":
            return http.client.HTTPSConnection(address.netloc, timeout=HTTP_TIMEOUT, context=self.tls)
        return http.client.HTTPConnection(address.netloc, timeout=HTTP_TIMEOUT)


@contextmanager
def reference_server() -> Iterator[Server]:
    with ControlPlane() as plane:
        yield Server(plane.url, plane.token, plane.tls)
