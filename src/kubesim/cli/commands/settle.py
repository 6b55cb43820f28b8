from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.remote import TIMEOUT_SECONDS, Remote


@click.command("settle")
@options.connection
@click.option("--timeout", type=click.FloatRange(0, 86400), default=300, show_default=True, metavar="SECONDS")
def command(server: str | None, kubeconfig: Path | None, timeout: float) -> None:
    """Wait until the scheduler and the controllers have nothing left to do."""
    remote = Remote(options.endpoint_of(server, kubeconfig))
    remote.request("POST", "/kubesim/v1/settle", query={"timeout": timeout}, timeout=timeout + TIMEOUT_SECONDS)
