import sys
from functools import partial
from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.serving import announce, listening
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.access import AccessOptions
from kubesim.simulation.address import listen
from kubesim.simulation.detach import Detached, start_detached
from kubesim.simulation.launch import Contents, run_cluster
from kubesim.simulation.settings import CONTROLLERS, SCHEDULER, Settings

MAX_NODES = 100_000


@click.command("up")
@listening
@options.setting("--nodes", type=click.IntRange(0, MAX_NODES), default=0, metavar="N", help="Start with N ready nodes.")
@options.setting("--demo", is_flag=True, help="Start with a few nodes and pods, one of them Pending.")
@options.setting("-f", "--filename", "paths", type=click.Path(), multiple=True, help=options.PATHS_HELP)
@options.setting("--allow-extenders", is_flag=True, help=options.EXTENDERS_HELP)
@options.setting("--replay", type=options.EXISTING_FILE, help="Play this recording by its timestamps.")
@options.setting("--speed", type=float, default=1, metavar="N", help="Play the recording N times as fast.")
@options.data_dir
@options.setting("--detach", is_flag=True, help="Run in the background, and return once ready.")
@options.setting("--no-scheduler", is_flag=True, help="Leave scheduling to a scheduler of your own.")
@options.setting("--no-controllers", is_flag=True, help="Run no controllers and no fake kubelet.")
@options.controllers
@options.scheduler_config
@options.plugins
@options.annotations
@options.seed
def command(
    port: int,
    host: str,
    kubeconfig_out: Path | None,
    access: AccessOptions,
    nodes: int,
    demo: bool,
    paths: tuple[str, ...],
    allow_extenders: bool,
    replay: Path | None,
    speed: float,
    data_dir: Path | None,
    detach: bool,
    no_scheduler: bool,
    no_controllers: bool,
    controllers: str,
    scheduler_config: Path | None,
    plugins: tuple[Path, ...],
    annotations: str,
    seed: int,
) -> None:
    """Run a cluster: API server, scheduler and controllers."""
    if not speed > 0 or (speed != 1 and not replay):
        raise click.BadParameter("it takes a number above 0, and needs --replay", param_hint="--speed")
    components = tuple(name for name, off in ((SCHEDULER, no_scheduler), (CONTROLLERS, no_controllers)) if not off)
    settings = Settings(seed, components, SchedulerOptions(seed, annotations, scheduler_config, plugins), controllers)
    contents = Contents(nodes, demo, paths, allow_extenders, data_dir, replay, speed)
    if detached := Detached.of_this_process():
        return run_cluster(detached.listener, access, kubeconfig_out, settings, contents, detached.report_ready)
    with listen(host, port) as listener:
        if detach:
            ready, log = start_detached(listener, sys.argv[1:])
            announce(ready, demo=demo, log=log)
        else:
            run_cluster(listener, access, kubeconfig_out, settings, contents, partial(announce, demo=demo))
