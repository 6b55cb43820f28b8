"""Runs a profile's filters and scores on today's state, or on a supposed one, and leaves everything as it was."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from random import Random

import numpy as np

from kubesim.kube.objects import Object
from kubesim.scheduler.cycle import PRE_FILTER, Cycle
from kubesim.scheduler.explain.history import Table
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.ledger import Ledger
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.placement import Placer
from kubesim.scheduler.plugin import Rejection
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Profile
from kubesim.scheduler.verdicts import Verdicts


class Probe:
    """Every filter's verdict on every node. Raises AttemptError when a plugin does."""

    def __init__(self, pod: Object, profile: Profile, table: NodeTable, now: float) -> None:
        self.verdicts = Verdicts(len(table))
        info, everywhere = PodInfo(pod), np.ones(len(table), np.bool_)
        # A PreFilter refusal would end the attempt. Go on without that plugin, to hear the others too.
        while True:
            cycle = Cycle(info, profile, table, now)
            cycle.attempt.is_trial = True
            if not (refused := cycle.run_pre_filters()):
                break
            plugin, refusal = refused
            self.verdicts.add(plugin.name, Rejection(refusal.message, everywhere, refusal.resolvable))
            at = {point: [each for each in plugins if each is not plugin] for point, plugins in profile.at.items()}
            profile = replace(profile, at=at)
        self.cycle = cycle
        self.refusers = [plugin for plugin, _ in self.verdicts.objections]
        for objection in cycle.run_filters(NodeView(table)).objections:
            self.verdicts.add(*objection)

    def fits(self, row: int) -> bool:
        return bool(self.verdicts.feasible[row])

    def failing(self, row: int) -> dict[str, bool]:
        """The plugins that reject a node, and whether evictions could satisfy them."""
        failing: dict[str, bool] = {}
        for plugin, rejection in self.verdicts.objections:
            if rejection.nodes[row]:
                resolvable = bool(np.broadcast_to(rejection.resolvable, rejection.nodes.shape)[row])
                for name in self.cycle.attempt.only_nodes if plugin == PRE_FILTER else (plugin,):
                    failing[name] = failing.get(name, False) or resolvable
        return failing

    def table(self) -> Table:
        """With every node examined, and the feasible ones scored. Its details hold only while the state does."""
        attempt = self.cycle.attempt
        attempt.examined, attempt.feasible = np.arange(len(attempt.node_names)), np.flatnonzero(self.verdicts.feasible)
        if len(attempt.feasible):
            Placer(Random(0)).score(self.cycle)
        filters = list(dict.fromkeys((*self.refusers, *attempt.filters)))
        return Table.of(attempt, self.verdicts.objections)._replace(filters=filters)


def probe_or_none(pod: Object, profile: Profile, table: NodeTable, now: float) -> Probe | None:
    try:
        return Probe(pod, profile, table, now)
    except AttemptError:
        return None


@contextmanager
def without_pods(ledger: Ledger, uids: Iterable[str]) -> Iterator[None]:
    lifted = [entry for uid in uids if (entry := ledger.get(uid))]
    before = {node: list(ledger.on(node)) for _, node in lifted}
    for pod, _ in lifted:
        ledger.remove(pod.uid)
    try:
        yield
    finally:
        # The order of a node's pods breaks ties between victims, so it is restored too.
        for node, pods in before.items():
            for pod in pods:
                ledger.remove(pod.uid)
                ledger.add(pod, node)


@contextmanager
def with_node(table: NodeTable, node: Object) -> Iterator[None]:
    """The node must exist and stay in its zone, which fixes its place in the search order."""
    original = table.put(NodeInfo(node))
    assert original
    try:
        yield
    finally:
        table.put(original)


@contextmanager
def as_if_new(uid: str, profile: Profile, table: NodeTable) -> Iterator[None]:
    """Takes away the room that a pod holds, and undoes any random draws that the profile's plugins make."""
    generators = [(plugin.handle.random, plugin.handle.random.getstate()) for plugin in profile.plugins.values()]
    try:
        with without_pods(table.placed, [uid]), without_pods(table.nominated, [uid]):
            yield
    finally:
        for generator, state in generators:
            generator.setstate(state)
