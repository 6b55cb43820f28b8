"""Lets an editable install find the three top-level components as `kubesim.*`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPONENTS = ("apiserver", "scheduler", "controllers")


class LinkComponents(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        for name in COMPONENTS:
            link = Path(self.root, "src/kubesim", name)
            if not link.is_symlink():
                link.symlink_to(Path("../..", name), target_is_directory=True)
