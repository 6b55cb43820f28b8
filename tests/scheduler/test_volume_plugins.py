import pytest

from kubesim.kube.names import HOSTNAME, NO_PROVISIONER, SELECTED_NODE, ZONE
from kubesim.kube.resources import CLAIMS, CSI_NODES, PODS, VOLUMES
from tests.support.builders import make_node, make_pod
from tests.support.judging import details
from tests.support.sim import Sim
from tests.support.storage import make_claim, make_class, make_volume, mounting

DRIVER = "csi.example.com"


def local_volume(name, node, size="10Gi"):
    term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]}
    return make_volume(name, size, storageClassName="local", nodeAffinity={"required": {"nodeSelectorTerms": [term]}})


def user_of(name, *claims, **spec):
    return make_pod(name, volumes=mounting(*claims), **spec)


def equip(sim):
    sim.create(make_node("a", zone="east"), make_node("b", zone="west"))
    sim.create(make_class("local", NO_PROVISIONER, waits=True), make_class("cloud", waits=True))
    return sim


@pytest.fixture
def cluster(sim):
    return equip(sim)


@pytest.fixture
def unprovisioned():
    """A pod waits at PreBind, since no controller runs."""
    sim = equip(Sim(components=("scheduler",)))
    sim.create(make_claim("data", storageClassName="cloud"), user_of("pod", "data"))
    sim.settle()
    assert (sim.node_of("pod"), sim.message_of("pod")) == (None, None)
    return sim


def test_pods_that_arrive_together_get_a_volume_each_and_the_last_waits_for_another(cluster):
    cluster.create(local_volume("on-a", "a"), local_volume("on-b", "b"))
    cluster.create(*(make_claim(name, storageClassName="local") for name in "xyz"))
    cluster.settle()
    cluster.create(*(user_of(name, name) for name in "xyz"))
    cluster.settle()
    for name in "xy":
        assert cluster.get(CLAIMS, name)["spec"]["volumeName"] == f"on-{cluster.node_of(name)}"
        assert [reason for reason, _ in cluster.events_of(name)].count("FailedScheduling") == 0
    assert details(cluster, "z", "VolumeBinding") == dict.fromkeys(
        "ab", "no free volume here suits claim z (5Gi), and class local has no provisioner"
    )
    cluster.create(local_volume("late", "b"))
    cluster.settle()
    assert cluster.node_of("z") == "b"


def test_each_claim_of_a_pod_gets_the_smallest_volume_left_for_it(cluster):
    cluster.create(*(local_volume(f"size-{size}", "a", f"{size}Gi") for size in (2, 6, 7, 9)))
    cluster.create(make_claim("big", "6Gi", storageClassName="local"), make_claim("small", storageClassName="local"))
    cluster.create(user_of("pod", "big", "small"))
    cluster.settle()
    assert [cluster.get(CLAIMS, name)["spec"]["volumeName"] for name in ("small", "big")] == ["size-6", "size-7"]


@pytest.mark.parametrize("storage_class", ["local", "cloud"])
def test_pods_that_share_an_unbound_claim_follow_the_first(cluster, storage_class):
    cluster.create(
        local_volume("on-a", "a"), local_volume("on-b", "b"), make_claim("data", storageClassName=storage_class)
    )
    cluster.settle()
    cluster.create(user_of("first", "data"), user_of("second", "data"))
    cluster.settle()
    assert cluster.node_of("first") == cluster.node_of("second") in ("a", "b")
    assert [reason for reason, _ in cluster.events_of("second")].count("FailedScheduling") == 0


def test_a_provisioner_that_gives_up_sends_the_pod_back_to_the_queue(unprovisioned):
    unprovisioned.patch(CLAIMS, "data", {"metadata": {"annotations": {SELECTED_NODE: None}}})
    unprovisioned.settle()
    assert unprovisioned.message_of("pod") == (
        'running PreBind plugin "VolumeBinding": binding volumes: provisioning failed for PVC "data"'
    )
    assert unprovisioned.get(CLAIMS, "data")["metadata"]["annotations"][SELECTED_NODE] in ("a", "b")


