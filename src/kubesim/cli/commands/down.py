from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.remote import Remote


@click.command("down")
@options.connection
def command(server: str | None, kubeconfig: Path | None) -> None:
    """Stop a running simulator."""
    Remote(options.endpoint_of(server, kubeconfig)).shut_down()
