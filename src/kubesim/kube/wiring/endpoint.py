"""Where an API server is, and how to be let in."""

import logging
import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kubesim.kube.errors import UserError

DEFAULT_PORT = 1212
DEFAULT_SERVER = f"http://127.0.0.1:{DEFAULT_PORT}"


@dataclass(frozen=True)
class Endpoint:
    url: str
    tls: ssl.SSLContext | None = None
    headers: Callable[[], dict[str, str]] = dict  # a function, because credentials expire


class _NamedContext(ssl.SSLContext):
    """Expects a kubeconfig's `tls-server-name` in the certificate, whatever address a client library dials."""

    server_name: str | None = None

    def wrap_socket(self, *args: Any, **options: Any) -> ssl.SSLSocket:
        return super().wrap_socket(*args, **self._named(options))

    def wrap_bio(self, *args: Any, **options: Any) -> ssl.SSLObject:
        return super().wrap_bio(*args, **self._named(options))

    def _named(self, options: dict[str, Any]) -> dict[str, Any]:
        return {**options, "server_hostname": self.server_name} if self.server_name else options


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username)
    except ValueError:
        return False


def endpoint_at(url: str) -> Endpoint:
    if not _is_address(url):
        raise UserError(f"--server: {url!r} is not an address such as {DEFAULT_SERVER}")
    return Endpoint(url.rstrip("/"))


class _RaisingHandler(logging.Handler):
    """The loader only logs a credential plugin's failure, and would go on as an anonymous user."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.module == "kube_config":
            raise UserError(f"its credential plugin failed: {record.getMessage().rpartition('failed: ')[2]}")


def _tls_of(settings: Any) -> ssl.SSLContext:
    tls = _NamedContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.server_name = settings.tls_server_name
    if settings.ssl_ca_cert:
        tls.load_verify_locations(settings.ssl_ca_cert)
    else:
        tls.load_default_certs()
    if not settings.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if settings.cert_file:
        tls.load_cert_chain(settings.cert_file, settings.key_file)
    return tls


def endpoint_from_kubeconfig(path: Path, context: str | None = None) -> Endpoint:
    from kubernetes import client, config  # Slow to import, and most runs never need it.

    settings, handler = client.Configuration(), _RaisingHandler(logging.ERROR)
    settings.proxy = None  # It starts as the environment's.
    logging.root.addHandler(handler)
    try:
        config.load_kube_config(os.fspath(path), context, client_configuration=settings, persist_config=False)
        if not _is_address(settings.host):  # Not quoted, since it may hold a password.
            raise UserError("its server must have the form https://host:port")
        if settings.proxy:
            raise UserError("proxy-url is not supported; run `kubectl proxy`, and name that as the server")
        tls = _tls_of(settings) if settings.host.startswith("https") else None
    except Exception as error:  # The loader raises whatever its parsers and credential plugins do.
        cause = getattr(error, "problem", None) or error  # A YAML error's full text would quote credentials.
        raise UserError(f"{path}: not a usable kubeconfig: {' '.join(str(cause).split())}") from None
    finally:
        logging.root.removeHandler(handler)

    def headers() -> dict[str, str]:
        # A token's file often ends in a newline, and the HTTP library's refusal of that would quote the token.
        found = {each["key"]: each["value"].strip() for each in settings.auth_settings().values() if each["value"]}
        if not all(value.isascii() and value.isprintable() for value in found.values()):
            raise UserError(f"{path}: the token holds a line break, or another character that cannot be sent")
        return found

    return Endpoint(settings.host.rstrip("/"), tls, headers)
