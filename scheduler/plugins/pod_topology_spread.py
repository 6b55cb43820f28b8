import math
from collections.abc import Iterator, Sequence

import numpy as np

from kubesim.kube import names
from kubesim.kube.objects import Object, dig, is_terminating, labels_of
from kubesim.kube.resources import SERVICES, Resource
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Plugin, Rejection, Skip
from kubesim.scheduler.plugins.node_matching import HARD_EFFECTS, REQUIRED, nodes_wanted, untolerated_counts
from kubesim.scheduler.plugins.spread_constraints import (
    HARD,
    OWNERS,
    SOFT,
    SYSTEM_DEFAULTS,
    Constraint,
    default_constraints,
    own_constraints,
)
from kubesim.scheduler.plugins.topology import label_differs, topology_of
from kubesim.scheduler.pod_info import PodInfo

SKEWED = "node(s) didn't match pod topology spread constraints"
UNLABELLED = f"{SKEWED} (missing required label)"
NO_DOMAIN = 2**31 - 1  # the count that stands for a domain that does not count


class PodTopologySpread(Plugin):
    name = "PodTopologySpread"
    watches = (SERVICES, *OWNERS.values())
    retry_on = (
        Trigger.NODE_REMOVED,
        Trigger.NODE_LABELS,
        Trigger.NODE_TAINTS,
        Trigger.POD_PLACED,
        Trigger.POD_CHANGED,
        Trigger.POD_REMOVED,
        *watches,
    )

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        self._system_defaulted = args["defaultingType"] == "System"
        defaults = SYSTEM_DEFAULTS if self._system_defaulted else args.get("defaultConstraints") or ()
        self._defaults = {
            action: [each for each in defaults if each["whenUnsatisfiable"] == action] for action in (HARD, SOFT)
        }

    def _constraints(self, pod: PodInfo, action: str) -> list[Constraint]:
        if pod.spec.get("topologySpreadConstraints"):
            return own_constraints(pod, action)
        return default_constraints(pod, self._defaults[action], self.handle.cache)

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        what, old, new = change
        if isinstance(what, Resource):
            reselected = dig(old, "spec", "selector") != dig(new, "spec", "selector")
            return reselected and not pod.spec.get("topologySpreadConstraints")
        constraints = self._constraints(pod, HARD)
        if what is Trigger.NODE_TAINTS:
            return any(each.honors_taints for each in constraints)
        if what in (Trigger.NODE_LABELS, Trigger.NODE_REMOVED):
            choosy = bool(pod.spec.get("nodeSelector") or dig(pod.spec, "affinity", "nodeAffinity", REQUIRED))
            return any(label_differs(old, new, each.key) or (choosy and each.honors_affinity) for each in constraints)
        if what is Trigger.POD_CHANGED and old and new and is_terminating(old) == is_terminating(new):
            return any(_selects(each, old) != _selects(each, new) for each in constraints)
        return any(_selects(each, old) or _selects(each, new) for each in constraints)

    def pre_filter(self, cycle: Cycle) -> Skip | None:
        return None if cycle.once(self._spreads) else SKIP

    def _spreads(self, cycle: Cycle) -> list["_Spread"]:
        if not (constraints := self._constraints(cycle.pod, HARD)):
            return []
        complete = _with_every_key(cycle.table, constraints)
        return [_Spread(cycle, each, _included(cycle, each, complete)) for each in constraints]

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        spreads = cycle.once(self._spreads)
        unlabelled, skewed = np.zeros((2, len(nodes)), np.bool_)
        for spread in spreads:  # The first constraint that a node breaks gives its reason.
            unlabelled |= ~(nodes.take(spread.topology.labelled) | skewed)
            skewed |= spread.too_skewed(nodes) & ~unlabelled

        def detail(position: int) -> str:
            return "; ".join(filter(None, (spread.complaint(nodes, position) for spread in spreads)))

        yield Rejection(UNLABELLED, unlabelled, False, detail)
        yield Rejection(SKEWED, skewed, True, detail)

    def _preferences(self, cycle: Cycle) -> list[Constraint]:
        return self._constraints(cycle.pod, SOFT)

    def _scored_rows(self, cycle: Cycle) -> Mask:
        """The system's defaults also apply to nodes that lack a zone."""
        lenient = self._system_defaulted and not cycle.pod.spec.get("topologySpreadConstraints")
        return _with_every_key(cycle.table, () if lenient else cycle.once(self._preferences))

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return None if cycle.once(self._preferences) else SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        """How crowded the node's domains are: the lower the better."""
        table, complete = cycle.table, cycle.once(self._scored_rows)
        scored, crowding = nodes.take(complete), np.zeros(len(nodes))
        for constraint in cycle.once(self._preferences):
            if constraint.key == names.HOSTNAME:
                counts, domains = nodes.totals(constraint.counted), np.count_nonzero(scored)
            else:
                all_codes = table.categories(_label_or_blank, constraint.key).codes
                by_row = table.placed.totals(constraint.counted) * _included(cycle, constraint, complete)
                codes = nodes.take(all_codes)
                counts = np.bincount(all_codes, by_row).take(codes)
                domains = np.count_nonzero(np.bincount(codes[scored]))
            labelled = nodes.take(topology_of(table, constraint.key).labelled)
            crowding += (counts * math.log(domains + 2) + (constraint.max_skew - 1)) * labelled
        return (crowding + 0.5).astype(np.int64) * scored

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        scored = nodes.take(cycle.once(self._scored_rows))
        if not (highest := int(scores.max())):
            return scored * MAX_NODE_SCORE
        normalized: Ints = MAX_NODE_SCORE * (highest + int(scores[scored].min()) - scores) // highest * scored
        return normalized


