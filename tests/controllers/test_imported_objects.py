"""What the controllers leave alone in a cluster that was imported, and what wakes them."""

import pytest

from kubesim.controllers.conditions import status_of
from kubesim.kube.marks import DORMANT, MIRRORED, RESTORED
from kubesim.kube.resources import (
    CLAIMS,
    CONFIG_MAPS,
    DISRUPTION_BUDGETS,
    NAMESPACES,
    NODES,
    PODS,
    VOLUMES,
)
from tests.support.builders import make_node, make_pod
from tests.support.controllers import (
    annotated,
    make_budget,
    make_config,
    make_namespace,
    make_quota,
    names,
    owned_by,
    restart_controllers,
    set_condition,
)
from tests.support.storage import make_claim, make_volume

ASLEEP, AWAKE, MIRROR = (RESTORED, DORMANT), (RESTORED,), (RESTORED, MIRRORED)
TOUCH = {"metadata": {"labels": {"touched": "yes"}}}


def as_imported(sim, marks=ASLEEP, without=()):
    """Marks all that is stored, leaves some of it out, and starts the controllers on the rest."""
    store = sim.server.store
    with store.transaction():
        for resource, name in without:
            store.remove(resource.name, store.get(resource.name, ("default" if resource.namespaced else "", name)))
        for storage in store.storages():
            for record in list(store.records(storage)):
                store.put(storage, annotated(record.obj, dict.fromkeys(marks, "true")), record.terms)
    imported = contents(sim)
    restart_controllers(sim)
    return imported


def contents(sim):
    store = sim.server.store
    kept = (storage for storage in store.storages() if storage != "events")
    return {(storage, each.key): each.json for storage in kept for each in store.records(storage)}


@pytest.mark.parametrize("marks", [ASLEEP, MIRROR])
def test_nothing_is_mended(marks, sim):
    sim.create(make_node("n"), make_node("failed"), make_pod("running", nodeName="failed"))
    sim.settle()
    set_condition(sim, NODES, "failed", "Ready", "Unknown")
    sim.patch(NODES, "failed", {"spec": {"unschedulable": True, "taints": [{"key": "x", "effect": "NoExecute"}]}})
    sim.create(make_node("unregistered"), make_pod("starting", nodeName="n"), make_pod("leaving", nodeName="n"))
    sim.create(make_volume("v"), make_claim("c"), make_budget(minAvailable=1), make_quota({"pods": "9"}))
    sim.create(make_namespace("new"), make_namespace("old"))
    sim.create(owned_by(make_config("dependent"), sim.create(make_config("owner"))))
    sim.delete(PODS, "leaving")
    sim.delete(NAMESPACES, "old")
    sim.delete(CONFIG_MAPS, "owner")
    imported = as_imported(sim, marks)
    sim.advance(7200)
    assert contents(sim) == imported


def test_what_the_dump_left_out_counts_as_alive_even_once_awake(sim):
    sim.create(make_node("n"), owned_by(make_pod("p"), sim.create(make_config("owner"))))
    for name in ("a", "b"):
        sim.create(make_volume(name, persistentVolumeReclaimPolicy="Delete"), make_claim(name, volumeName=name))
    sim.settle()
    as_imported(sim, AWAKE, without=[(NODES, "n"), (CONFIG_MAPS, "owner"), (VOLUMES, "a"), (CLAIMS, "b")])
    sim.advance(1000)
    phases = [sim.get(*each)["status"]["phase"] for each in ((PODS, "p"), (CLAIMS, "a"), (VOLUMES, "b"))]
    assert phases == ["Running", "Bound", "Bound"]


@pytest.mark.parametrize("policy", ["Background", "Foreground"])
def test_deleting_an_imported_owner_collects_its_dependents(sim, policy):
    middle = sim.create(owned_by(make_config("middle"), sim.create(make_config("top"))))
    sim.create(make_node("n"), owned_by(make_pod("p"), middle))
    sim.settle()
    as_imported(sim)
    sim.delete(CONFIG_MAPS, "top", propagation=policy)
    sim.settle()
    assert (names(sim, CONFIG_MAPS), names(sim, PODS)) == ([], [])


