"""From the flags `-f`, `--from-kubeconfig` and `--context` to objects."""

from collections.abc import Iterator
from pathlib import Path

from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import endpoint_from_kubeconfig
from kubesim.simulation.sources.cluster import ClusterReader
from kubesim.simulation.sources.files import read_paths
from kubesim.simulation.sources.filters import Filters
from kubesim.simulation.sources.items import Item


def open_source(
    paths: tuple[str, ...], from_kubeconfig: Path | None, context: str | None, filters: Filters | None = None
) -> tuple[Iterator[Item], ClusterReader | None]:
    """The objects, and the reader behind them if they come from a live cluster."""
    filters = filters or Filters()
    if bool(paths) == bool(from_kubeconfig):
        raise UserError("give either -f PATH or --from-kubeconfig FILE")
    if from_kubeconfig is None:
        if context:
            raise UserError("--context needs --from-kubeconfig")
        return filters.apply(read_paths(paths)), None
    reader = ClusterReader(endpoint_from_kubeconfig(from_kubeconfig, context), filters)
    return filters.apply(reader.items()), reader
