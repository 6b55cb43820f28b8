"""All that a scheduler plugin imports. docs/plugins.md is its manual."""

from kubesim.kube import writes
from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import amounts_of
from kubesim.kube.resources import CLAIMS, CONFIG_MAPS, NAMESPACES, NODES, PODS, VOLUMES, Resource
from kubesim.kube.writes import Write
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.authoring.columns import node_numbers, pod_totals, requested
from kubesim.scheduler.authoring.per_node import Node, NodePlugin, node_named
from kubesim.scheduler.authoring.rows import node_rows
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import (
    MAX_NODE_SCORE,
    SKIP,
    OnlyNodes,
    Plugin,
    Refusal,
    Rejection,
    Remedy,
    Skip,
    Wait,
    scale_to_best,
)
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.verdicts import Verdicts

__all__ = [
    "CLAIMS", "CONFIG_MAPS", "MAX_NODE_SCORE", "NAMESPACES", "NODES", "PODS", "SKIP", "VOLUMES",
    "Change", "Cycle", "Handle", "Ints", "Mask", "Node", "NodePlugin", "NodeView", "Object", "OnlyNodes", "Plugin",
    "PodInfo", "Refusal", "Rejection", "Remedy", "Resource", "Skip", "Trigger", "Verdicts", "Wait", "Write",
    "amounts_of", "node_named", "node_numbers", "node_rows", "pod_totals", "requested", "scale_to_best", "writes",
]  # fmt: skip
