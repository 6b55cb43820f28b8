import math
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from kubesim.kube import names
from kubesim.kube.objects import Object, dig, is_terminating, labels_of
from kubesim.kube.resources import SERVICES, Resource
from kubesim.scheduler.arrays import Ints, Mask, highest, lowest
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import SteadyPlugin
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Rejection, Skip
from kubesim.scheduler.plugins.node_matching import REQUIRED
from kubesim.scheduler.plugins.spread_constraints import (
    HARD,
    OWNERS,
    SOFT,
    SYSTEM_DEFAULTS,
    Constraint,
    default_constraints,
    own_constraints,
)
from kubesim.scheduler.plugins.spread_domains import Spread, domains_of, without_some_key
from kubesim.scheduler.plugins.topology import label_differs, topology_of
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.shapes import json_key

SKEWED = "node(s) didn't match pod topology spread constraints"
UNLABELLED = f"{SKEWED} (missing required label)"


class PodTopologySpread(SteadyPlugin):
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
            action: json_key(chosen)
            for action in (HARD, SOFT)
            if (chosen := [each for each in defaults if each["whenUnsatisfiable"] == action])
        }

    def _constraints(self, pod: PodInfo, action: str) -> list[Constraint]:
        if pod.spec.get("topologySpreadConstraints"):
            return pod.by_shape(own_constraints)[action]
        return default_constraints(pod, self._defaults[action], self.handle.cache) if action in self._defaults else []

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

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        if pod.spec.get("topologySpreadConstraints"):
            return ("preFilter", "preScore")
        return () if HARD in self._defaults else ("preFilter",)

    def pre_filter(self, cycle: Cycle) -> Skip | None:
        return None if self._constraints(cycle.pod, HARD) else SKIP

    def _spreads(self, cycle: Cycle) -> list[Spread]:
        constraints = self._constraints(cycle.pod, HARD)
        keys = tuple([each.key for each in constraints])
        return [Spread(cycle, each, domains_of(cycle, each, keys, scoring=False)) for each in constraints]

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        spreads = cycle.once(self._spreads)

        def detail(position: int) -> str:
            return "; ".join(filter(None, (spread.complaint(nodes, position) for spread in spreads)))

        unlabelled, skewed = None, np.zeros(len(nodes), np.bool_)
        for spread in spreads:  # The first constraint that a node breaks gives its reason.
            if not spread.topology.covers_all:
                lacking = ~(nodes.take(spread.topology.labelled) | skewed)
                unlabelled = lacking if unlabelled is None else unlabelled | lacking
            skewed |= spread.too_skewed(nodes) if unlabelled is None else spread.too_skewed(nodes) & ~unlabelled
        if unlabelled is not None:
            yield Rejection(UNLABELLED, unlabelled, False, detail)
        yield Rejection(SKEWED, skewed, True, detail)

    def _preferences(self, cycle: Cycle) -> list[Constraint]:
        return self._constraints(cycle.pod, SOFT)

    def _needed_keys(self, cycle: Cycle) -> tuple[str, ...]:
        """The labels without which a node is not scored. The system's defaults also apply to nodes that lack a zone."""
        if self._system_defaulted and not cycle.pod.spec.get("topologySpreadConstraints"):
            return ()
        keys = (each.key for each in cycle.once(self._preferences))
        return tuple(key for key in keys if not topology_of(cycle.table, key).covers_all)

    def _scored(self, cycle: Cycle, nodes: NodeView) -> Mask | None:
        """None for all."""
        keys = self._needed_keys(cycle)
        return ~nodes.take(cycle.table.remember(without_some_key, keys)) if keys else None

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return None if cycle.once(self._preferences) else SKIP

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        """How crowded the node's domains are: the lower the better."""
        table, scored, crowding = cycle.table, self._scored(cycle, nodes), np.zeros(len(nodes))
        for constraint in cycle.once(self._preferences):
            if constraint.key == names.HOSTNAME:
                domains = len(nodes) if scored is None else np.count_nonzero(scored)
                crowds = _crowds(nodes.totals(constraint.counted), domains, constraint)
            else:
                layout = domains_of(cycle, constraint, self._needed_keys(cycle), scoring=True)
                codes = nodes.take(layout.codes)
                domains = np.count_nonzero(np.bincount(codes if scored is None else codes[scored]))
                crowds = _crowds(table.placed.sums(constraint.counted, layout.grouping), domains, constraint).take(
                    codes
                )
            topology = topology_of(table, constraint.key)
            crowding += crowds if topology.covers_all else crowds * nodes.take(topology.labelled)
        rounded = (crowding + 0.5).astype(np.int64)
        return rounded if scored is None else rounded * scored

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        scored = self._scored(cycle, nodes)
        if most := highest(scores):
            least = lowest(scores if scored is None else scores[scored])
            normalized = (most + least - scores) * MAX_NODE_SCORE // most
        else:
            normalized = scores + MAX_NODE_SCORE
        return normalized if scored is None else normalized * scored


def _crowds(counts: Ints, domains: int | np.integer, constraint: Constraint) -> NDArray[np.float64]:
    return counts.astype(np.float64) * math.log(domains + 2) + float(constraint.max_skew - 1)


def _selects(constraint: Constraint, pod: Object | None) -> bool:
    return pod is not None and constraint.selected.covers(pod["metadata"]["namespace"], labels_of(pod))
