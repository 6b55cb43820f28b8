from pathlib import Path
from urllib.parse import quote

import click
import orjson

from kubesim.cli import options
from kubesim.cli.explanation_text import explanation_lines
from kubesim.cli.page import terminal_width
from kubesim.kube.errors import UserError
from kubesim.simulation.remote import Remote


@click.command("explain")
@click.argument("pod")
@click.option("-n", "--namespace", default="default", show_default=True, help="The pod's namespace.")
@click.option("--node", metavar="NAME", help="Also say why not, or why, this node.")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Nodes in each list; 0 for all.  [default: 10]")
@click.option("--timings", is_flag=True, help="Show the time of each plugin at each extension point.")
@click.option("-o", "--output", type=click.Choice(["text", "json"]), default="text", show_default=True)
@options.connection
def command(
    pod: str,
    namespace: str,
    node: str | None,
    limit: int | None,
    timings: bool,
    output: str,
    server: str | None,
    kubeconfig: Path | None,
) -> None:
    """Say why a pod landed where it did, or why it is Pending and what would place it."""
    kind, slash, name = pod.rpartition("/")
    if not name or not namespace or (slash and kind.lower() not in ("pod", "pods", "po")):
        raise UserError(f"{pod!r} does not name a pod: give NAME or pod/NAME, and its namespace with -n")
    path = f"/kubesim/v1/namespaces/{quote(namespace, safe='')}/pods/{quote(name, safe='')}/explanation"
    query = {key: value for key, value in (("node", node), ("limit", limit)) if value is not None}
    explanation = Remote(options.endpoint_of(server, kubeconfig)).request("GET", path, query=query)
    if output == "json":
        click.echo(orjson.dumps(explanation, option=orjson.OPT_INDENT_2))
    else:
        click.echo("\n".join(explanation_lines(explanation, terminal_width(), timings=timings)))
