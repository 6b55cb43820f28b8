from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.component_process import run_component_process
from kubesim.simulation.settings import CONTROLLERS, Settings


@click.command("controllers")
@options.connection
@options.controllers
@options.seed
@click.option(
    "--allow-real-cluster",
    is_flag=True,
    help="Run even on a server that is not kubesim, faking the status of its nodes and pods and deleting objects.",
)
def command(server: str | None, kubeconfig: Path | None, controllers: str, seed: int, allow_real_cluster: bool) -> None:
    """Run the controllers and the fake kubelet alone, against a running API server."""
    run_component_process(
        CONTROLLERS,
        Settings(seed, controllers=controllers),
        options.endpoint_of(server, kubeconfig),
        allow_real=allow_real_cluster,
    )
