"""Whatever the scheduler keeps up to date equals a rebuild, and a view with pods changed equals changing them."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.kube.resources import NODES
from kubesim.scheduler.node_view import NodeView, WithNominees, Without, WithoutLowerPriority
from tests.support.judging import cycle_for, fresh_scheduler, scheduler_of
from tests.support.random_world import World, judgement
from tools.conformance.scheduling.families.base import name_of

SEEDS = st.integers(0, 2**32)


@settings(max_examples=8)
@given(SEEDS)
def test_a_scheduler_that_saw_every_change_judges_like_a_new_one(seed):
    world = World(seed)
    for number in range(30):
        world.change(number)
        if world.case.chance(0.5):  # Several changes may pass between two uses of a cache.
            seasoned, fresh = scheduler_of(world.sim), fresh_scheduler(world.sim)
            for probe in world.probes:
                assert judgement(seasoned, probe) == judgement(fresh, probe)
    table = scheduler_of(world.sim).table
    assert sorted(table.names) == sorted(name_of(each) for each in world.sim.list(NODES))
    assert sorted(table.search_order) == list(range(len(table)))
    assert len(table.placed._columns) > 10
    for tally in [column.tally for column in table.placed._columns.values()]:
        recount = [sum(map(tally.weigh, table.placed.on(name))) for name in table.names]
        assert table.placed.totals(tally).tolist() == recount, tally


def counts_no_pod_but_moves_all(probe):
    """An empty spread selector: kube-scheduler's own adjustment differs from the real change, and so does ours."""
    return any(each.get("labelSelector") == {} for each in probe["spec"].get("topologySpreadConstraints", ()))


@settings(max_examples=12)
@given(SEEDS)
def test_an_adjusted_view_judges_each_node_as_if_only_its_pods_had_changed(seed):
    world = World(seed)
    case, scheduler = world.case, scheduler_of(world.sim)
    table, placed = scheduler.table, scheduler.table.placed
    for pod, node in case.some(list(placed), 3, 6):
        placed.remove(pod.uid)
        table.nominated.add(pod, node)
    rows = case.some(range(len(table)), 3, 6)
    leaving = [(pod, position) for position, row in enumerate(rows) for pod in placed.on(table.names[row])]
    some = Without(
        [pod for pod, _ in leaving],
        np.array([position for _, position in leaving], np.int64),
        np.array([case.chance(0.5) for _ in leaving], np.bool_),
    )
    adjustments = (case.pick(some, WithoutLowerPriority(150)), *case.pick((), (WithNominees(100),)))
    view = NodeView(table, np.array(rows), adjustments)

    def reasons(probe, nodes, position):
        cycle = cycle_for(scheduler, probe)
        rejections = (each for plugin in cycle.profile.at["filter"] for each in plugin.filter(cycle, nodes))
        return sorted(each.reason for each in rejections if each.nodes[position])

    probes = [each for each in world.probes if not counts_no_pod_but_moves_all(each)]
    for position, row in enumerate(rows):
        imagined = [reasons(probe, view, position) for probe in probes]
        name = table.names[row]
        before, after = list(placed.on(name)), view.pods(position)
        replace_pods(placed, name, after)
        assert [reasons(probe, NodeView(table), row) for probe in probes] == imagined
        replace_pods(placed, name, before)


def replace_pods(ledger, node, pods):
    for pod in list(ledger.on(node)):
        ledger.remove(pod.uid)
    for pod in pods:
        ledger.add(pod, node)
