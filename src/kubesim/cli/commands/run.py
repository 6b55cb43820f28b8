from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kubesim.cli import options
from kubesim.cli.answers import answering
from kubesim.cli.offline import Offline, offline_command
from kubesim.cli.playing import load_script, reschedule_option
from kubesim.cli.progress import progress
from kubesim.simulation.reports import Report, duration_text

if TYPE_CHECKING:
    from kubesim.simulation.scenarios.tracker import Tracker


@click.command("run")
@options.scheduler_config
@reschedule_option
@offline_command
@answering
def command(offline: Offline, scheduler_config: Path | None, reschedule: bool) -> Report:
    """Load files, play any Scenario or recording among them, and say where the pods end up.

    The exit status is 1 if an expectation of a Scenario is not met.
    """
    from kubesim.simulation.scenarios.playing import play
    from kubesim.simulation.scenarios.run_report import run_report
    from kubesim.simulation.scenarios.tracker import Tracker

    cluster, script = load_script(offline, scheduler_config, reschedule)
    tracker = Tracker(cluster.server.store, cluster.clock)
    with progress(partial(_standing, tracker)):
        outcome = play(cluster, script, tracker)
    return run_report(cluster.server.store, outcome)


def _standing(tracker: "Tracker") -> str:
    return f"at {duration_text(int(tracker.elapsed))}: {tracker.placed:,} pods placed, {tracker.pending:,} waiting"
