"""The socket that the simulator listens on, and the kubeconfig that points at it."""

import errno
import os
import socket
from base64 import b64encode
from pathlib import Path

import yaml

from kubesim.kube.errors import UserError
from kubesim.simulation.access import Access

CONTEXT = "kubesim"
BACKLOG = 1024


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=BACKLOG
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"port {port} is in use; stop what holds it (`kubesim down`?) or pass --port") from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UserError(f"cannot listen on {host}:{port}: {cause}") from None


def url_of(listener: socket.socket, *, tls: bool = False) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def kubeconfig_text(url: str, access: Access | None = None) -> str:
    cluster, user = {"server": url}, {}
    if access and access.token:
        cluster["certificate-authority-data"], user["token"] = b64encode(access.certificate).decode(), access.token
        cluster |= {"tls-server-name": access.server_name} if access.server_name else {}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
        "users": [{"name": CONTEXT, "user": user}],
    }
    return yaml.safe_dump(kubeconfig, sort_keys=False)


def write_kubeconfig(path: Path, url: str, access: Access | None = None) -> None:
    """Replaces only an empty file, or one that an earlier run wrote."""
    try:
        if path.resolve() == (Path.home() / ".kube" / "config").resolve():
            raise UserError(f"--kubeconfig-out: kubesim never writes to {path}; name another file")
        if path.is_file() and not _is_ours(path.read_bytes()):
            raise UserError(
                f"--kubeconfig-out: {path} holds something other than a kubesim kubeconfig; name another file"
            )
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if access and access.token and path.is_file():
                path.chmod(0o600)  # It may have existed, open to others.
            file.write(kubeconfig_text(url, access))
    except OSError as error:
        raise UserError(f"--kubeconfig-out: cannot write {path}: {error.strerror}") from None


def _is_ours(content: bytes) -> bool:
    try:
        kubeconfig = yaml.safe_load(content)
        return kubeconfig is None or [each["name"] for each in kubeconfig["clusters"]] == [CONTEXT]
    except (yaml.YAMLError, KeyError, TypeError):
        return False
