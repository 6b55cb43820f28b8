from collections.abc import Iterator

import orjson

from kubesim.kube.node_selectors import node_term, node_terms
from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import selector_from_labels
from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP, OnlyNodes, Plugin, Refusal, Rejection, Skip, scale_to_best
from kubesim.scheduler.plugins.node_matching import PREFERRED, REQUIRED, nodes_in_term, nodes_selected, nodes_wanted


class NodeAffinity(Plugin):
    name = "NodeAffinity"
    retry_on = (Trigger.NODE_LABELS,)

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
        unwanted = ~nodes.take(nodes_wanted(table, spec))
        if enforced := dig(self.args, "addedAffinity", REQUIRED):
            allowed = nodes.take(table.remember(self, lambda: nodes_selected(table, enforced)))
            reason = "node(s) didn't match scheduler-enforced node affinity"
            yield Rejection(reason, ~allowed, detail=lambda position: _unmet(nodes.node(position), None, enforced))
            unwanted &= allowed
        labels, required = spec.get("nodeSelector"), dig(spec, "affinity", "nodeAffinity", REQUIRED)
        reason = "node(s) didn't match Pod's node affinity/selector"
        yield Rejection(reason, unwanted, detail=lambda position: _unmet(nodes.node(position), labels, required))

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return None if self._preferences(cycle) else SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        table, preferences = nodes.table, self._preferences(cycle)

        def compute() -> Ints:
            weighted = (each["weight"] * nodes_in_term(table, node_term(each["preference"])) for each in preferences)
            return sum(weighted, zeros(len(table)))

        return nodes.take(table.remember((PREFERRED, orjson.dumps(preferences)), compute))

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        return scale_to_best(scores)

    def _preferences(self, cycle: Cycle) -> list[Object]:
        own = dig(cycle.pod.spec, "affinity", "nodeAffinity", PREFERRED)
        return [*(dig(self.args, "addedAffinity", PREFERRED) or ()), *(own or ())]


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
