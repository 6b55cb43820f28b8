"""Node selector terms, as pods and volumes use them."""

from collections.abc import Mapping
from typing import NamedTuple

from kubesim.kube.objects import Object
from kubesim.kube.selectors import Requirement, requirements_from


class NodeTerm(NamedTuple):
    on_labels: tuple[Requirement, ...]
    on_name: tuple[Requirement, ...]

    @property
    def is_empty(self) -> bool:
        """An empty term matches no node."""
        return not self.on_labels and not self.on_name

    def matches(self, name: str, labels: Mapping[str, str]) -> bool:
        return (
            not self.is_empty
            and all(each.accepts(labels.get(each.key)) for each in self.on_labels)
            and all(each.accepts(name) for each in self.on_name)
        )


def node_term(term: Object) -> NodeTerm:
    on_labels, on_name = (tuple(requirements_from(term.get(key))) for key in ("matchExpressions", "matchFields"))
    return NodeTerm(on_labels, on_name)


def node_terms(node_selector: Object) -> tuple[NodeTerm, ...]:
    """The alternatives of a NodeSelector: a node must match one."""
    return tuple(map(node_term, node_selector.get("nodeSelectorTerms") or ()))
