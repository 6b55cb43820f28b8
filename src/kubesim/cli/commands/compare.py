from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.answers import answering
from kubesim.cli.offline import Offline, offline_command
from kubesim.cli.playing import load_script, reschedule_option
from kubesim.cli.progress import progress
from kubesim.simulation.reports import Report

MAX_SEEDS = 1000


@click.command("compare")
@click.option(
    "--scheduler-config",
    "files",
    type=options.EXISTING_FILE,
    multiple=True,
    required=True,
    help="A KubeSchedulerConfiguration. Repeat it; a single one is compared with the defaults.",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, MAX_SEEDS),
    default=3,
    show_default=True,
    metavar="N",
    help="Run each with N seeds, from --seed up.",
)
@reschedule_option
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Local processes to use.  [default: one a core]")
@click.option("--dask", metavar="ADDRESS", help="Run on the workers of this Dask scheduler instead.")
@offline_command
@answering
def command(
    offline: Offline, files: tuple[Path, ...], seeds: int, reschedule: bool, jobs: int | None, dask: str | None
) -> Report:
    """Run one workload under several scheduler configurations, side by side.

    The exit status is 1 if any run does not meet an expectation of a Scenario.
    """
    from kubesim.simulation.comparing.comparison_report import NOT_RESCHEDULED, NOTHING_TO_PLACE, comparison_report
    from kubesim.simulation.comparing.contenders import contenders_of
    from kubesim.simulation.comparing.trials import Trial, Workload
    from kubesim.simulation.comparing.workers import on_dask, on_local_processes
    from kubesim.simulation.scenarios.census import Census, node_today
    from kubesim.simulation.scenarios.playing import Outcome

    if jobs and dask:
        raise click.UsageError("give --jobs or --dask, not both")
    contenders = contenders_of(files, offline.settings(None))
    cluster, script = load_script(offline, files[0], reschedule)
    today, workload = Census(cluster.server.store, node_today).as_json(), Workload.of(cluster, script)
    runs = [(each, seed) for each in contenders for seed in range(offline.seed, offline.seed + seeds)]
    trials = [Trial(each.name, each.configuration, seed) for each, seed in runs]
    outcomes: dict[int, Outcome] = {}
    with progress(lambda: f"{len(outcomes)} of {len(trials)} runs done"):
        outcomes.update(on_dask(workload, trials, dask) if dask else on_local_processes(workload, trials, jobs))
    for number, (contender, seed) in enumerate(runs):
        contender.outcomes[seed] = outcomes[number]
    report = comparison_report(contenders, today, script, rescheduled=reschedule)
    for warning in (NOTHING_TO_PLACE, NOT_RESCHEDULED):
        if warning in report.caveats and offline.output == "json":
            click.echo(f"warning: {warning}", err=True)
    return report
