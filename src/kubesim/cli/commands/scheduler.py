from pathlib import Path

import click

from kubesim.cli import options
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.component_process import run_component_process
from kubesim.simulation.settings import SCHEDULER, Settings


@click.command("scheduler")
@options.connection
@options.scheduler_config
@options.plugins
@options.annotations
@options.seed
@click.option("--allow-real-cluster", is_flag=True, help="Bind and preempt pods even on a server that is not kubesim.")
def command(
    server: str | None,
    kubeconfig: Path | None,
    scheduler_config: Path | None,
    plugins: tuple[Path, ...],
    annotations: str,
    seed: int,
    allow_real_cluster: bool,
) -> None:
    """Run the scheduler alone, against a running API server."""
    settings = Settings(seed, scheduler=SchedulerOptions(seed, annotations, scheduler_config, plugins))
    run_component_process(SCHEDULER, settings, options.endpoint_of(server, kubeconfig), allow_real=allow_real_cluster)
