import pytest

from kubesim.kube.errors import ApiError
from kubesim.kube.objects import condition_of
from kubesim.kube.resources import CONFIG_MAPS, DISRUPTION_BUDGETS, PODS, REPLICA_SETS, RESOURCE_QUOTAS
from tests.support.builders import make_node, make_pod
from tests.support.controllers import make_budget, make_config, make_quota, owned_by, set_condition
from tests.support.sim import Sim

WEB = {"app": "web"}


def counts(sim):
    sim.settle()
    status = sim.get(DISRUPTION_BUDGETS, "web")["status"]
    return tuple(status[key] for key in ("expectedPods", "currentHealthy", "desiredHealthy", "disruptionsAllowed"))


def with_four_of_five_pods():
    """Without the ReplicaSet's controller, which would make the fifth."""
    sim = Sim(controllers="kubelet,disruption-controller")
    template = {"metadata": {"labels": WEB}, "spec": make_pod("")["spec"]}
    spec = {"replicas": 5, "selector": {"matchLabels": WEB}, "template": template}
    owner = sim.create({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "web"}, "spec": spec})
    sim.create(make_node("n"), make_pod("other"), *(owned_by(make_pod(f"p{n}", labels=WEB), owner) for n in range(4)))
    return sim


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"minAvailable": 3}, (4, 4, 3, 1)),
        ({"minAvailable": 9}, (4, 4, 9, 0)),
        ({"minAvailable": "50%"}, (5, 4, 3, 1)),
        ({"maxUnavailable": 1}, (5, 4, 4, 0)),
        ({"maxUnavailable": "50%"}, (5, 4, 2, 2)),
    ],
)
def test_a_budget_counts_against_its_pods_or_their_owners_scale(rule, expected):
    sim = with_four_of_five_pods()
    sim.create(make_budget(**rule))
    assert counts(sim) == expected


def test_a_budget_follows_readiness_labels_deletions_and_scale():
    sim = with_four_of_five_pods()
    sim.create(make_budget(maxUnavailable=3))
    assert counts(sim) == (5, 4, 2, 2)
    set_condition(sim, PODS, "p0", "Ready", "False")
    assert counts(sim) == (5, 3, 2, 1)
    sim.patch(PODS, "p1", {"metadata": {"labels": {"app": "debug"}}})
    assert counts(sim) == (5, 2, 2, 0)
    sim.patch(REPLICA_SETS, "web", {"spec": {"replicas": 4}})
    assert counts(sim) == (4, 2, 1, 1)
    sim.delete(PODS, "p2")
    assert counts(sim) == (4, 1, 1, 0)


def test_a_budget_whose_owner_has_no_scale_allows_nothing(sim):
    sim.create(make_node("n"), owned_by(make_pod("p", labels=WEB), sim.create(make_config("owner"))))
    sim.create(make_budget(maxUnavailable=1))
    assert counts(sim)[3] == 0
    condition = condition_of(sim.get(DISRUPTION_BUDGETS, "web"), "DisruptionAllowed")
    assert condition["message"] == "configmaps does not implement the scale subresource"


def used(sim):
    sim.settle()
    return sim.get(RESOURCE_QUOTAS, "quota")["status"]["used"]


def test_a_quota_counts_what_exists_and_frees_what_ends(sim):
    sim.create(make_node("n"), make_pod("a", "500m", "1Gi"), make_config("c"))
    sim.create(make_quota({"requests.cpu": "1", "requests.memory": "4Gi", "count/configmaps": "5"}))
    assert used(sim) == {"requests.cpu": "500m", "requests.memory": "1Gi", "count/configmaps": "1"}
    sim.create(make_pod("b", "500m", "512Mi"))
    with pytest.raises(ApiError, match="exceeded quota"):
        sim.create(make_pod("c", "500m", "512Mi"))
    sim.patch(PODS, "a", {"status": {"phase": "Succeeded"}}, "status")
    sim.delete(CONFIG_MAPS, "c")
    assert used(sim) == {"requests.cpu": "500m", "requests.memory": "512Mi", "count/configmaps": "0"}


def test_a_quota_follows_a_change_to_its_limits(sim):
    sim.create(make_pod("a", "1"), make_quota({"pods": "5"}))
    assert used(sim) == {"pods": "1"}
    sim.patch(RESOURCE_QUOTAS, "quota", {"spec": {"hard": {"pods": None, "cpu": "2"}}})
    assert used(sim) == {"cpu": "1"}
    assert sim.get(RESOURCE_QUOTAS, "quota")["status"]["hard"] == {"cpu": "2"}
