import pytest

from kubesim.kube.resources import NODES, PODS
from tests.support.builders import make_node, make_pod, make_priority_class

TAINT = {"key": "team", "effect": "NoSchedule"}


def test_a_pod_waits_for_the_first_node(sim):
    sim.create(make_pod("p"))
    sim.settle()
    assert sim.message_of("p") == "no nodes available to schedule pods"
    sim.create(make_node("a"))
    sim.settle()
    assert sim.events_of("p") == [
        ("FailedScheduling", "no nodes available to schedule pods"),
        ("Scheduled", "Successfully assigned default/p to a"),
    ]


@pytest.mark.parametrize(
    ("objects", "cure"),
    [
        pytest.param(
            [make_node("a", taints=[TAINT]), make_pod("p")],
            lambda sim: sim.patch(NODES, "a", {"spec": {"taints": None}}),
            id="a taint is removed",
        ),
        pytest.param(
            [
                make_node("a", taints=[TAINT]),
                make_pod("p", tolerations=[{"operator": "Exists", "effect": "NoExecute"}]),
            ],
            lambda sim: sim.patch(
                PODS, "p", {"spec": {"tolerations": [{"operator": "Exists", "effect": "NoExecute"}, TAINT]}}
            ),
            id="the pod gains a toleration",
        ),
        pytest.param(
            [make_node("a", unschedulable=True), make_pod("p")],
            lambda sim: sim.patch(NODES, "a", {"spec": {"unschedulable": False}}),
            id="a node is uncordoned",
        ),
        pytest.param(
            [make_node("a"), make_pod("p", nodeSelector={"pool": "x"})],
            lambda sim: sim.patch(NODES, "a", {"metadata": {"labels": {"pool": "x"}}}),
            id="a node gains a label",
        ),
        pytest.param(
            [make_node("a", cpu="1"), make_pod("p", cpu="2")],
            lambda sim: sim.patch(NODES, "a", {"status": {"allocatable": {"cpu": "2"}}}, "status"),
            id="a node grows",
        ),
        pytest.param(
            [make_node("a"), make_pod("hog", cpu="4", nodeName="a"), make_pod("p", cpu="1")],
            lambda sim: sim.delete(PODS, "hog"),
            id="a pod is deleted",
        ),
        pytest.param(
            [make_node("a"), make_pod("hog", cpu="4", nodeName="a"), make_pod("p", cpu="1")],
            lambda sim: sim.patch(PODS, "hog", {"status": {"phase": "Succeeded"}}, "status"),
            id="a pod finishes",
        ),
        pytest.param(
            [make_node("a"), make_pod("p", schedulingGates=[{"name": "wait"}])],
            lambda sim: sim.patch(PODS, "p", {"spec": {"schedulingGates": None}}),
            id="the last gate is lifted",
        ),
    ],
)
def test_a_pending_pod_is_retried_when(sim, objects, cure):
    sim.create(*objects)
    sim.settle()
    assert sim.node_of("p") is None
    cure(sim)
    sim.settle()
    assert sim.node_of("p") == "a"


def test_the_higher_priority_goes_first(sim):
    sim.create(make_node("a"), make_priority_class("high", 10, preemptionPolicy="Never"))
    sim.create(make_pod("early", cpu="3"), make_pod("urgent", cpu="3", priorityClassName="high"))
    sim.settle()
    assert (sim.node_of("urgent"), sim.node_of("early")) == ("a", None)


def test_preemption_evicts_only_what_it_must_and_the_preemptor_gets_the_room(sim):
    sim.create(make_node("a"), make_priority_class("high", 10), *(make_pod(f"low-{n}", cpu="1") for n in range(4)))
    sim.settle()
    sim.create(make_pod("urgent", cpu="2", priorityClassName="high"), make_pod("late", cpu="1"))
    sim.settle()
    assert {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in sim.list(PODS)} == {
        "low-0": "a",
        "low-1": "a",
        "urgent": "a",
        "late": None,
    }


def test_a_pod_of_another_scheduler_is_left_alone(sim):
    before = sim.create(make_node("a"), make_pod("p", schedulerName="other"))
    sim.advance(1000)
    assert sim.get(PODS, "p") == before


def test_a_pod_with_resource_claims_stays_pending_and_says_why(sim):
    sim.create(make_node("a"), make_pod("p", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]))
    sim.settle()
    assert sim.node_of("p") is None
    assert "kubesim does not model device allocation" in sim.message_of("p")
