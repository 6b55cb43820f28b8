"""The domains that count for a spread constraint, and how its pods lie over them."""

from collections.abc import Sequence

import numpy as np

from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.ledger import Grouping
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugins.node_matching import nodes_untolerated, nodes_unwanted, selection_of, tolerations_of
from kubesim.scheduler.plugins.spread_constraints import Constraint
from kubesim.scheduler.plugins.topology import topology_of

NO_DOMAIN = 2**31 - 1  # the count that stands for a domain that does not count


class Domains:
    """Valid until a node changes."""

    def __init__(
        self, table: NodeTable, key: str, needed: Sequence[str], selection: str, tolerations: str, scoring: bool
    ) -> None:
        """Only nodes with all the `needed` labels count. In scoring, to lack the label is to have it blank."""
        self.topology = topology = topology_of(table, key)
        self.codes = table.categories(_label_or_blank, key).codes.copy() if scoring else topology.codes
        self.included = ~without_some_key(table, needed)
        if selection:
            self.included &= ~table.remember(nodes_unwanted, selection)
        if tolerations:
            self.included &= ~table.remember(nodes_untolerated, tolerations)
        size = int(self.codes.max(initial=0)) + 1
        self.grouping = Grouping(np.where(self.included, self.codes, size), size + 1)  # The last is for the rest.
        self.handicaps = np.full(size, NO_DOMAIN)
        self.handicaps[self.codes[self.included]] = 0
        self.eligible = size - int(np.count_nonzero(self.handicaps))


def domains_of(cycle: Cycle, constraint: Constraint, needed: tuple[str, ...], *, scoring: bool) -> Domains:
    selection = cycle.pod.by_shape(selection_of) if constraint.honors_affinity else ""
    tolerations = cycle.pod.by_shape(tolerations_of) if constraint.honors_taints else ""
    return cycle.table.remember(Domains, constraint.key, needed, selection, tolerations, scoring)


def without_some_key(table: NodeTable, keys: Sequence[str]) -> Mask:
    lacking = np.zeros(len(table), np.bool_)
    for key in keys:
        lacking |= ~topology_of(table, key).labelled
    return lacking


def _label_or_blank(node: NodeInfo, key: str) -> str:
    return node.labels.get(key, "")


class Spread:
    """One hard constraint, and how its pods now lie over its domains."""

    def __init__(self, cycle: Cycle, constraint: Constraint, domains: Domains) -> None:
        self.constraint, self.topology = constraint, domains.topology
        self._included, self._domains = domains.included, domains.eligible
        self._arriving = int(constraint.selected.weigh(cycle.pod))
        # A copy: an explanation goes on with its cycle after it has supposed pods gone.
        self._counts = cycle.table.placed.sums(constraint.counted, domains.grouping)[:-1].copy()
        self._ranked = self._counts + domains.handicaps
        self._emptiest = int(self._ranked.argmin())
        self._minimum = 0 if self._domains < constraint.min_domains else self._ranked.item(self._emptiest)

    def _counts_and_minimum(self, nodes: NodeView) -> tuple[Ints, Ints | int]:
        codes = nodes.take(self.topology.codes)
        counts, minimum = self._counts.take(codes), self._minimum
        if nodes.adjustments:
            # kube-scheduler adds and removes every pod that the selector picks, even one that it had not counted.
            counts = counts + nodes.change(self.constraint.selected) * nodes.take(self._included)
        if self._domains < self.constraint.min_domains or not nodes.adjustments:
            return counts, minimum
        runner_up = np.delete(self._ranked, self._emptiest).min(initial=NO_DOMAIN)
        elsewhere = np.where(codes == self._emptiest, runner_up, minimum)
        return counts, np.where(self._ranked.take(codes) < NO_DOMAIN, np.minimum(counts, elsewhere), minimum)

    def too_skewed(self, nodes: NodeView) -> Mask:
        allowance = self.constraint.max_skew - self._arriving
        if not nodes.adjustments:
            return (self._counts > self._minimum + allowance).take(nodes.take(self.topology.codes))
        counts, minimum = self._counts_and_minimum(nodes)
        return counts - minimum > allowance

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
