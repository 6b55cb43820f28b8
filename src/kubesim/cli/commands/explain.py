from pathlib import Path
from urllib.parse import quote

import click
import orjson

from kubesim.cli import options
from kubesim.simulation.remote import Remote


@click.command("explain")
@click.argument("pod")
@click.option("-n", "--namespace", default="default", show_default=True)
@options.connection
def command(pod: str, namespace: str, server: str | None, kubeconfig: Path | None) -> None:
    """Say why a pod landed where it did, or why it is Pending."""
    path = f"/kubesim/v1/namespaces/{quote(namespace, safe='')}/pods/{quote(pod, safe='')}/explanation"
    explanation = Remote(options.endpoint_of(server, kubeconfig)).request("GET", path)
    click.echo(orjson.dumps(explanation, option=orjson.OPT_INDENT_2))
