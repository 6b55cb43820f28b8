"""Outside programs that some tests drive. `make programs` installs them."""

import os
from pathlib import Path

import pytest

from tools.controlplane import BIN

OLD_BIN = Path(os.environ.get("KUBE_REFERENCE_OLD_BIN", Path.home() / ".cache/kube-reference-1.25/bin"))


def program(name, *, old=False):
    """Its path, of Kubernetes 1.34 or with `old` of 1.25. Skips the test if it is absent."""
    path = (OLD_BIN if old else BIN) / name
    if not path.exists():
        pytest.skip(f"needs {name} in {path.parent}; `make programs` installs it")
    return path
