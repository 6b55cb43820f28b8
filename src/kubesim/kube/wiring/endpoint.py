"""Where an API server is, and how to be let in."""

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


def endpoint_at(url: str) -> Endpoint:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UserError(f"--server: {url!r} is not an address such as {DEFAULT_SERVER}")
    return Endpoint(url.rstrip("/"))


def endpoint_from_kubeconfig(path: Path, context: str | None = None) -> Endpoint:
    from kubernetes import client, config  # Slow to import, and most runs never need it.

    settings = client.Configuration()
    try:
        config.load_kube_config(os.fspath(path), context, client_configuration=settings, persist_config=False)
        tls = None
        if settings.host.startswith("https"):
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
    except Exception as error:  # The loader raises whatever its parsers and credential plugins do.
        cause = getattr(error, "problem", None) or error  # A YAML error's full text would quote credentials.
        raise UserError(f"{path}: not a usable kubeconfig: {cause}") from None

    def headers() -> dict[str, str]:
        return {each["key"]: each["value"] for each in settings.auth_settings().values() if each["value"]}

    return Endpoint(settings.host.rstrip("/"), tls, headers)
