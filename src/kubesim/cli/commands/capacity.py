from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.answers import give_answer
from kubesim.cli.offline import Offline, offline_command
from kubesim.simulation.sources.files import read_paths

MAX_COPIES = 150_000


@click.command("capacity")
@click.option("--pod", type=click.Path(), required=True, help="A file with a Pod, or a workload whose pod to copy.")
@click.option("--max", "most", type=click.IntRange(1, MAX_COPIES), default=MAX_COPIES, metavar="N", help="Stop at N.")
@options.scheduler_config
@offline_command
def command(offline: Offline, pod: str, most: int, scheduler_config: Path | None) -> None:
    """How many more copies of this pod fit without preempting any, and what runs out?"""
    from kubesim.simulation.questions.capacity import capacity
    from kubesim.simulation.questions.wording import capacity_report

    given = list(read_paths([pod]))
    give_answer(offline, capacity_report(capacity(offline.load(scheduler_config), given, pod, most)))
