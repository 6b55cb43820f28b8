"""The configurations to compare, and what each achieved over its seeds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.scheduler.config.text import read_configuration_file
from kubesim.simulation.scenarios.playing import Outcome
from kubesim.simulation.settings import SCHEDULER, Settings

DEFAULTS = "defaults"


@dataclass(frozen=True)
class Contender:
    name: str
    configuration: Object
    outcomes: dict[int, Outcome] = field(default_factory=dict)  # by seed

    @property
    def spread(self) -> Object:
        """The runs' summary, with the mean, least and most in place of each number."""
        return _spread([outcome.summary for outcome in self.outcomes.values()])


def contenders_of(files: Sequence[Path], settings: Settings) -> list[Contender]:
    """A single file is set against Kubernetes' defaults. Raises UserError if the scheduler would refuse one."""
    if len({file.resolve() for file in files}) < len(files):
        raise UserError("--scheduler-config: the same file is given twice")
    contenders = [Contender(DEFAULTS, {})] if len(files) == 1 else []
    stems = Counter([*(each.name for each in contenders), "today", *(file.stem for file in files)])
    for file in files:
        replace(settings, scheduler=replace(settings.scheduler, config_file=file)).factory(SCHEDULER)
        contenders.append(
            Contender(file.stem if stems[file.stem] == 1 else str(file), read_configuration_file(file)[0])
        )
    return contenders


def _spread(values: list[Any]) -> Object:
    """A key that a run lacks, such as the zone of a node that it deleted, counts as 0 there."""
    if not any(isinstance(each, dict) for each in values):
        return {"mean": round(fmean(values), 2), "min": min(values), "max": max(values)}
    mappings = [each or {} for each in values]
    keys = dict.fromkeys(key for each in mappings for key in each)
    return {key: _spread([each.get(key, 0) for each in mappings]) for key in keys}
