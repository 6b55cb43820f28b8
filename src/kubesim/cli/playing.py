"""What `run` and `compare` share."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kubesim.cli.offline import Offline
from kubesim.kube.errors import UserError

if TYPE_CHECKING:
    from kubesim.simulation.local import LocalCluster
    from kubesim.simulation.scenarios.script import Script

reschedule_option = click.option(
    "--reschedule", is_flag=True, help="Unbind a dump's pods and place them afresh, by priority and then age."
)


def load_script(offline: Offline, config_file: Path | None, reschedule: bool) -> tuple["LocalCluster", "Script"]:
    """The cluster as it is at the start, and what is to happen to it, found free of mistakes."""
    from kubesim.simulation.scenarios.playing import rehearse  # These bring in NumPy, which `--help` does without.
    from kubesim.simulation.scenarios.script import Script

    script = Script(offline.allow_extenders)
    items = offline.items()
    if (first := next(items, None)) is None:  # An emptied Scenario must not pass for one whose expectations were met.
        raise UserError(f"there is nothing to run in {', '.join(offline.paths)}")
    cluster = offline.load(config_file, script.take_from(chain([first], items)), reschedule=reschedule)
    script.open_recording(cluster, reschedule)
    rehearse(cluster, script)
    return cluster, script
