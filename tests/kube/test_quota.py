import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.clock import VIRTUAL_START, timestamp
from kubesim.kube.pod_resources import pod_requests
from kubesim.kube.quota import pod_total, resource_limited_by, used_by
from kubesim.kube.resources import PODS
from tests.support.builders import make_pod

containers = st.fixed_dictionaries(
    {"name": st.just("c"), "resources": st.integers(1, 4000).map(lambda milli: {"requests": {"cpu": f"{milli}m"}})},
    optional={"restartPolicy": st.just("Always")},
)


@given(st.lists(containers, min_size=1, max_size=3), st.lists(containers, max_size=4))
def test_a_quota_charges_what_the_scheduler_reserves(main, init):
    pod = {"spec": {"containers": main, "initContainers": init}}
    assert pod_total(pod, "requests")["cpu"].milli == pod_requests(pod)["cpu"]


@pytest.mark.parametrize(
    ("key", "resource"),
    [
        ("requests.example.com/gpu", "pods"),
        ("limits.example.com/gpu", None),
        ("hugepages-2Mi", "pods"),
        ("count/jobs.batch", "jobs.batch"),
        ("count/events", None),
        ("fast.storageclass.storage.k8s.io/requests.storage", "persistentvolumeclaims"),
    ],
)
def test_each_key_limits_one_resource(key, resource):
    assert resource_limited_by(key) == resource


@pytest.mark.parametrize(
    ("phase", "deleted_ago", "cpu"),
    [
        pytest.param("Running", None, "500m", id="a running pod is charged"),
        pytest.param("Succeeded", None, "0", id="a finished pod is only counted"),
        pytest.param("Running", 30, "500m", id="a terminating pod is charged through a second grace period"),
        pytest.param("Running", 31, "0", id="a pod stuck terminating is only counted"),
    ],
)
def test_what_a_pod_uses(phase, deleted_ago, cpu):
    pod = {**make_pod("a", "500m"), "status": {"phase": phase}}
    if deleted_ago:
        pod["metadata"].update(deletionTimestamp=timestamp(VIRTUAL_START - deleted_ago), deletionGracePeriodSeconds=30)
    used = used_by({"spec": {"hard": {"cpu": "1", "count/pods": "5", "secrets": "1"}}}, PODS, [pod], VIRTUAL_START)
    assert {key: str(amount) for key, amount in used.items()} == {"cpu": cpu, "count/pods": "1"}