def test_the_wait_for_a_volume_ends_after_ten_minutes(unprovisioned):
    unprovisioned.advance(599)
    assert unprovisioned.message_of("pod") is None
    unprovisioned.advance(1)
    assert unprovisioned.message_of("pod").endswith('"VolumeBinding": binding volumes: context deadline exceeded')


def test_a_pod_deleted_while_it_waits_leaves_no_promise_behind(unprovisioned):
    first = unprovisioned.get(CLAIMS, "data")["metadata"]["annotations"][SELECTED_NODE]
    unprovisioned.delete(PODS, "pod")
    unprovisioned.settle()
    unprovisioned.patch(CLAIMS, "data", {"metadata": {"annotations": {SELECTED_NODE: None}}})
    other = "b" if first == "a" else "a"
    unprovisioned.create(user_of("next", "data", nodeSelector={HOSTNAME: other}))
    unprovisioned.settle()
    assert unprovisioned.get(CLAIMS, "data")["metadata"]["annotations"][SELECTED_NODE] == other


def ephemeral_pod():
    template = {"spec": make_claim("any", storageClassName="cloud")["spec"]}
    return make_pod("pod", volumes=[{"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}}])


def test_a_pod_with_an_ephemeral_volume_is_placed_once_its_claim_is_made(cluster):
    cluster.create(ephemeral_pod())
    cluster.settle()
    assert cluster.get(CLAIMS, "pod-scratch")["metadata"]["annotations"][SELECTED_NODE] == cluster.node_of("pod")


def test_a_claim_that_merely_has_the_name_of_an_ephemeral_volume_is_not_used(cluster):
    cluster.create(make_claim("pod-scratch", storageClassName="cloud"), ephemeral_pod())
    cluster.settle()
    assert "PVC default/pod-scratch was not created for pod default/pod (pod is not owner)" in cluster.message_of("pod")


def test_a_pod_is_placed_once_its_missing_claim_is_made_and_bound(cluster):
    cluster.create(user_of("pod", "data"))
    cluster.settle()
    cluster.create(make_claim("data"))
    cluster.settle()
    assert "pod has unbound immediate PersistentVolumeClaims" in cluster.message_of("pod")
    cluster.create(make_volume("disk", labels={ZONE: "north"}))
    cluster.settle()
    assert details(cluster, "pod", "VolumeZone") == dict.fromkeys("ab", f"volume disk is in {ZONE}=north")
    cluster.patch(VOLUMES, "disk", {"metadata": {"labels": {ZONE: "north__west"}}})
    cluster.settle()
    assert cluster.node_of("pod") == "b"


def test_a_single_pod_claim_passes_to_the_next_pod(cluster):
    cluster.create(make_claim("data", storageClassName="cloud", accessModes=["ReadWriteOncePod"]))
    cluster.create(user_of("first", "data"), user_of("second", "data"))
    cluster.settle()
    assert details(cluster, "second", "VolumeRestrictions") == dict.fromkeys(
        "ab", "claim data is ReadWriteOncePod and is used by default/first"
    )
    cluster.delete(PODS, "first")
    cluster.settle()
    assert cluster.node_of("second")


@pytest.mark.parametrize(
    "relief",
    [
        pytest.param(lambda sim: sim.delete(PODS, "x"), id="a pod goes"),
        pytest.param(lambda sim: sim.delete(CSI_NODES, "a"), id="the limit goes"),
    ],
)
def test_volumes_yet_to_be_provisioned_count_against_the_limit(cluster, relief):
    drivers = [{"name": DRIVER, "nodeID": "a", "allocatable": {"count": 2}}]
    cluster.create(
        {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "a"}, "spec": {"drivers": drivers}}
    )
    cluster.create(*(make_claim(name, storageClassName="cloud") for name in "xyz"))
    cluster.create(*(user_of(name, name, nodeSelector={HOSTNAME: "a"}) for name in "xyz"))
    cluster.settle()
    assert [cluster.node_of(name) for name in "xyz"] == ["a", "a", None]
    assert details(cluster, "z", "NodeVolumeLimits") == {
        "a": f"{DRIVER} allows 2 volumes here: it has 2, and the pod needs 1 more"
    }
    relief(cluster)
    cluster.settle()
    assert cluster.node_of("z") == "a"
