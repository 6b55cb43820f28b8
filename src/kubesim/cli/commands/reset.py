from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.remote import Remote


@click.command("reset")
@options.connection
def command(server: str | None, kubeconfig: Path | None) -> None:
    """Empty a running simulator, and bring back the scheduler configuration it started with."""
    Remote(options.endpoint_of(server, kubeconfig)).request("PUT", "/api/v1/reset")
