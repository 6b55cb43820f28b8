from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from kubesim.kube.objects import EMPTY, Object, labels_of
from kubesim.kube.resources import NAMESPACES
from kubesim.kube.selectors import Selector
from kubesim.scheduler.arrays import Ints, Mask, highest, lowest, zeros
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.ledger import Ledger
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, SKIP, Plugin, Rejection, Skip
from kubesim.scheduler.plugins.affinity_terms import (
    Kind,
    Term,
    holding,
    is_unconcerned,
    terms_about,
    terms_in,
    terms_of,
)
from kubesim.scheduler.plugins.topology import Topology, label_differs, topology_of
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Matching, Tally

MAX_NAMESPACE_SELECTORS = 256
SIGNS = {Kind.LIKES: 1, Kind.DISLIKES: -1}

Bans = Sequence[tuple[Term, Tally]]  # anti-affinity terms, each with the pods that must not be near


class _Rules(NamedTuple):
    needs: list[Term]
    forbids: Bans
    about: list[Term]  # placed pods' terms of any kind that cover the pod


NO_RULES = _Rules([], (), [])


@lru_cache(maxsize=512)
def _sought_by_name(term: Term) -> Matching:
    return Matching(term.selector, frozenset(term.namespaces))


class InterPodAffinity(Plugin):
    name = "InterPodAffinity"
    watches = (NAMESPACES,)
    retry_on = (
        Trigger.NODE_REMOVED,
        Trigger.NODE_LABELS,
        Trigger.POD_PLACED,
        Trigger.POD_CHANGED,
        Trigger.POD_REMOVED,
        NAMESPACES,
    )

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        self._signs_of_placed = dict(SIGNS)
        if args["hardPodAffinityWeight"]:
            self._signs_of_placed[Kind.NEEDS] = args["hardPodAffinityWeight"]
        self._selected_namespaces: dict[Selector, frozenset[str]] = {}

    def observe(self, change: Change) -> None:
        self._selected_namespaces.clear()

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        what, old, new = change
        if what == NAMESPACES:
            return bool(old and new and labels_of(old) != labels_of(new))
        own = [term for term in terms_of(pod) if term.kind not in SIGNS]
        if what in (Trigger.NODE_LABELS, Trigger.NODE_REMOVED):
            table = self.handle.table
            terms = (*own, *self._about(pod, table.placed), *self._about(pod, table.nominated))
            return what is Trigger.NODE_REMOVED or any(label_differs(old, new, term.key) for term in terms)
        if what is Trigger.POD_CHANGED:
            return any(self._seeks(term, old) != self._seeks(term, new) for term in own)
        if any(term.kind is Kind.NEEDS and self._seeks(term, new) for term in own):
            return True
        scope = self._namespace_labels(pod.namespace)
        # The last pod of a group leaving helps too: a pod that matches its own terms may then start anywhere.
        return old is not None and (
            any(self._seeks(term, old) for term in own)
            or any(
                term.kind is Kind.FORBIDS and term.covers(pod.namespace, scope, pod.labels) for term in terms_in(old)
            )
        )

    def _namespace_labels(self, name: str) -> Mapping[str, str]:
        namespace = self.handle.cache.get(NAMESPACES, name)
        return labels_of(namespace) if namespace else EMPTY

    def _seeks(self, term: Term, pod: Object | None) -> bool:
        return pod is not None and self._sought(term).covers(pod["metadata"]["namespace"], labels_of(pod))

    def _about(self, pod: PodInfo, holders: Ledger) -> list[Term]:
        return terms_about(pod, self._namespace_labels, holders)

    def _sought(self, term: Term) -> Matching:
        if (scope := term.namespace_selector) is None:
            return _sought_by_name(term)
        if scope.matches(EMPTY):  # 1.34 also tries the selector on no labels at all, so `NotIn` excludes nothing.
            return Matching(term.selector, None)
        if scope not in self._selected_namespaces:
            if len(self._selected_namespaces) >= MAX_NAMESPACE_SELECTORS:
                self._selected_namespaces.clear()
            namespaces = self.handle.cache.all(NAMESPACES).items()
            self._selected_namespaces[scope] = frozenset(
                name for (_, name), each in namespaces if scope.matches(labels_of(each))
            )
        return Matching(term.selector, self._selected_namespaces[scope].union(term.namespaces))

    def _rules(self, cycle: Cycle) -> _Rules:
        own, about = terms_of(cycle.pod), self._about(cycle.pod, cycle.table.placed)
        if not own and not about:
            return NO_RULES
        forbids = [(term, self._sought(term)) for term in own if term.kind is Kind.FORBIDS]
        return _Rules([term for term in own if term.kind is Kind.NEEDS], forbids, about)

    def pre_filter(self, cycle: Cycle) -> Skip | None:
        if is_unconcerned(cycle.pod, cycle.table.placed):
            return SKIP
        rules, table = cycle.once(self._rules), cycle.table
        if rules.needs or rules.forbids:
            return None
        for term in rules.about:
            if term.kind is Kind.FORBIDS and topology_of(table, term.key).holds_any(table, holding(term)):
                return None
        return SKIP

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        """A node gets only the first of the three reasons that applies, but its detail tells of them all."""
        rules = cycle.once(self._rules)
        about = rules.about
        if cycle.table.nominated:
            about = list(dict.fromkeys((*about, *self._about(cycle.pod, cycle.table.nominated))))
        unwelcome: Bans = [(term, holding(term)) for term in about if term.kind is Kind.FORBIDS]
        company = _Company(cycle.pod, rules.needs, [*map(self._sought, rules.needs)]) if rules.needs else None

        def detail(position: int) -> str:
            return "; ".join(
                (
                    *(company.complaints(nodes, position) if company else ()),
                    *_clashes(
                        nodes, position, rules.forbids, "the pod keeps away from {term}, and {domain} has {pods}"
                    ),
                    *_clashes(nodes, position, unwelcome, "{domain} has {pods}, which must not be near {term}"),
                )
            )

        rejected = None
        if company:
            rejected = company.missing(nodes)
            yield Rejection("node(s) didn't match pod affinity rules", rejected, False, detail)
        for bans, reason in (
            (rules.forbids, "node(s) didn't match pod anti-affinity rules"),
            (unwelcome, "node(s) didn't satisfy existing pods anti-affinity rules"),
        ):
            banned = None
            for term, tally in bans:
                near = topology_of(nodes.table, term.key).around(nodes, tally) > 0
                banned = near if banned is None else banned | near
            if banned is not None:
                yield Rejection(reason, banned if rejected is None else banned & ~rejected, True, detail)
                rejected = banned if rejected is None else rejected | banned

    def _attractions(self, cycle: Cycle) -> list[tuple[Topology, Tally, int]]:
        """The pods that lend weight to their domains, and how much each lends."""
        if (rules := cycle.once(self._rules)) is NO_RULES:
            return []
        table, signs = cycle.table, self._signs_of_placed
        pulls: list[tuple[Topology, Tally, int]] = [
            (topology_of(table, term.key), self._sought(term), SIGNS[term.kind] * weight)
            for term, weight in terms_of(cycle.pod).items()
            if term.kind in SIGNS
        ]
        if pulls or not self.args.get("ignorePreferredTermsOfExistingPods"):
            for term in rules.about:
                if term.kind in signs:
                    pulls.append((topology_of(table, term.key), holding(term), signs[term.kind]))
        return [(topology, tally, weight) for topology, tally, weight in pulls if topology.holds_any(table, tally)]

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return SKIP if is_unconcerned(cycle.pod, cycle.table.placed) or not cycle.once(self._attractions) else None

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        scores = zeros(len(nodes))
        for topology, tally, weight in cycle.once(self._attractions):
            scores += topology.around(nodes, tally) * weight
        return scores

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        least = lowest(scores)
        # Divided first and in floating point, as kube-scheduler does: 29 of 100 comes to 28.
        return (MAX_NODE_SCORE * ((scores - least) / max(highest(scores) - least, 1))).astype(np.int64)


