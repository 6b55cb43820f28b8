from pathlib import Path

import click

from kubesim.cli import options
from kubesim.simulation.address import listen, url_of, write_kubeconfig
from kubesim.simulation.launch import Contents, run_cluster
from kubesim.simulation.settings import Settings


@click.command("apiserver")
@options.listening
@options.data_dir
@options.seed
def command(port: int, host: str, kubeconfig_out: Path | None, data_dir: Path | None, seed: int) -> None:
    """Run the API server alone."""
    with listen(host, port) as listener:
        url = url_of(listener)
        if kubeconfig_out:
            write_kubeconfig(kubeconfig_out, url)
        run_cluster(
            listener,
            Settings(seed, components=()),
            Contents(data_dir=data_dir),
            lambda _: click.echo(f"kubesim is ready at {url}"),
        )
