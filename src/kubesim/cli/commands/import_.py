import logging
import sys
from contextlib import suppress
from pathlib import Path

import click
import orjson

from kubesim.cli import options
from kubesim.cli.importing import summary_text, with_progress
from kubesim.cli.sources import open_source
from kubesim.kube.errors import UserError
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.process import interrupt_on_terminate
from kubesim.simulation.remote import Remote
from kubesim.simulation.sources.filters import Filters
from kubesim.simulation.sources.following import Follower
from kubesim.simulation.transfers import keep_in_sync, send_import


@click.command("import")
@options.paths
@options.real_cluster
@click.option("--sync", is_flag=True, help="Keep following the live cluster, until interrupted.")
@options.filters
@click.option("--replace", is_flag=True, help="Empty the simulator first.")
@click.option("--merge", is_flag=True, help="Keep the simulator's other nodes.")
@click.option("--reschedule", is_flag=True, help="Unbind the pods that are not tied to a node, and place them afresh.")
@click.option("--run-cronjobs", is_flag=True, help="Let imported CronJobs make Jobs.")
@click.option("--allow-extenders", is_flag=True, help=options.EXTENDERS_HELP)
@click.option("-o", "--output", type=click.Choice(["text", "json"]), default="text")
@options.connection
def command(
    paths: tuple[str, ...],
    from_kubeconfig: Path | None,
    context: str | None,
    sync: bool,
    namespaces: tuple[str, ...],
    selector: str,
    node_selector: str,
    replace: bool,
    merge: bool,
    reschedule: bool,
    run_cronjobs: bool,
    allow_extenders: bool,
    output: str,
    server: str | None,
    kubeconfig: Path | None,
) -> None:
    """Bring a dump, manifests or a live cluster into a running simulator.

    Exits with 1 if some object was refused; the others are imported.
    """
    if replace and merge:
        raise UserError("give --replace or --merge, not both")
    items, reader = open_source(paths, from_kubeconfig, context, Filters(namespaces, selector, node_selector))
    endpoint = options.endpoint_of(server, kubeconfig)
    if sync and (reader is None or reader.endpoint.url == endpoint.url):
        raise UserError("--sync needs --from-kubeconfig, and a cluster other than the simulator itself")
    remote, follower = Remote(endpoint), Follower(reader) if sync and reader else None
    mode = Mode.REPLACE if replace else Mode.MERGE if merge else Mode.CAUTIOUS
    items = with_progress(follower.remembering(items) if follower else items)
    summary = send_import(remote, items, ImportOptions(mode, reschedule, sync, run_cronjobs, allow_extenders))
    click.echo(orjson.dumps(summary) if output == "json" else summary_text(summary))
    if follower:
        click.echo("Following the cluster; Ctrl-C stops. `kubesim differences` lists where we differ.", err=True)
        logging.basicConfig(format="%(message)s")
        with interrupt_on_terminate(), suppress(KeyboardInterrupt):
            keep_in_sync(remote, follower)
    sys.exit(any(each["refused"] for each in summary["skipped"]))
