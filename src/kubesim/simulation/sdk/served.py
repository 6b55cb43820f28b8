from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Served:
    url: str
    kubeconfig: Path  # removed when the cluster is closed
