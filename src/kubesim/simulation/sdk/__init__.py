"""The Python SDK. Users import these names from `kubesim`."""

from kubesim.kube.errors import ApiError, UserError
from kubesim.simulation.sdk.cluster import Cluster
from kubesim.simulation.sdk.results import Explanation, Failure, NodeResult, Pod, Score, Suggestion
from kubesim.simulation.sdk.served import Served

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
