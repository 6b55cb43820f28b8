import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from kubesim.cli import options
from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import endpoint_from_kubeconfig
from kubesim.simulation.process import interrupt_on_terminate
from kubesim.simulation.sources.cluster import ClusterReader
from kubesim.simulation.sources.filters import Filters
from kubesim.simulation.transfers import record


@click.command("record")
@options.real_cluster
@click.option("--path", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The file to write.")
@click.option("--duration", type=click.FloatRange(0, 10**8), metavar="SECONDS", help="Stop after this long.")
@options.filters
def command(
    from_kubeconfig: Path | None,
    context: str | None,
    path: Path,
    duration: float | None,
    namespaces: tuple[str, ...],
    selector: str,
    node_selector: str,
) -> None:
    """Write a live cluster's changes as JSON Lines, until interrupted."""
    if from_kubeconfig is None:
        raise UserError("give --from-kubeconfig FILE")
    filters = Filters(namespaces, selector, node_selector)
    reader = ClusterReader(endpoint_from_kubeconfig(from_kubeconfig, context), filters)
    logging.basicConfig(format="%(message)s")
    with interrupt_on_terminate(), suppress(KeyboardInterrupt):
        record(reader, path, duration, partial(click.echo, err=True))
