"""The `kubesim` fixture. Nothing else of kubesim is imported until a test asks for it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from kubesim import Cluster


@pytest.fixture
def kubesim() -> Iterator["Cluster"]:
    """An empty Kubernetes cluster in this process, on a virtual clock."""
    from kubesim import Cluster

    with Cluster() as cluster:
        yield cluster