class _Spread:
    """One hard constraint, and how its pods now lie over its domains."""

    def __init__(self, cycle: Cycle, constraint: Constraint, included: Mask) -> None:
        self.constraint, self._included = constraint, included
        self.topology = topology = topology_of(cycle.table, constraint.key)
        self._arriving = int(constraint.selected.weigh(cycle.pod))
        self._counts = topology.sums(cycle.table.placed.totals(constraint.counted) * included)
        eligible = np.zeros(len(self._counts), np.bool_)
        eligible[topology.codes[included]] = True
        self._domains = int(np.count_nonzero(eligible))
        self._ranked = np.where(eligible, self._counts, NO_DOMAIN)
        self._emptiest = int(self._ranked.argmin())

    def _counts_and_minimum(self, nodes: NodeView) -> tuple[Ints, Ints | int]:
        codes = nodes.take(self.topology.codes)
        counts, minimum = self._counts.take(codes), int(self._ranked[self._emptiest])
        if nodes.adjustments:
            # kube-scheduler adds and removes every pod that the selector picks, even one that it had not counted.
            counts = counts + nodes.change(self.constraint.selected) * nodes.take(self._included)
        if self._domains < self.constraint.min_domains:
            return counts, 0
        if not nodes.adjustments:
            return counts, minimum
        runner_up = np.delete(self._ranked, self._emptiest).min(initial=NO_DOMAIN)
        elsewhere = np.where(codes == self._emptiest, runner_up, minimum)
        return counts, np.where(self._ranked.take(codes) < NO_DOMAIN, np.minimum(counts, elsewhere), minimum)

    def too_skewed(self, nodes: NodeView) -> Mask:
        counts, minimum = self._counts_and_minimum(nodes)
        return counts - minimum > self.constraint.max_skew - self._arriving

    def complaint(self, nodes: NodeView, position: int) -> str:
        constraint, topology = self.constraint, self.topology
        if not nodes.take(topology.labelled)[position]:
            return f"it has no {constraint.key} label"
        counts, minimums = self._counts_and_minimum(nodes)
        count, minimum = int(counts[position]), int(np.broadcast_to(minimums, len(nodes))[position])
        if (skew := count + self._arriving - minimum) <= constraint.max_skew:
            return ""
        code = int(nodes.take(topology.codes)[position])
        if self._domains < constraint.min_domains:
            eligible = f"{self._domains} {'is' if self._domains == 1 else 'are'} eligible"
            floor = f"0, as minDomains is {constraint.min_domains} and only {eligible}"
        else:
            others = np.where(np.arange(len(self._ranked)) == code, NO_DOMAIN, self._ranked)
            floor = f"{topology.domain(int(others.argmin()))} with {minimum}"
        return (
            f"{topology.domain(code)} has {count} pod{'' if count == 1 else 's'} matching "
            f"{str(constraint.selected.selector) or 'any labels'} and the minimum is {floor}: "
            f"the skew would be {skew}, above maxSkew {constraint.max_skew}"
        )


def _with_every_key(table: NodeTable, constraints: Sequence[Constraint]) -> Mask:
    complete = np.ones(len(table), np.bool_)
    for constraint in constraints:
        complete &= topology_of(table, constraint.key).labelled
    return complete


def _included(cycle: Cycle, constraint: Constraint, rows: Mask) -> Mask:
    """Those of the rows that the constraint's node inclusion policies let count."""
    if constraint.honors_affinity:
        rows = rows & nodes_wanted(cycle.table, cycle.pod.spec)
    if constraint.honors_taints:
        rows = rows & (untolerated_counts(cycle.table, cycle.pod.spec, HARD_EFFECTS) == 0)
    return rows


def _label_or_blank(node: NodeInfo, key: str) -> str:
    return node.labels.get(key, "")


def _selects(constraint: Constraint, pod: Object | None) -> bool:
    return pod is not None and constraint.selected.covers(pod["metadata"]["namespace"], labels_of(pod))
