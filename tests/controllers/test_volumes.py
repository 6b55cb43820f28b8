import pytest

from kubesim.kube.names import NO_PROVISIONER, SELECTED_NODE, ZONE
from kubesim.kube.resources import CLAIMS, EVENTS, PODS, VOLUMES
from tests.support.builders import make_node, make_pod
from tests.support.storage import make_claim, make_class, make_volume, mounting


def binding(sim, claim="data"):
    stored = sim.get(CLAIMS, claim)
    return stored["status"]["phase"], stored["spec"].get("volumeName")


def phases(sim):
    return {each["metadata"]["name"]: each["status"]["phase"] for each in sim.list(VOLUMES)}


def select_node(sim, node):
    sim.patch(CLAIMS, "data", {"metadata": {"annotations": {SELECTED_NODE: node}}})


@pytest.mark.parametrize(
    "rival",
    [
        pytest.param(make_volume("rival", "4Gi"), id="too small"),
        pytest.param(make_volume("rival", "11Gi"), id="larger"),
        pytest.param(make_volume("rival", "5Gi", storageClassName="other"), id="another class"),
        pytest.param(make_volume("rival", "5Gi", volumeMode="Block"), id="another mode"),
        pytest.param(make_volume("rival", "5Gi", accessModes=["ReadOnlyMany"]), id="another access mode"),
        pytest.param(make_volume("rival", "5Gi", accessModes=["ReadWriteOnce", "ReadOnlyMany"]), id="more modes"),
        pytest.param(make_volume("rival", "5Gi", labels={"slow": "yes"}), id="not selected"),
        pytest.param(make_volume("rival", "5Gi", claimRef={"namespace": "default", "name": "x"}), id="reserved"),
    ],
)
def test_a_claim_gets_the_best_volume(sim, rival):
    selector = {"matchExpressions": [{"key": "slow", "operator": "DoesNotExist"}]}
    sim.create(rival, make_volume("best"), make_claim("data", selector=selector))
    sim.settle()
    assert binding(sim) == ("Bound", "best")
    assert phases(sim) == {"rival": "Available", "best": "Bound"}
    assert sim.get(CLAIMS, "data")["status"]["capacity"] == {"storage": "10Gi"}


def test_many_claims_share_out_the_volumes(sim):
    sim.create(*(make_volume(f"v{n}") for n in range(20)), *(make_claim(f"c{n}") for n in range(25)))
    sim.settle()
    bound = [name for phase, name in (binding(sim, f"c{n}") for n in range(25)) if phase == "Bound"]
    assert sorted(bound) == sorted(phases(sim))


def test_a_reservation_beats_a_better_fit(sim):
    reserved = make_volume("reserved", "50Gi", claimRef={"namespace": "default", "name": "data"})
    sim.create(make_volume("snug", "5Gi"), reserved, make_claim("data"))
    sim.settle()
    assert binding(sim) == ("Bound", "reserved")


def test_a_named_volume_must_still_fit(sim):
    sim.create(make_volume("small", "1Gi"), make_claim("data", volumeName="small"))
    sim.settle()
    assert binding(sim) == ("Pending", "small")
    assert sim.events_of("data") == [
        ("VolumeMismatch", 'Cannot bind to requested volume "small": requested PV is too small')
    ]


@pytest.mark.parametrize(
    ("policy", "left"), [("Retain", {"v": "Released"}), ("Delete", {}), ("Recycle", {"v": "Available"})]
)
def test_reclaim_policies(sim, policy, left):
    sim.create(make_volume("v", persistentVolumeReclaimPolicy=policy), make_claim("data"))
    sim.settle()
    sim.delete(CLAIMS, "data")
    sim.settle()
    assert phases(sim) == left


def test_storage_in_use_outlasts_its_deletion(sim):
    sim.create(make_node("n"), make_volume("v"), make_claim("data"))
    sim.create(make_pod("user", nodeName="n", volumes=mounting("data")))
    sim.settle()
    sim.delete(CLAIMS, "data")
    sim.delete(VOLUMES, "v")
    sim.settle()
    assert (binding(sim), phases(sim)) == (("Bound", "v"), {"v": "Bound"})
    sim.delete(PODS, "user")
    sim.settle()
    assert (sim.list(CLAIMS), phases(sim)) == ([], {})


def test_a_claim_whose_volume_is_forced_away_is_lost(sim):
    sim.create(make_volume("v"), make_claim("data"))
    sim.settle()
    sim.delete(VOLUMES, "v")
    sim.patch(VOLUMES, "v", {"metadata": {"finalizers": None}})
    sim.settle()
    assert binding(sim) == ("Lost", "v")


def test_a_volume_is_provisioned_in_the_selected_nodes_zone(sim):
    sim.create(make_node("n", zone="b"), make_class("c", waits=True), make_claim("data", storageClassName="c"))
    sim.settle()
    assert [reason for reason, _ in sim.events_of("data")] == ["WaitForFirstConsumer"]
    select_node(sim, "n")
    sim.settle()
    [volume] = sim.list(VOLUMES)
    assert binding(sim) == ("Bound", volume["metadata"]["name"])
    terms = volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"]
    assert terms == [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["b"]}]}]


def test_a_node_outside_the_allowed_topologies_is_handed_back(sim):
    allowed = [{"matchLabelExpressions": [{"key": ZONE, "values": ["a"]}]}]
    sim.create(make_node("n", zone="b"), make_class("c", waits=True, allowedTopologies=allowed))
    sim.create(make_claim("data", storageClassName="c"))
    select_node(sim, "n")
    sim.settle()
    assert phases(sim) == {}
    assert SELECTED_NODE not in sim.get(CLAIMS, "data")["metadata"].get("annotations", {})


@pytest.mark.parametrize("rounds", range(6))
def test_racing_with_an_outside_provisioner_leaves_one_bound_volume(sim, rounds):
    sim.create(make_node("n"), make_class("c", waits=True))
    claim = sim.create(make_claim("data", storageClassName="c"))
    sim.settle()
    select_node(sim, "n")
    for _ in range(rounds):
        sim.clients["controllers"].step()
    reference = {key: claim["metadata"][key] for key in ("namespace", "name", "uid")}
    sim.create(make_volume("theirs", "5Gi", storageClassName="c", claimRef=reference))
    sim.settle()
    phase, chosen = binding(sim)
    assert phase == "Bound"
    assert phases(sim) == {"theirs": "Available", chosen: "Bound"}


def test_a_later_default_class_applies_only_to_claims_that_name_none(sim):
    sim.create(make_claim("data"), make_claim("classless", storageClassName=""))
    sim.settle()
    sim.create(make_class("standard", "rancher.io/local-path", default=True))
    sim.settle()
    assert (binding(sim)[0], binding(sim, "classless")[0]) == ("Bound", "Pending")


def test_nothing_is_provisioned_for_a_claim_that_selects_its_volume(sim):
    sim.create(make_class("c"), make_claim("data", storageClassName="c", selector={"matchLabels": {"a": "b"}}))
    sim.settle()
    assert (phases(sim), [reason for reason, _ in sim.events_of("data")]) == ({}, ["ProvisioningFailed"])


def test_a_repeated_event_is_counted(sim):
    sim.create(make_class("local", NO_PROVISIONER), make_claim("data", storageClassName="local"))
    sim.settle()
    sim.patch(CLAIMS, "data", {"metadata": {"labels": {"a": "b"}}})
    sim.settle()
    assert [(each["reason"], each["count"]) for each in sim.list(EVENTS)] == [("ProvisioningFailed", 2)]
