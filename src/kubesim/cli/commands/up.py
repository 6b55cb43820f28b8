import shlex
import sys
from functools import partial
from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.importing import summary_text
from kubesim.kube.objects import Object
from kubesim.kube.wiring.endpoint import DEFAULT_SERVER
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.address import listen, url_of, write_kubeconfig
from kubesim.simulation.detach import Detached, start_detached
from kubesim.simulation.launch import Contents, run_cluster
from kubesim.simulation.settings import CONTROLLERS, SCHEDULER, Settings

MAX_NODES = 100_000


@click.command("up")
@options.listening
@options.setting("--nodes", type=click.IntRange(0, MAX_NODES), default=0, metavar="N", help="Start with N ready nodes.")
@options.setting("--demo", is_flag=True, help="Start with a few nodes and pods, one of them Pending.")
@options.setting("-f", "--filename", "paths", type=click.Path(), multiple=True, help=options.PATHS_HELP)
@options.setting("--allow-extenders", is_flag=True, help=options.EXTENDERS_HELP)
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
    nodes: int,
    demo: bool,
    paths: tuple[str, ...],
    allow_extenders: bool,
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
    components = tuple(name for name, off in ((SCHEDULER, no_scheduler), (CONTROLLERS, no_controllers)) if not off)
    settings = Settings(seed, components, SchedulerOptions(seed, annotations, scheduler_config, plugins), controllers)
    contents = Contents(nodes, demo, paths, allow_extenders, data_dir)
    if detached := Detached.of_this_process():
        return run_cluster(detached.listener, settings, contents, detached.report_ready)
    with listen(host, port) as listener:
        url = url_of(listener)
        if kubeconfig_out:
            write_kubeconfig(kubeconfig_out, url)
        if detach:
            log, summary = start_detached(listener, sys.argv[1:])
            _announce(url, kubeconfig_out, demo, summary, log)
        else:
            run_cluster(listener, settings, contents, partial(_announce, url, kubeconfig_out, demo))


def _announce(url: str, kubeconfig: Path | None, demo: bool, summary: Object | None, log: Path | None = None) -> None:
    if summary:
        click.echo(summary_text(summary))
    # An empty kubeconfig keeps kubectl from reading the user's own, and from sending its credentials here.
    access = f"--kubeconfig {shlex.quote(str(kubeconfig))}" if kubeconfig else f"--kubeconfig /dev/null --server {url}"
    where = "" if url == DEFAULT_SERVER else f" --server {url}"
    program = "kubesim" if sys.argv[0].endswith("__main__.py") else _as_typed(sys.argv[0])
    lines = [f"kubesim is ready at {url}", f"  kubectl {access} get nodes,pods -o wide"]
    if demo:
        lines.append(f"  {program} explain train{where}")
    lines.append(f"Stop it with `{program} down{where}`. Its log is {log}" if log else "Ctrl-C stops it.")
    click.echo("\n".join(lines))


def _as_typed(script: str) -> str:
    from shutil import which

    return "kubesim" if which("kubesim") == script else shlex.quote(script)