def test_a_mirrored_dependent_outlives_its_owner_and_its_node(sim):
    sim.create(make_node("n"), owned_by(make_pod("p"), sim.create(make_config("owner"))))
    sim.settle()
    as_imported(sim, MIRROR)
    mirrored = sim.get(PODS, "p")
    sim.delete(CONFIG_MAPS, "owner")
    sim.delete(NODES, "n")
    sim.settle()
    assert sim.get(PODS, "p") == mirrored


def test_an_imported_taint_evicts_only_once_a_user_changes_the_node(sim):
    sim.create(make_node("n"), make_pod("p"))
    sim.settle()
    sim.patch(NODES, "n", {"spec": {"taints": [{"key": "x", "effect": "NoExecute"}]}})
    as_imported(sim)
    sim.advance(1000)
    assert names(sim, PODS) == ["p"]
    sim.patch(NODES, "n", TOUCH)
    sim.settle()
    assert names(sim, PODS) == []


def test_failing_and_restoring_an_imported_node_keeps_its_pods_whole(sim):
    sim.create(make_node("n"), make_pod("p"))
    sim.settle()
    as_imported(sim)
    before = sim.get(PODS, "p")["status"]
    for value in ("False", "True"):
        set_condition(sim, NODES, "n", "Ready", value)
        sim.settle()
        assert status_of(sim.get(PODS, "p"), "Ready") == value
    after = sim.get(PODS, "p")["status"]
    assert (after["containerStatuses"], len(after["conditions"])) == (before["containerStatuses"], 5)


def test_deleting_an_imported_node_claim_or_namespace_takes_effect(sim):
    sim.create(make_node("n"), make_pod("p"), make_namespace("team"), make_config("c", "team"))
    sim.create(make_volume("v", persistentVolumeReclaimPolicy="Delete"), make_claim("data"))
    sim.settle()
    as_imported(sim)
    for doomed in ((NODES, "n"), (CLAIMS, "data"), (NAMESPACES, "team")):
        sim.delete(*doomed)
    sim.settle()
    assert [names(sim, each) for each in (PODS, VOLUMES, CONFIG_MAPS)] == [[], [], []]


def test_an_imported_volume_serves_a_new_claim_and_is_released_after_it(sim):
    sim.create(make_volume("v"))
    sim.settle()
    as_imported(sim)
    sim.create(make_claim("data"))
    sim.settle()
    assert sim.get(VOLUMES, "v")["status"]["phase"] == "Bound"
    sim.delete(CLAIMS, "data")
    sim.settle()
    assert sim.get(VOLUMES, "v")["status"]["phase"] == "Released"


def test_an_imported_job_pod_keeps_running_when_it_wakes(sim):
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "absent", "uid": "1"}}
    sim.create(make_node("n"), make_pod("p", restartPolicy="Never"))
    sim.settle()
    sim.patch(PODS, "p", {"metadata": {"ownerReferences": owned_by(make_pod(""), job)["metadata"]["ownerReferences"]}})
    as_imported(sim)
    sim.patch(PODS, "p", TOUCH)
    sim.advance(1000)
    assert sim.get(PODS, "p")["status"]["phase"] == "Running"


def test_a_budget_still_expects_the_pods_of_an_owner_that_was_left_out(sim):
    owner = {"apiVersion": "example.com/v1", "kind": "Absent", "metadata": {"name": "absent", "uid": "1"}}
    sim.create(make_node("n"), *(owned_by(make_pod(f"p{n}", labels={"app": "web"}), owner) for n in range(3)))
    sim.settle()
    as_imported(sim)
    sim.create(make_budget(maxUnavailable=1))
    sim.settle()
    assert sim.get(DISRUPTION_BUDGETS, "web")["status"]["disruptionsAllowed"] == 1
    sim.delete(PODS, "p0")
    sim.settle()
    assert sim.get(DISRUPTION_BUDGETS, "web")["status"]["disruptionsAllowed"] == 0
