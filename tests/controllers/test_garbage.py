import pytest

from kubesim.kube.objects import condition_of, is_terminating
from kubesim.kube.resources import CLAIMS, CONFIG_MAPS, EVENTS, NAMESPACES, PODS, SERVICE_ACCOUNTS
from tests.support.builders import make_node, make_pod
from tests.support.controllers import (
    WIDGETS,
    make_config,
    make_namespace,
    make_widget,
    make_widget_definition,
    names,
    owned_by,
    restart_controllers,
)
from tests.support.storage import make_claim, make_class

HOLD = ["example.com/hold"]
RELEASE = {"metadata": {"finalizers": None}}


def make_family(sim, *, blocks=True, **last):
    top = sim.create(make_config("top"))
    middle = sim.create(owned_by(make_config("middle"), top))
    bottom = sim.create(owned_by(make_config("bottom", **last), middle, blocks=blocks))
    sim.settle()
    return top, middle, bottom


@pytest.mark.parametrize(("policy", "left"), [("Background", []), ("Foreground", []), ("Orphan", ["bottom", "middle"])])
@pytest.mark.parametrize("restart", [False, True])
def test_each_policy_ends_as_it_says(sim, policy, left, restart):
    make_family(sim)
    sim.delete(CONFIG_MAPS, "top", propagation=policy)
    if restart:
        restart_controllers(sim)
    sim.settle()
    assert names(sim, CONFIG_MAPS) == left
    assert not left or "ownerReferences" not in sim.get(CONFIG_MAPS, "middle")["metadata"]


@pytest.mark.parametrize(("blocks", "left"), [(True, ["bottom", "middle", "top"]), (False, ["bottom"])])
def test_a_foreground_deletion_waits_only_for_blocking_dependents(sim, blocks, left):
    make_family(sim, blocks=blocks, finalizers=HOLD)
    sim.delete(CONFIG_MAPS, "top", propagation="Foreground")
    sim.settle()
    assert names(sim, CONFIG_MAPS) == left
    assert all(map(is_terminating, sim.list(CONFIG_MAPS)))
    sim.patch(CONFIG_MAPS, "bottom", RELEASE)
    sim.settle()
    assert names(sim, CONFIG_MAPS) == []


def test_a_cycle_of_owners_does_not_block_itself(sim):
    top, _, bottom = make_family(sim)
    sim.patch(
        CONFIG_MAPS, "top", {"metadata": {"ownerReferences": owned_by(top, bottom)["metadata"]["ownerReferences"]}}
    )
    sim.delete(CONFIG_MAPS, "top", propagation="Foreground")
    sim.settle()
    assert names(sim, CONFIG_MAPS) == []


def test_one_living_owner_is_enough(sim):
    first, second = sim.create(make_config("first")), sim.create(make_config("second"))
    sim.create(owned_by(make_config("shared"), first, second))
    sim.delete(CONFIG_MAPS, "first")
    sim.settle()
    assert [each["name"] for each in sim.get(CONFIG_MAPS, "shared")["metadata"]["ownerReferences"]] == ["second"]


def test_a_namesake_is_not_the_owner(sim):
    make_family(sim)
    sim.delete(CONFIG_MAPS, "top")
    sim.create(make_config("top"))
    sim.settle()
    assert names(sim, CONFIG_MAPS) == ["top"]


def test_an_owner_of_a_kind_that_is_not_served_counts_as_alive(sim):
    owner = {"apiVersion": "example.com/v1", "kind": "Unknown", "metadata": {"name": "x", "uid": "1"}}
    sim.create(owned_by(make_config("kept"), owner))
    sim.settle()
    assert names(sim, CONFIG_MAPS) == ["kept"]


@pytest.mark.parametrize("restart", [False, True])
def test_custom_resources_own_and_are_owned(sim, restart):
    sim.settle()
    sim.create(make_widget_definition(), make_namespace("team"), make_widget("in-team", "team"))
    widget = sim.create(owned_by(make_widget("middle"), sim.create(make_config("top"))))
    sim.create(owned_by(make_config("bottom"), widget))
    if restart:
        restart_controllers(sim)
    sim.settle()
    assert (names(sim, WIDGETS), names(sim, CONFIG_MAPS)) == (["in-team", "middle"], ["bottom", "top"])
    sim.delete(CONFIG_MAPS, "top")
    sim.delete(NAMESPACES, "team")
    sim.settle()
    assert (names(sim, WIDGETS), names(sim, CONFIG_MAPS)) == ([], [])


def test_an_ephemeral_claim_comes_and_goes_with_its_pod(sim):
    volume = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": make_claim("")["spec"]}}}
    sim.create(make_node("n"), make_class("standard", default=True), make_pod("p", nodeName="n", volumes=[volume]))
    sim.settle()
    assert sim.get(CLAIMS, "p-scratch")["status"]["phase"] == "Bound"
    sim.delete(PODS, "p", propagation="Foreground")
    sim.settle()
    assert (names(sim, CLAIMS), names(sim, PODS)) == ([], [])


def test_a_deleted_namespace_is_emptied_and_says_what_holds_it(sim):
    sim.create(make_node("n"), make_namespace("team"), make_pod("p", namespace="team"), make_config("elsewhere"))
    sim.create(make_config("held", "team", finalizers=HOLD))
    sim.settle()
    assert sim.list(EVENTS, "team")
    sim.delete(NAMESPACES, "team")
    sim.settle()
    message = condition_of(sim.get(NAMESPACES, "team"), "NamespaceFinalizersRemaining")["message"]
    assert message == "Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances"
    sim.patch(CONFIG_MAPS, "held", RELEASE, namespace="team")
    sim.settle()
    store = sim.server.store
    assert [storage for storage in store.storages() if store.records(storage, "team")] == []
    assert (sim.get(NAMESPACES, "team"), names(sim, CONFIG_MAPS)) == (None, ["elsewhere"])


def test_the_default_account_comes_back(sim):
    sim.create(make_namespace("team"))
    sim.settle()
    sim.delete(SERVICE_ACCOUNTS, "default", "team")
    sim.settle()
    assert sim.get(SERVICE_ACCOUNTS, "default", "team")


def test_an_event_lasts_an_hour_from_its_last_repeat(sim):
    sim.create(make_claim("once"), make_claim("twice"))
    sim.advance(3000)
    sim.patch(CLAIMS, "twice", {"metadata": {"labels": {"a": "b"}}})
    sim.advance(590)
    assert len(sim.list(EVENTS)) == 2
    sim.advance(700)
    assert [each["involvedObject"]["name"] for each in sim.list(EVENTS)] == ["twice"]
    sim.advance(3000)
    assert sim.list(EVENTS) == []
