import sys
from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.exporting import write_export
from kubesim.simulation.remote import Remote


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.option("--redact", is_flag=True, help="Leave out Secrets, ConfigMap data, environment values and arguments.")
@options.connection
def command(file: str, redact: bool, server: str | None, kubeconfig: Path | None) -> None:
    """Write the simulator's objects and scheduler configuration to FILE, or to standard output."""
    remote = Remote(options.endpoint_of(server, kubeconfig))
    with remote.exchange("GET", "/api/v1/export", query={"redact": redact}) as chunks:
        if file == "-":
            sys.stdout.buffer.writelines(chunks)
        else:
            write_export(chunks, Path(file))
