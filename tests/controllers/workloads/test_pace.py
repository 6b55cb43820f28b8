"""How many writes the controllers send, how much they look at, and when they let the cluster settle."""

from itertools import pairwise

import pytest

from kubesim.controllers.workloads.crew import WRITES_PER_ROUND, Crew
from kubesim.controllers.workloads.daemon_placement import Placement
from kubesim.kube.objects import condition_of
from kubesim.kube.resources import DEPLOYMENTS, NODES, PODS, REPLICA_SETS
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.sim import Sim
from tools.conformance.workloads.manifests import cron_job, daemon_set, deployment, job, replica_set, stateful_set

MAKERS = {
    "ReplicaSet": replica_set,
    "StatefulSet": lambda name, count, pod=None: stateful_set(name, count, pod, podManagementPolicy="Parallel"),
    "Job": lambda name, count, pod=None: job(name, pod, parallelism=count, completions=count),
}


def count_calls(monkeypatch, holder, name):
    calls, original = [], getattr(holder, name)
    monkeypatch.setattr(holder, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


@pytest.mark.parametrize("kind", MAKERS)
def test_a_billion_replicas_are_made_in_doubling_rounds_with_a_cap(kind):
    sim = Sim(components=("controllers",))
    sim.create(MAKERS[kind]("big", 10**9))
    totals = [0]
    while totals[-1] < 3 * WRITES_PER_ROUND:
        sim.clients["controllers"].step()
        totals.append(len(sim.server.store.records(PODS.name)))
    rounds = [after - before for before, after in pairwise(totals) if after > before]
    assert rounds == [1, 2, 4, 8, 16, 32, 64, 128, 256, 500, 500]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_refused_pod_is_reported_retried_singly_and_made_once_it_can_be(cluster, monkeypatch, kind):
    sent = count_calls(monkeypatch, cluster.clients["controllers"], "send")
    cluster.create(MAKERS[kind]("app", 40, {"priorityClassName": "later"}), deployment("other", 1))
    cluster.settle()
    assert len([write for write, *_ in sent if write.resource == PODS and write.verb == "create"]) < 15
    assert {reason for reason, _ in cluster.events_of("app")} == {"FailedCreate"}
    assert len(cluster.list(PODS)) == 1
    cluster.create(make_priority_class("later", 1))
    cluster.settle()
    assert len(cluster.list(PODS)) == 41


def test_a_flood_of_events_is_combined_and_cut_off(cluster):
    cluster.create(replica_set("app", 60))
    cluster.settle()
    messages = [message for _, message in cluster.events_of("app")]
    assert [each.startswith("(combined from similar events): Created pod: app-") for each in messages] == [
        False
    ] * 9 + [True]


def test_one_change_looks_at_no_other_pod_or_node(monkeypatch):
    sim = Sim()
    sim.create(*(make_node(f"node-{number}") for number in range(60)))
    sim.create(daemon_set("agent"), deployment("web", 100, minReadySeconds=5), MAKERS["StatefulSet"]("db", 100))
    sim.settle()
    pods, nodes = count_calls(monkeypatch, Crew, "standing"), count_calls(monkeypatch, Placement, "judge")
    sim.create(make_node("new"))
    sim.delete(PODS, "db-50")
    sim.delete(PODS, next(pod["metadata"]["name"] for pod in sim.list(PODS) if "web" in pod["metadata"]["name"]))
    sim.settle()
    assert len(sim.list(PODS)) == 261
    assert len({pod["metadata"]["uid"] for _, pod, *_ in pods}) <= 5
    assert {node["metadata"]["name"] for _, node in nodes} == {"new"}


IGNORE = {"rules": [{"action": "Ignore", "onExitCodes": {"operator": "In", "values": [1]}}]}
CRASHES = {"annotations": {"kubesim.io/exit-code": "1", "kubesim.io/run-for": "2s"}}


@pytest.mark.parametrize(
    "workloads",
    [
        pytest.param([deployment("app", 2, CRASHES, minReadySeconds=500)], id="pods that crash before they count"),
        pytest.param([deployment("app", 2, {"nodeName": "node-0"})], id="pods that are evicted at once"),
        pytest.param([stateful_set("app", 2, {"nodeName": "node-0"})], id="numbered pods that are evicted at once"),
        pytest.param([job("app", CRASHES, backoffLimit=10**9)], id="a Job that never gives up"),
        pytest.param([job("app", CRASHES, podFailurePolicy=IGNORE)], id="a Job that ignores its failures"),
        pytest.param([cron_job("app", "* * * * *", CRASHES), job("slow", CRASHES)], id="a CronJob of failing Jobs"),
    ],
)
def test_a_workload_that_keeps_failing_lets_the_cluster_settle(cluster, workloads):
    cluster.patch(NODES, "node-0", {"spec": {"taints": [{"key": "broken", "effect": "NoExecute"}]}})
    cluster.create(*workloads)
    began = cluster.clock.now()
    cluster.settle()
    assert cluster.clock.now() - began < 1000


def test_settling_waits_for_min_ready_seconds_but_not_for_a_progress_deadline(cluster):
    cluster.create(deployment("slow", 1, minReadySeconds=30), deployment("stuck", 1, {"cpu": "99"}))
    began = cluster.clock.now()
    cluster.settle()
    assert cluster.clock.now() - began == 30
    assert cluster.get(DEPLOYMENTS, "slow")["status"]["availableReplicas"] == 1
    for seconds, reason in ((570, "ReplicaSetUpdated"), (1, "ProgressDeadlineExceeded")):
        cluster.advance(seconds)
        assert condition_of(cluster.get(DEPLOYMENTS, "stuck"), "Progressing")["reason"] == reason


def test_a_terminating_replica_set_neither_adopts_nor_deletes(cluster):
    cluster.create(replica_set("app", 2))
    cluster.patch(REPLICA_SETS, "app", {"metadata": {"finalizers": ["example.com/hold"]}})
    cluster.settle()
    cluster.delete(REPLICA_SETS, "app")
    cluster.patch(REPLICA_SETS, "app", {"spec": {"replicas": 0}})
    cluster.create(make_pod("bare", labels={"app": "app"}))
    cluster.settle()
    assert ["ownerReferences" in pod["metadata"] for pod in cluster.list(PODS)] == [True, True, False]
