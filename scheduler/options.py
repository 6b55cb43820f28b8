"""How a scheduler is started."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kubesim.scheduler.plugin import Plugin


@dataclass(frozen=True)
class SchedulerOptions:
    seed: int = 0
    annotations: str = "auto"  # auto, always or never
    config_file: Path | None = None
    plugin_files: tuple[Path, ...] = ()
    # These two cannot be passed to another process.
    configuration: dict[str, Any] | None = None  # instead of `config_file`
    plugins: tuple[type["Plugin"], ...] = ()
