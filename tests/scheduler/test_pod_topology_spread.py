import pytest

from kubesim.kube.names import HOSTNAME, ZONE
from kubesim.kube.resources import NODES, PODS
from tests.support.builders import make_node, make_pod
from tests.support.judging import attempts_on, details
from tests.support.sim import Sim

WEB = {"app": "web"}


def spread_pod(name, key=HOSTNAME, **fields):
    constraint = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **fields}
    return make_pod(name, labels=WEB, topologySpreadConstraints=[{**constraint, "labelSelector": {"matchLabels": WEB}}])


@pytest.fixture
def blocked(sim):
    """Cordoned c stays empty, so the third pod has nowhere to go."""
    sim.create(make_node("a"), make_node("b"), make_node("c", unschedulable=True))
    sim.create(*(spread_pod(name) for name in ("first", "second", "third")))
    sim.settle()
    assert sim.node_of("third") is None
    return sim


def test_the_detail_names_the_domain_that_is_the_minimum(blocked):
    assert details(blocked, "third", "PodTopologySpread") == {
        node: f"{HOSTNAME}={node} has 1 pod matching app=web and the minimum is {HOSTNAME}=c with 0: "
        "the skew would be 2, above maxSkew 1"
        for node in "ab"
    }


def test_the_detail_tells_of_too_few_domains_and_of_missing_labels(sim):
    sim.create(make_node("a", zone="east"), make_node("b"), make_pod("old", labels=WEB, nodeName="a"))
    sim.create(spread_pod("new", ZONE, minDomains=2))
    assert details(sim, "new", "PodTopologySpread") == {
        "a": f"{ZONE}=east has 1 pod matching app=web and the minimum is 0, as minDomains is 2 and only 1 is eligible: "
        "the skew would be 2, above maxSkew 1",
        "b": f"it has no {ZONE} label",
    }


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda sim: sim.delete(NODES, "c"), id="the empty node goes"),
        pytest.param(
            lambda sim: sim.patch(NODES, "c", {"metadata": {"labels": {HOSTNAME: None}}}), id="it loses the key"
        ),
        pytest.param(lambda sim: sim.create(make_pod("x", labels=WEB, nodeName="c")), id="it gets a pod"),
        pytest.param(lambda sim: sim.delete(PODS, "first", grace_seconds=0), id="a pod goes"),
        pytest.param(lambda sim: sim.patch(PODS, "first", {"metadata": {"labels": None}}), id="a pod stops matching"),
    ],
)
def test_a_pending_pod_is_placed_once_the_skew_allows(blocked, change):
    change(blocked)
    blocked.settle()
    assert blocked.node_of("third") in ("a", "b")


def test_unrelated_changes_cost_no_attempt(blocked):
    before = attempts_on(blocked, "third")
    blocked.create(make_pod("other", labels={"app": "db"}))
    blocked.patch(NODES, "a", {"metadata": {"labels": {"colour": "red"}}})
    blocked.settle()
    blocked.delete(PODS, "other")
    blocked.settle()
    assert attempts_on(blocked, "third") == before


@pytest.mark.parametrize(
    ("api_version", "kind", "selector"),
    [("v1", "ReplicationController", WEB), ("apps/v1", "StatefulSet", {"matchLabels": WEB})],
)
def test_an_owner_brings_the_default_constraints(api_version, kind, selector):
    sim = Sim(components=("scheduler",))
    template = {"metadata": {"labels": WEB}, "spec": make_pod("any")["spec"]}
    spec = {"selector": selector, "template": template}
    owner = sim.create({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, "spec": spec})
    sim.create(make_node("big", "64", "256Gi"), make_node("small"), make_pod("old", labels=WEB, nodeName="big"))
    owned = make_pod("owned", "1", labels=WEB)
    owned["metadata"]["ownerReferences"] = [
        {"apiVersion": api_version, "kind": kind, "name": "web", "uid": owner["metadata"]["uid"], "controller": True}
    ]
    sim.create(make_pod("loose", "1", labels=WEB), owned)
    sim.settle()
    assert (sim.node_of("loose"), sim.node_of("owned")) == ("big", "small")
