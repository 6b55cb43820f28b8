"""One blocking JSON request to an extender. It uses no proxy and follows no redirect."""

import base64
import http.client
import socket
import ssl
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson

from kubesim.kube.objects import Object

MAX_REPLY_BYTES = 256 * 2**20
MAX_SECONDS = 24 * 3600


class ExtenderError(Exception):
    pass


def tls_context(tls: Object, *, enable_https: bool) -> ssl.SSLContext:
    """Raises OSError or ValueError."""
    authority, certificate, key = (_material(tls, name) for name in ("ca", "cert", "key"))
    if authority and tls.get("insecure"):
        raise ValueError("specifying a root certificates file with the insecure flag is not allowed")
    if bool(certificate) != bool(key):
        raise ValueError("a client certificate and its key must be given together")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority:
        context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    elif enable_https or tls.get("insecure"):  # kube-scheduler too checks nothing for enableHTTPS without a CA.
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        context.load_default_certs()
    if certificate:
        with tempfile.TemporaryDirectory() as folder:  # ssl reads keys only from files.
            (pair := Path(folder, "client.pem")).write_bytes(certificate + b"\n" + key)
            context.load_cert_chain(pair, password="")
    return context


def _material(tls: Object, name: str) -> bytes:
    if data := tls.get(f"{name}Data"):
        return base64.b64decode(data)
    return Path(file).read_bytes() if (file := tls.get(f"{name}File")) else b""


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def post(url: str, content: Object, seconds: float, tls: ssl.SSLContext | None, server_name: str) -> tuple[int, Any]:
    """The status, and with 200 the reply. Raises ExtenderError. `seconds` bounds the whole exchange."""
    expired = threading.Event()
    try:
        if not is_http_url(url):
            raise ValueError("not an http or https URL")
        status, body = _exchange(url, orjson.dumps(content), min(seconds, MAX_SECONDS), tls, server_name, expired)
        if len(body) > MAX_REPLY_BYTES:
            raise ValueError(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MiB")
        return status, orjson.loads(body) if status == 200 else None
    except (OSError, ValueError, http.client.HTTPException) as error:
        why = f"the reply is not JSON: {error}" if isinstance(error, orjson.JSONDecodeError) else str(error)[:200]
        if expired.is_set() or isinstance(error, TimeoutError):
            why = f"no reply within {seconds:g}s (httpTimeout)"
        raise ExtenderError(f'Post "{url}": {why}') from None


def _exchange(
    url: str, body: bytes, seconds: float, tls: ssl.SSLContext | None, server_name: str, expired: threading.Event
) -> tuple[int, bytes]:
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or (443 if tls else 80)
    with ExitStack() as cleanup:
        channel = cleanup.enter_context(socket.create_connection((host, port), seconds))
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        twin = cleanup.enter_context(channel.dup())

        def cut() -> None:
            """A socket's own time-out never ends a reply that keeps trickling in."""
            expired.set()
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        watchdog = threading.Timer(seconds, cut)
        watchdog.daemon = True
        watchdog.start()
        cleanup.callback(watchdog.cancel)
        connection = http.client.HTTPConnection(host, port)
        cleanup.callback(connection.close)
        connection.sock = tls.wrap_socket(channel, server_hostname=server_name or host) if tls else channel
        target = parts.path + (f"?{parts.query}" if parts.query else "")
        connection.request("POST", target, body, {"Content-Type": "application/json"})
        with connection.getresponse() as response:
            return response.status, response.read(MAX_REPLY_BYTES + 1) if response.status == 200 else b""
