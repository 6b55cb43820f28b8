import pytest

from kubesim.controllers.conditions import status_of
from kubesim.kube.objects import is_terminating
from kubesim.kube.resources import NODES, PODS
from kubesim.kube.taints import taints_of
from tests.support.builders import make_node, make_pod
from tests.support.controllers import names, restart_controllers, set_condition


@pytest.fixture
def sim(sim):
    sim.create(make_node("n"), make_pod("p"))
    sim.settle()
    return sim


def taints(sim):
    sim.settle()
    return [str(each).removeprefix("node.kubernetes.io/") for each in taints_of(sim.get(NODES, "n"))]


def taint(sim, key):
    sim.patch(NODES, "n", {"spec": {"taints": [{"key": key, "effect": "NoExecute"}]}})


def test_a_cordon_sets_its_taint_and_leaves_the_others(sim):
    sim.patch(NODES, "n", {"spec": {"unschedulable": True, "taints": [{"key": "mine", "effect": "NoSchedule"}]}})
    assert taints(sim) == ["mine:NoSchedule", "unschedulable:NoSchedule"]
    sim.patch(NODES, "n", {"spec": {"unschedulable": None}})
    assert taints(sim) == ["mine:NoSchedule"]


@pytest.mark.parametrize(
    ("kind", "bad", "good", "expected"),
    [
        ("Ready", "False", "True", ["not-ready:NoSchedule", "not-ready:NoExecute"]),
        ("Ready", "Unknown", "True", ["unreachable:NoSchedule", "unreachable:NoExecute"]),
        ("DiskPressure", "True", "False", ["disk-pressure:NoSchedule"]),
    ],
)
def test_conditions_set_and_clear_taints(sim, kind, bad, good, expected):
    set_condition(sim, NODES, "n", kind, bad)
    assert taints(sim) == expected
    set_condition(sim, NODES, "n", kind, good)
    assert taints(sim) == []


def test_a_failed_node_loses_its_pods_after_five_minutes(sim):
    set_condition(sim, NODES, "n", "Ready", "False")
    sim.settle()
    sim.advance(299)
    assert status_of(sim.get(PODS, "p"), "Ready") == "False"
    sim.advance(1)
    assert (names(sim, PODS), status_of(sim.get(NODES, "n"), "Ready")) == ([], "False")


def test_a_node_restored_in_time_keeps_its_pods(sim):
    set_condition(sim, NODES, "n", "Ready", "Unknown")
    sim.advance(299)
    set_condition(sim, NODES, "n", "Ready", "True")
    sim.advance(1000)
    assert status_of(sim.get(PODS, "p"), "Ready") == "True"


@pytest.mark.parametrize(
    "remedy",
    [
        pytest.param(lambda sim: set_condition(sim, NODES, "n", "Ready", "True"), id="it returns"),
        pytest.param(lambda sim: sim.delete(NODES, "n"), id="it is deleted"),
        pytest.param(lambda sim: taint(sim, "node.kubernetes.io/out-of-service"), id="it is out of service"),
    ],
)
def test_pods_of_an_unreachable_node_stay_terminating_until(sim, remedy):
    set_condition(sim, NODES, "n", "Ready", "Unknown")
    sim.advance(1000)
    assert is_terminating(sim.get(PODS, "p"))
    remedy(sim)
    sim.settle()
    assert names(sim, PODS) == []


def test_each_pod_stays_as_long_as_it_tolerates(sim):
    toleration = {"key": "drain", "operator": "Exists", "effect": "NoExecute"}
    sim.create(make_pod("always", tolerations=[toleration]))
    sim.create(make_pod("briefly", tolerations=[{**toleration, "tolerationSeconds": 10}]))
    sim.settle()
    taint(sim, "drain")
    sim.advance(9)
    assert names(sim, PODS) == ["always", "briefly"]
    sim.advance(1)
    assert names(sim, PODS) == ["always"]


@pytest.mark.parametrize("restart", [False, True])
def test_deleting_a_node_deletes_its_pods_and_no_others(sim, restart):
    sim.create(make_pod("elsewhere", nodeName="never-existed"))
    sim.delete(NODES, "n")
    if restart:
        restart_controllers(sim)
    sim.settle()
    assert names(sim, PODS) == ["elsewhere"]
    sim.delete(PODS, "elsewhere")
    sim.settle()
    assert names(sim, PODS) == []
