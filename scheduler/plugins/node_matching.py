"""Node selectors and tolerations against the whole table, for the plugins that share them."""

from collections.abc import Iterable

import numpy as np
import orjson

from kubesim.kube.node_selectors import NodeTerm, node_terms
from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import Requirement, selector_from_labels
from kubesim.kube.taints import Taint, is_tolerated
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.shapes import json_key

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HARD_EFFECTS = ("NoSchedule", "NoExecute")


def nodes_named(table: NodeTable, names: Iterable[str]) -> Mask:
    named = np.zeros(len(table), np.bool_)
    named[[table.rows[name] for name in names if name in table.rows]] = True
    return named


def nodes_meeting(table: NodeTable, requirement: Requirement) -> Mask:
    column = table.label(requirement.key)
    if requirement.operator in ("In", "NotIn"):
        listed = column.among(requirement.values)
        return listed if requirement.operator == "In" else ~listed
    return column.where(requirement.accepts)


def nodes_in_term(table: NodeTable, term: NodeTerm) -> Mask:
    matching = np.full(len(table), not term.is_empty)
    for requirement in term.on_labels:
        matching &= nodes_meeting(table, requirement)
    for requirement in term.on_name:
        named = nodes_named(table, requirement.values)
        matching &= named if requirement.operator == "In" else ~named
    return matching


def nodes_selected(table: NodeTable, node_selector: Object) -> Mask:
    matching = np.zeros(len(table), np.bool_)
    for term in node_terms(node_selector):
        matching |= nodes_in_term(table, term)
    return matching


def selection_of(pod: PodInfo) -> str:
    """Its `nodeSelector` and its required node affinity, as an argument to remember results by."""
    return json_key((pod.spec.get("nodeSelector"), dig(pod.spec, "affinity", "nodeAffinity", REQUIRED)))


def tolerations_of(pod: PodInfo) -> str:
    return json_key(pod.spec.get("tolerations", ()))


def nodes_unwanted(table: NodeTable, selection: str) -> Mask:
    labels, required = orjson.loads(selection)
    matching = np.ones(len(table), np.bool_) if required is None else nodes_selected(table, required)
    for requirement in selector_from_labels(labels).requirements:
        matching &= nodes_meeting(table, requirement)
    return ~matching


def untolerated(taints: Iterable[Taint], spec: Object, effects: tuple[str, ...]) -> list[Taint]:
    return [each for each in taints if each.effect in effects and not is_tolerated(each, spec.get("tolerations", ()))]


def untolerated_counts(table: NodeTable, tolerations: str, effects: tuple[str, ...]) -> Ints:
    spec = {"tolerations": orjson.loads(tolerations)}
    return table.categories(_taints).map(lambda taints: len(untolerated(taints, spec, effects)))


def nodes_untolerated(table: NodeTable, tolerations: str) -> Mask:
    return untolerated_counts(table, tolerations, HARD_EFFECTS) > 0


def _taints(node: NodeInfo) -> tuple[Taint, ...]:
    return node.taints
