from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.answers import answering
from kubesim.cli.asking import refuse_stdin_twice
from kubesim.cli.offline import Offline, offline_command
from kubesim.cli.progress import narration
from kubesim.simulation.reports import Report
from kubesim.simulation.sources.files import read_paths


@click.command("fit")
@click.option("--add", type=click.Path(), multiple=True, required=True, help="The manifests to try. May be repeated.")
@click.option("--node-template", type=click.Path(), help="If they do not fit, count how many such Nodes it takes.")
@options.scheduler_config
@offline_command
@answering
def command(offline: Offline, add: tuple[str, ...], node_template: str | None, scheduler_config: Path | None) -> Report:
    """Would these manifests run, where, and whom would they preempt? Exits with 1 if they would not."""
    from kubesim.simulation.questions.fit import fit
    from kubesim.simulation.questions.new_nodes import node_templates
    from kubesim.simulation.questions.wording import fit_report

    refuse_stdin_twice(offline, *add, node_template)
    additions = list(read_paths(add))
    templates = node_templates(read_paths([node_template]), node_template) if node_template else None
    cluster = offline.load(scheduler_config)
    with narration("trying the manifests") as say:
        return fit_report(fit(cluster, additions, templates, say), with_template=bool(templates))
