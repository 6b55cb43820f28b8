"""A Kubernetes 1.34 control plane for learning where pods would land, and why. docs/python.md is the SDK's manual."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kubesim.simulation.sdk import (
        ApiError,
        Cluster,
        Explanation,
        Failure,
        NodeResult,
        Pod,
        Score,
        Served,
        Suggestion,
        UserError,
    )

__all__ = [
    "ApiError",
    "Cluster",
    "Explanation",
    "Failure",
    "NodeResult",
    "Pod",
    "Score",
    "Served",
    "Suggestion",
    "UserError",
]


def __getattr__(name: str) -> Any:
    """Imports the SDK on first use, so that the commands and the pytest plugin start quickly."""
    if name in __all__:
        return getattr(importlib.import_module("kubesim.simulation.sdk"), name)
    raise AttributeError(f"module 'kubesim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
