"""What the offline commands share: where the cluster comes from, and how the answer is given."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kubesim.cli import options
from kubesim.cli.importing import skipped_lines, with_progress
from kubesim.cli.sources import open_source
from kubesim.kube.errors import UserError
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.collector import sparing_collections
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.remote import Remote
from kubesim.simulation.settings import Settings
from kubesim.simulation.sources.files import read_stream
from kubesim.simulation.sources.items import Item

if TYPE_CHECKING:
    from kubesim.simulation.local import LocalCluster

_FLAGS = options.together(
    options.paths,
    options.real_cluster,
    click.option("--server", metavar="URL", help="Work on a copy of the simulator at this address."),
    click.option("--kubeconfig", type=options.EXISTING_FILE, help="Or of the one that this file names."),
    options.plugins,
    options.seed,
    click.option("--allow-extenders", is_flag=True, help=options.EXTENDERS_HELP),
    click.option("-o", "--output", type=click.Choice(["text", "json", "csv"]), default="text", show_default=True),
    click.option("--report", type=click.Path(dir_okay=False, path_type=Path), help="Also write an HTML page here."),
)


@dataclass(frozen=True)
class Offline:
    paths: tuple[str, ...]
    from_kubeconfig: Path | None
    context: str | None
    server: str | None
    kubeconfig: Path | None
    plugins: tuple[Path, ...]
    seed: int
    allow_extenders: bool
    output: str
    report: Path | None

    def items(self) -> Iterator[Item]:
        """With no other source, a copy of the simulator at the default address."""
        if self.paths or self.from_kubeconfig:
            if self.server or self.kubeconfig:
                raise UserError("give one source: -f, --from-kubeconfig, or a simulator's --server or --kubeconfig")
            return with_progress(open_source(self.paths, self.from_kubeconfig, self.context)[0])
        try:
            remote = Remote(options.endpoint_of(self.server, self.kubeconfig))
        except UserError as error:
            raise error if self.server or self.kubeconfig else UserError(f"no -f was given, and {error}") from None
        with remote.exchange("GET", "/api/v1/export") as chunks:
            return with_progress(read_stream(io.BytesIO(b"".join(chunks)), "the simulator"))

    def settings(self, config_file: Path | None) -> Settings:
        return Settings(self.seed, scheduler=SchedulerOptions(self.seed, "never", config_file, self.plugins))

    def load(
        self, config_file: Path | None, items: Iterable[Item] | None = None, *, reschedule: bool = False
    ) -> "LocalCluster":
        """Imported, but not settled. What was skipped goes to standard error, and into the cluster's caveats."""
        from kubesim.simulation.caveats import add_caveats  # These bring in NumPy, which `--help` does without.
        from kubesim.simulation.importing.finishing import import_local
        from kubesim.simulation.local import LocalCluster

        cluster = LocalCluster(self.settings(config_file))
        how = ImportOptions(
            Mode.MERGE, reschedule, allow_extenders=self.allow_extenders, keep_configuration=config_file is not None
        )
        skipped = import_local(cluster, self.items() if items is None else items, how).skipped
        if refused := [each for each in skipped if each["refused"] and not each["unserved"]]:
            raise UserError("\n".join(["the answer would be wrong without these objects:", *skipped_lines(refused)]))
        if skipped:
            click.echo("\n".join(["Skipped:", *skipped_lines(skipped)]), err=True)
            kinds = ", ".join(sorted({each["kind"] or each["origin"] for each in skipped})[:5])
            with cluster.server.store.transaction():
                add_caveats(cluster.server.store, [f"Part of the input was skipped ({kinds})."])
        return cluster


def offline_command(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command `offline`, made of the shared flags."""

    @wraps(command)
    def with_offline(**flags: Any) -> None:
        logging.basicConfig(format="warning: %(message)s")
        with sparing_collections():
            command(offline=Offline(**{each.name: flags.pop(each.name) for each in fields(Offline)}), **flags)

    return _FLAGS(with_offline)
