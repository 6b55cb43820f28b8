"""What `up` and `apiserver` share: the flags of a listening socket, and what they print once ready."""

import shlex
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from shutil import which
from typing import Any

import click

from kubesim.cli.importing import summary_text
from kubesim.cli.options import EXISTING_FILE, setting, together
from kubesim.kube.wiring.endpoint import DEFAULT_PORT, DEFAULT_SERVER
from kubesim.simulation.access import AccessOptions
from kubesim.simulation.launch import Ready

_FLAGS = together(
    setting("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, metavar="N", help="0 picks a free one."),
    setting("--host", default="127.0.0.1", metavar="ADDRESS", help="Any but loopback gets TLS and a token."),
    setting("--kubeconfig-out", type=click.Path(dir_okay=False, path_type=Path), help="Write a kubeconfig here."),
    setting("--token-file", type=EXISTING_FILE, help="Require this token, instead of a generated one."),
    setting("--tls-cert", type=EXISTING_FILE, help="Serve this PEM certificate, instead of a generated one."),
    setting("--tls-key", type=EXISTING_FILE, help="Its key."),
    setting("--insecure", is_flag=True, help="No TLS and no token, on any address."),
    setting("--cors-origin", multiple=True, metavar="ORIGIN", help="Let pages of this origin call the API."),
)


def listening(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command `port`, `host`, `kubeconfig_out` and `access`."""

    @wraps(command)
    def with_access(**flags: Any) -> None:
        guards = (flags.pop(name) for name in ("insecure", "token_file", "tls_cert", "tls_key", "cors_origin"))
        command(access=AccessOptions(*guards), **flags)

    return _FLAGS(with_access)


def announce(ready: Ready, *, demo: bool = False, log: Path | None = None) -> None:
    if ready.exposed:
        click.echo("warning: with --insecure, anyone who can reach this port can read and change the cluster", err=True)
    if ready.summary:
        click.echo(summary_text(ready.summary))
    kubeconfig = f"--kubeconfig {shlex.quote(ready.kubeconfig)}"
    # An empty kubeconfig keeps kubectl from reading the user's own, and from sending its credentials here.
    for_kubectl = kubeconfig if ready.kubeconfig else f"--kubeconfig /dev/null --server {ready.url}"
    needs_login = ready.page != ready.url
    where = f" {kubeconfig}" if needs_login else "" if ready.url == DEFAULT_SERVER else f" --server {ready.url}"
    script = sys.argv[0]
    program = "kubesim" if script.endswith("__main__.py") or which("kubesim") == script else shlex.quote(script)
    lines = [f"kubesim is ready at {ready.url}", f"  kubectl {for_kubectl} get nodes,pods -o wide"]
    if needs_login:
        lines.append(f"  To log in to the page: {ready.page}")
    if demo:
        lines.append(f"  {program} explain train{where}")
    lines.append(f"Stop it with `{program} down{where}`. Its log is {log}" if log else "Ctrl-C stops it.")
    click.echo("\n".join(lines))