class _Company:
    """A pod's required affinity. Only a pod that matches every term at once counts as company."""

    def __init__(self, pod: PodInfo, terms: list[Term], sought: list[Matching]) -> None:
        self._terms = terms
        self._keys = list(dict.fromkeys(term.key for term in terms))
        scopes = [each.namespaces for each in sought if each.namespaces is not None]
        requirements = {requirement for each in sought for requirement in each.selector.requirements}
        namespaces = reduce(frozenset.intersection, scopes) if scopes else None
        self._peers = Matching(Selector(tuple(sorted(requirements))), namespaces)
        self._is_own_peer = bool(self._peers.weigh(pod))

    def _may_be_first(self, nodes: NodeView) -> Mask:
        """The first pod of a group that is drawn to itself may go to any node that has the labels."""
        if not self._is_own_peer:
            return np.zeros(len(nodes), np.bool_)
        in_a_domain = np.logical_or.reduce([topology_of(nodes.table, key).labelled for key in self._keys])
        alone: Mask = nodes.table.placed.totals(self._peers) @ in_a_domain + nodes.change(self._peers) == 0
        return alone

    def missing(self, nodes: NodeView) -> Mask:
        first, missing = self._may_be_first(nodes), np.zeros(len(nodes), np.bool_)
        for key in self._keys:
            topology = topology_of(nodes.table, key)
            missing |= ~(nodes.take(topology.labelled) & (first | (topology.around(nodes, self._peers) > 0)))
        return missing

    def complaints(self, nodes: NodeView, position: int) -> Iterator[str]:
        labels, wanted = nodes.node(position).labels, " and ".join(dict.fromkeys(map(str, self._terms)))
        for key in self._keys:
            if key not in labels:
                yield f"it has no {key} label"
            elif not (self._may_be_first(nodes) | topology_of(nodes.table, key).around(nodes, self._peers))[position]:
                yield f"{key}={labels[key]} has no pod with {wanted}"


def _clashes(nodes: NodeView, position: int, bans: Bans, wording: str) -> Iterator[str]:
    labels = nodes.node(position).labels
    for term, tally in bans:
        if term.key in labels and (pods := topology_of(nodes.table, term.key).name_pods(nodes, position, tally)):
            yield wording.format(term=term, domain=f"{term.key}={labels[term.key]}", pods=pods)
