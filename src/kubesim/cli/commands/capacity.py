from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.answers import answering
from kubesim.cli.asking import refuse_stdin_twice
from kubesim.cli.offline import Offline, offline_command
from kubesim.cli.progress import narration
from kubesim.simulation.reports import Report
from kubesim.simulation.sources.files import read_paths

MAX_COPIES = 150_000


@click.command("capacity")
@click.option("--pod", type=click.Path(), required=True, help="A file with a Pod, or a workload whose pod to copy.")
@click.option("--max", "most", type=click.IntRange(1, MAX_COPIES), default=MAX_COPIES, metavar="N", help="Stop at N.")
@options.scheduler_config
@offline_command
@answering
def command(offline: Offline, pod: str, most: int, scheduler_config: Path | None) -> Report:
    """How many more copies of this pod fit without preempting any, and what runs out?"""
    from kubesim.simulation.questions.capacity import capacity
    from kubesim.simulation.questions.wording import capacity_report

    refuse_stdin_twice(offline, pod)
    given = list(read_paths([pod]))
    cluster = offline.load(scheduler_config)
    with narration("settling the cluster") as say:
        return capacity_report(capacity(cluster, given, pod, most, say))
