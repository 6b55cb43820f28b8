from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.answers import answering
from kubesim.cli.offline import Offline, offline_command
from kubesim.cli.progress import narration
from kubesim.kube.errors import UserError
from kubesim.simulation.reports import Report


@click.command("drain")
@click.option("--node", "names", multiple=True, metavar="NAME", help="A node to lose. May be repeated.")
@click.option("-l", "--selector", default="", metavar="LABELS", help="Lose the nodes that match, such as a zone's.")
@options.scheduler_config
@offline_command
@answering
def command(offline: Offline, names: tuple[str, ...], selector: str, scheduler_config: Path | None) -> Report:
    """On a copy, lose these nodes: who moves where? Exits with 1 if a pod is blocked or left without a node."""
    from kubesim.simulation.questions.drain import chosen_nodes, drain
    from kubesim.simulation.questions.wording import drain_report

    if not names and not selector.strip():
        raise UserError("give --node NAME or -l SELECTOR")
    cluster = offline.load(scheduler_config)
    with narration("settling the cluster") as say:
        return drain_report(drain(cluster, chosen_nodes(cluster, names, selector), say))
