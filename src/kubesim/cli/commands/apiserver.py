from pathlib import Path

import click

from kubesim.cli import options
from kubesim.cli.serving import announce, listening
from kubesim.simulation.access import AccessOptions
from kubesim.simulation.address import listen
from kubesim.simulation.launch import Contents, run_cluster
from kubesim.simulation.settings import Settings


@click.command("apiserver")
@listening
@options.data_dir
@options.seed
def command(
    port: int, host: str, kubeconfig_out: Path | None, access: AccessOptions, data_dir: Path | None, seed: int
) -> None:
    """Run the API server alone."""
    with listen(host, port) as listener:
        run_cluster(
            listener, access, kubeconfig_out, Settings(seed, components=()), Contents(data_dir=data_dir), announce
        )
