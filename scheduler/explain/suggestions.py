"""The smallest changes that would place a pod. Each is proved by running the filters on the changed cluster."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from kubesim.kube.objects import Object
from kubesim.scheduler.explain.edits import PROPOSERS
from kubesim.scheduler.explain.edits.edit import NODE, POD, Edit, Situation
from kubesim.scheduler.explain.edits.room import evictions
from kubesim.scheduler.explain.listing import Listing
from kubesim.scheduler.explain.probe import Probe, probe_or_none, with_node, without_pods
from kubesim.scheduler.explain.steps import edited, suggestion
from kubesim.scheduler.profile import Profile

NODES_TRIED = 3  # the nearest, and the next ones that fail in other ways
MISSES_SEARCHED = 5000
MAX_SUGGESTIONS = 4


def suggestions(pod: Object, probe: Probe, profile: Profile, listing: Listing, first: Sequence[Edit]) -> list[Object]:
    """`first` must be done whichever the node. The nearest node's smallest change leads."""
    nodes = probe.cycle.table.nodes
    if len(listing.ranking):
        return [suggestion(pod, nodes[listing.ranking[0]].obj, first)] if first else []
    best: list[tuple[int, list[Edit]]] = []
    others: list[tuple[int, list[Edit]]] = []
    for row in _varied_misses(listing):
        search = _Search(probe, profile, row)
        found = [edits for on_pod in (True, False) if (edits := search.smallest(on_pod=on_pod))]
        for rank, edits in enumerate(sorted(found, key=_cost)):
            (others if rank else best).append((row, edits))
    ordered = [*best[:1], *sorted((*best[1:], *others), key=lambda pair: _cost(pair[1]))]
    distinct: dict[tuple[str, ...], Object] = {}
    for row, edits in ordered:
        distinct.setdefault(tuple(each.text for each in edits), suggestion(pod, nodes[row].obj, [*first, *edits]))
    return list(distinct.values())[:MAX_SUGGESTIONS]


def _cost(edits: Sequence[Edit]) -> float:
    return sum(each.cost for each in edits)


def _varied_misses(listing: Listing) -> list[int]:
    kinds: dict[tuple[bool, ...], int] = {}
    for row in listing.misses[:MISSES_SEARCHED].tolist():
        kinds.setdefault(tuple(bool(rejection.nodes[row]) for _, rejection in listing.objections), row)
        if len(kinds) == NODES_TRIED:
            break
    return list(kinds.values())


class _Search:
    """Makes every edit that might help on one node, then takes back all that the pod fits without."""

    def __init__(self, probe: Probe, profile: Profile, row: int) -> None:
        self._probe, self._profile, self._row = probe, profile, row
        self._pod, self._table = probe.cycle.pod, probe.cycle.table
        self._node = self._table.nodes[row]

    def smallest(self, *, on_pod: bool) -> list[Edit] | None:
        """Prefers edits to the pod, or edits to the cluster, and uses the others where those do not do."""

        def is_preferred(edit: Edit) -> bool:
            return (edit.target == POD) == on_pod

        edits: dict[str, Edit] = {}
        probe: Probe | None = self._probe
        while probe and not probe.fits(self._row):
            fresh = [each for each in self._offers(probe) if each.text not in edits]
            if not fresh:
                return None
            edits.update((each.text, each) for each in [*filter(is_preferred, fresh)] or fresh)
            probe = self._suppose(list(edits.values()))
        if probe is None:
            return None
        kept = list(edits.values())
        while True:  # Taking one edit back can make another needless: a deletion may have broken an affinity.
            before = len(kept)
            kept = self._prune(kept, lambda edit: (is_preferred(edit), -edit.cost))
            if len(kept) == before:
                return kept

    def _offers(self, probe: Probe) -> list[Edit]:
        offers: list[Edit] = []
        for plugin, resolvable in probe.failing(self._row).items():
            at = Situation(self._pod, self._node, self._table, self._profile.plugins.get(plugin))
            for propose in (*PROPOSERS.get(plugin, ()), *([evictions] if resolvable else [])):
                offers += propose(at)
        return offers

    def _prune(self, edits: list[Edit], order: Callable[[Edit], tuple[bool, float]]) -> list[Edit]:
        """Takes edits back in groups, and halves a group that proves needed."""
        groups = [sorted(edits, key=order)]
        while groups:
            group = groups.pop()
            texts = {each.text for each in group}
            rest = [each for each in edits if each.text not in texts]
            if rest and (probe := self._suppose(rest)) and probe.fits(self._row):
                edits = rest
            elif len(group) > 1:
                groups += (group[len(group) // 2 :], group[: len(group) // 2])
        return edits

    def _suppose(self, edits: Sequence[Edit]) -> Probe | None:
        pod = {**self._pod.obj, "spec": edited(self._pod.spec, edits, POD)}
        node = edited(self._node.obj, edits, NODE)
        with (
            without_pods(self._table.placed, [each.victim.uid for each in edits if each.victim]),
            nullcontext() if node == self._node.obj else with_node(self._table, node),
        ):
            return probe_or_none(pod, self._profile, self._table, self._probe.cycle.attempt.time)
