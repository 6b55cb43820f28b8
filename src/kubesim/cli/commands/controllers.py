from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.component_process import run_component_process
from kubesim.simulation.settings import CONTROLLERS, Settings


@click.command("controllers")
@options.connection
@options.controllers
@options.seed
def command(server: str | None, kubeconfig: Path | None, controllers: str, seed: int) -> None:
    """Run the controllers and the fake kubelet alone, against a running API server."""
    run_component_process(CONTROLLERS, Settings(seed, controllers=controllers), options.endpoint_of(server, kubeconfig))
