from collections.abc import Collection, Iterator

import orjson

from kubesim.kube.node_selectors import node_term, node_terms
from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import selector_from_labels
from kubesim.scheduler.arrays import Ints, Mask, zeros
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, OnlyNodes, Refusal, Rejection, Skip, scale_to_best
from kubesim.scheduler.plugins.node_matching import (
    PREFERRED,
    REQUIRED,
    nodes_in_term,
    nodes_selected,
    nodes_unwanted,
    selection_of,
)
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.shapes import json_key


class NodeAffinity(SteadyPlugin):
    name = "NodeAffinity"
    retry_on = (Trigger.NODE_LABELS,)

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return EVERY_POINT

    def pre_filter(self, cycle: Cycle) -> Refusal | OnlyNodes | Skip | None:
        required = dig(cycle.pod.spec, "affinity", "nodeAffinity", REQUIRED)
        if required is None:
            return None if "nodeSelector" in cycle.pod.spec or dig(self.args, "addedAffinity", REQUIRED) else SKIP
        names: set[str] = set()
        terms = node_terms(required)
        for term in terms:
            choices = [set(each.values) for each in term.on_name if each.operator == "In"]
            if not choices:
                return None
            names |= set.intersection(*choices)
        return OnlyNodes(names) if names else Refusal("pod affinity terms conflict") if terms else None

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        spec, table = cycle.pod.spec, nodes.table
        unwanted = nodes.take(table.remember(nodes_unwanted, cycle.pod.by_shape(selection_of)))
        if enforced := dig(self.args, "addedAffinity", REQUIRED):
            allowed = nodes.take(table.remember(self._allowed))
            reason = "node(s) didn't match scheduler-enforced node affinity"
            yield Rejection(reason, ~allowed, detail=lambda position: _unmet(nodes.node(position), None, enforced))
            unwanted = unwanted & allowed

        def detail(position: int) -> str:
            required = dig(spec, "affinity", "nodeAffinity", REQUIRED)
            return _unmet(nodes.node(position), spec.get("nodeSelector"), required)

        yield Rejection("node(s) didn't match Pod's node affinity/selector", unwanted, False, detail)

    def _allowed(self, table: NodeTable) -> Mask:
        return nodes_selected(table, self.args["addedAffinity"][REQUIRED])

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return None if self._preferences(cycle) else SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        return nodes.take(nodes.table.remember(_weights, json_key(self._preferences(cycle))))

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        return scale_to_best(scores)

    def _preferences(self, cycle: Cycle) -> list[Object]:
        own = dig(cycle.pod.spec, "affinity", "nodeAffinity", PREFERRED)
        return [*(dig(self.args, "addedAffinity", PREFERRED) or ()), *(own or ())]


def _weights(table: NodeTable, preferences: str) -> Ints:
    terms = orjson.loads(preferences)
    return sum(
        (each["weight"] * nodes_in_term(table, node_term(each["preference"])) for each in terms), zeros(len(table))
    )


def _unmet(node: NodeInfo, labels: dict[str, str] | None, required: Object | None) -> str:
    """The node selector's unmet labels, and those of the affinity term that comes nearest."""
    unmet = [
        str(each) for each in selector_from_labels(labels).requirements if not each.accepts(node.labels.get(each.key))
    ]
    per_term = [
        [str(each) for each in term.on_labels if not each.accepts(node.labels.get(each.key))]
        + [str(each) for each in term.on_name if not each.accepts(node.name)]
        for term in (node_terms(required) if required else ())
        if not term.is_empty
    ]
    if required is not None:
        nearest = min(per_term, key=len) if per_term else ["a node affinity term that is not empty"]
        unmet += nearest
    return f"needs {', '.join(unmet)}"
