from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.kube.resources import PODS
from kubesim.kube.yaml_text import load_yaml
from kubesim.scheduler.shipped.coscheduling import GROUP_LABEL, POD_GROUPS
from kubesim.simulation.questions.ledger import explain
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.configs import reconfigure, result_of, sim_with
from tests.support.live import ROOT

EXAMPLE = ROOT / "examples/coscheduling"


def cluster(nodes, cpu="4"):
    sim = sim_with(config_file=EXAMPLE / "config.yaml")
    sim.create(*load_yaml((EXAMPLE / "crd.yaml").read_text()), *(make_node(name, cpu) for name in nodes))
    return sim


def group(name, members, **spec):
    spec = {"minMember": members, **spec}
    return {"apiVersion": POD_GROUPS.api_version, "kind": "PodGroup", "metadata": {"name": name}, "spec": spec}


def member(gang, number, cpu="3", **spec):
    return make_pod(f"{gang}-{number}", cpu, labels={GROUP_LABEL: gang}, **spec)


def gang(name, size, **spec):
    return group(name, size, **spec), *(member(name, number) for number in range(size))


def bound(sim):
    sim.settle()
    return sorted(pod["metadata"]["name"] for pod in sim.list(PODS) if "nodeName" in pod["spec"])


def test_a_gang_waits_at_permit_and_is_bound_together():
    sim = cluster("abc")
    sim.create(*gang("g", 3))
    assert bound(sim) == ["g-0", "g-1", "g-2"]
    permits = [result_of(sim, f"g-{number}", "permit-result")["Coscheduling"] for number in range(3)]
    assert permits == ["wait", "wait", "success"]


def test_a_gang_that_cannot_fit_takes_no_room_says_why_and_lets_the_cluster_settle():
    sim = cluster("ab")
    sim.create(*gang("g", 3))
    began = sim.clock.now()
    assert (bound(sim), sim.clock.now()) == ([], began)
    why = "pod group default/g cannot place 3 pods at once: g-2 fits no node (2 Insufficient cpu)"
    assert all(why in sim.message_of(f"g-{number}") for number in range(3))
    sim.create(make_pod("alone", "1"))
    sim.advance(2000)
    assert bound(sim) == ["alone"]
    sim.create(make_node("c"))
    assert bound(sim) == ["alone", "g-0", "g-1", "g-2"]


def test_explaining_a_member_leaves_no_trace():
    sim = cluster("a")
    sim.create(member("g", 0, schedulingGates=[{"name": "example.com/later"}]))
    sim.settle()
    profile = sim.clients["scheduler"].component.setup.profiles["default-scheduler"]
    (plugin,) = (each for each in profile.at["preFilter"] if each.name == "Coscheduling")
    before = deepcopy(plugin._rounds)
    assert "pod group default/g does not exist" in str(explain(sim, sim.get(PODS, "g-0"))["reasons"])
    assert plugin._rounds == before


def test_the_example_runs_once_a_fourth_node_comes():
    sim = cluster("abc", "8")
    sim.create(*load_yaml((EXAMPLE / "gang.yaml").read_text()))
    assert bound(sim) == []
    sim.create(make_node("d", "8"))
    assert len(bound(sim)) == 4


def test_a_gang_waits_for_its_group_and_for_its_last_member():
    sim = cluster("ab")
    sim.create(member("g", 0))
    assert bound(sim) == []
    assert "pod group default/g does not exist" in sim.message_of("g-0")
    sim.create(group("g", 2))
    assert bound(sim) == []
    assert "has 1 of the 2 pods it needs" in sim.message_of("g-0")
    sim.create(member("g", 1, schedulingGates=[{"name": "wait"}]))
    assert bound(sim) == []
    sim.patch(PODS, "g-1", {"spec": {"schedulingGates": None}})
    assert bound(sim) == ["g-0", "g-1"]


def test_members_beyond_the_minimum_may_fail_alone():
    sim = cluster("ab")
    sim.create(group("g", 2), member("g", 0, "100"), *(member("g", number) for number in (1, 2, 3)))
    assert bound(sim) == ["g-1", "g-2"]


def test_two_gangs_do_not_each_take_half_and_the_second_follows_the_first():
    sim = cluster("abcd")
    sim.create(*(each for pair in zip(gang("x", 3), gang("y", 3), strict=True) for each in pair))
    assert bound(sim) == ["x-0", "x-1", "x-2"]
    for number in range(3):
        sim.delete(PODS, f"x-{number}")
    assert bound(sim) == ["y-0", "y-1", "y-2"]


def test_min_resources():
    sim = cluster("ab")
    sim.create(*gang("g", 2, minResources={"cpu": 9}))
    assert bound(sim) == []
    assert "needs 9 cpu (minResources)" in sim.message_of("g-0")
    sim.patch(POD_GROUPS, "g", {"spec": {"minResources": {"cpu": "8"}}})
    assert bound(sim) == ["g-0", "g-1"]


@pytest.fixture
def stuck():
    """g-0 waits at Permit for a member that another scheduler owns."""
    sim = cluster("ab")
    sim.create(group("g", 2, scheduleTimeoutSeconds=30), member("g", 0), member("g", 1, schedulerName="other"))
    sim.advance(1)
    return sim


def test_a_gang_that_stays_incomplete_times_out(stuck):
    began = stuck.clock.now()
    assert (bound(stuck), stuck.clock.now() - began) == ([], 29)
    assert "timeout after waiting 30s" in stuck.message_of("g-0")


def test_a_waiting_member_that_is_deleted_no_longer_counts(stuck):
    stuck.delete(PODS, "g-0")
    stuck.create(member("g", 2))
    stuck.advance(1)
    assert stuck.node_of("g-2") is None
    stuck.create(member("g", 3))
    assert bound(stuck) == ["g-2", "g-3"]


def test_a_waiting_gang_starts_again_under_a_new_configuration(stuck):
    reconfigure(stuck, {**stuck.ask("scheduler", "configuration"), "parallelism": 1})
    stuck.create(member("g", 2))
    assert bound(stuck) == ["g-0", "g-2"]


def test_a_gang_preempts():
    sim = cluster("ab")
    sim.create(make_priority_class("high", 10), *(make_pod(f"low-{node}", "4", nodeName=node) for node in "ab"))
    sim.create(group("g", 2), *(member("g", number, priorityClassName="high") for number in range(2)))
    assert bound(sim) == ["g-0", "g-1"]


@settings(max_examples=25)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=4), st.integers(1, 6), st.randoms(use_true_random=False))
def test_gangs_are_all_or_nothing_and_none_that_fits_is_left_out(sizes, nodes, random):
    sim = cluster(f"n{number}" for number in range(nodes))
    objects = [each for number, size in enumerate(sizes) for each in gang(f"g{number}", size)]
    random.shuffle(objects)
    for each in objects:
        sim.create(each)
        if random.random() < 0.5:
            sim.settle()
    names = bound(sim)
    for number, size in enumerate(sizes):
        placed = sum(name.startswith(f"g{number}-") for name in names)
        assert placed == size or (placed == 0 and size > nodes - len(names))
