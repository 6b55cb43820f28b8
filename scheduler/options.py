"""How a scheduler is started."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SchedulerOptions:
    seed: int = 0
    annotations: str = "auto"  # auto, always or never
    config_file: Path | None = None
    plugin_files: tuple[Path, ...] = ()
