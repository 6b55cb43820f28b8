"""One run of a comparison, in a form that can travel to another process or machine."""

import logging
import pickle
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Store
from kubesim.kube.clock import VirtualClock
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.kube.resources import SCHEDULER_CONFIGURATIONS
from kubesim.scheduler.config import startup
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.scenarios.playing import Outcome, play
from kubesim.simulation.scenarios.script import Script
from kubesim.simulation.settings import Settings


@dataclass(frozen=True)
class Workload:
    """The input, read and checked once."""

    kubesim_version: str
    content: bytes
    plugins: tuple[tuple[Path, bytes], ...]

    @classmethod
    def of(cls, cluster: LocalCluster, script: Script) -> Self:
        store = cluster.server.store
        records = [
            (storage, each.key, each.json, each.revision, each.terms)
            for storage in store.storages()
            if storage != SCHEDULER_CONFIGURATIONS.name
            for each in store.records(storage)
        ]
        content = pickle.dumps((cluster.clock.now(), store.revision, records, script))
        paths = dict.fromkeys(cluster.settings.scheduler.plugin_files)
        return cls(version("kubesim"), content, tuple((path, path.read_bytes()) for path in paths))


@dataclass(frozen=True)
class Trial:
    name: str  # of the configuration
    configuration: Object
    seed: int


def run_trial(workload: Workload, trial: Trial, *, elsewhere: bool = False) -> Outcome:
    """`elsewhere` is on a machine that may not have the plugins' files."""
    if (ours := version("kubesim")) != workload.kubesim_version:
        raise UserError(f"a worker has kubesim {ours}, not {workload.kubesim_version}; install the same on all")
    startup.log.setLevel(logging.ERROR)  # Its warnings were given once, when the configurations were checked.
    with tempfile.TemporaryDirectory(prefix="kubesim-") as folder:
        files = [
            _copy_of(path, text, Path(folder, str(number))) if elsewhere else path
            for number, (path, text) in enumerate(workload.plugins)
        ]
        now, revision, records, script = pickle.loads(workload.content)
        store = Store()
        store.load(revision, ((storage, Record.packed(*rest)) for storage, *rest in records))
        options = SchedulerOptions(trial.seed, "never", None, tuple(files), trial.configuration)
        try:
            return play(LocalCluster(Settings(trial.seed, scheduler=options), VirtualClock(now), store), script)
        except UserError as error:  # Its subclasses cannot be pickled.
            raise UserError(f"under {trial.name} with seed {trial.seed}: {error}") from None


def _copy_of(path: Path, text: bytes, folder: Path) -> Path:
    folder.mkdir()
    (copy := folder / path.name).write_bytes(text)
    return copy
