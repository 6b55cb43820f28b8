import sys
from pathlib import Path

import click
import orjson

from kubesim.cli import options
from kubesim.cli.plain_text import table_text
from kubesim.simulation.remote import Remote


@click.command("differences")
@click.option("-o", "--output", type=click.Choice(["text", "json"]), default="text")
@options.connection
def command(output: str, server: str | None, kubeconfig: Path | None) -> None:
    """List the imported pods that kubesim placed differently from the real cluster. Exits with 1 if there are any."""
    answer = Remote(options.endpoint_of(server, kubeconfig)).request("GET", "/kubesim/v1/differences")
    rows = [
        [pod["namespace"], pod["name"], pod["originalNode"] or "(Pending)", pod["node"] or "(Pending)"]
        for pod in answer["pods"]
    ]
    if output == "json":
        click.echo(orjson.dumps(answer))
    else:
        click.echo(table_text([["NAMESPACE", "POD", "REAL CLUSTER", "KUBESIM"], *rows]) if rows else "No pod differs.")
    sys.exit(bool(rows))
