import copy

import pytest

from kubesim.kube.marks import DORMANT
from kubesim.kube.resources import PODS
from kubesim.scheduler.pod_info import PodInfo
from tests.support.builders import make_node, make_pod
from tests.support.judging import attempts_on, scheduler_of
from tests.support.random_world import World, judgement


def dormant(pod):
    pod = copy.deepcopy(pod)
    pod["metadata"]["annotations"] = {DORMANT: "true"}
    return pod


@pytest.mark.parametrize("seed", range(4))
def test_slim_pods_weigh_on_every_filter_and_score_as_whole_ones_do(seed):
    world = World(seed)
    scheduler = scheduler_of(world.sim)
    whole = [judgement(scheduler, probe) for probe in world.probes]
    for pod, node in list(scheduler.table.placed):
        scheduler.table.placed.remove(pod.uid)
        scheduler.table.placed.add(slim := PodInfo(dormant(pod.obj)), node)
        assert "dnsPolicy" not in slim.spec
    assert [judgement(scheduler, probe) for probe in world.probes] == whole


def test_replicas_share_what_is_equal_and_stay_slim_through_updates(sim):
    stored = [dormant(sim.create(make_pod(name, "1", labels={"app": "web"}, nodeName=name))) for name in "ab"]
    one, other = map(PodInfo, stored)
    assert one.adopt(stored[0])
    assert one.spec["containers"] is other.spec["containers"]
    assert one.labels is other.labels
    assert one.requests is other.requests


def test_a_change_to_a_running_pod_that_frees_nothing_costs_a_pending_pod_no_attempt(sim):
    sim.create(make_node("a"), make_pod("running", "3"), make_pod("pending", "3"))
    sim.settle()
    sim.patch(PODS, "running", {"metadata": {"labels": {"new": "label"}}})
    sim.settle()
    assert attempts_on(sim, "pending") == 1
