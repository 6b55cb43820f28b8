"""Rules that the recorded scripts cannot reach in a few seconds of real time."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.controllers.workloads.indexes import Indexes
from kubesim.kube.objects import condition_of
from kubesim.kube.resources import CRON_JOBS, DEPLOYMENTS, JOBS, PODS, REPLICA_SETS
from tests.support.builders import make_pod
from tools.conformance.workloads.check import SimulatedCluster
from tools.conformance.workloads.manifests import cron_job, deployment, job, new_template, replica_set, rolling
from tools.conformance.workloads.run import Run
from tools.conformance.workloads.scripts import FAILS, LINGERS


def names(cluster, resource):
    return [obj["metadata"]["name"] for obj in cluster.list(resource)]


@settings(max_examples=15)
@given(st.integers(1, 12), st.integers(0, 4), st.integers(0, 4), st.integers(0, 3))
def test_a_rolling_update_keeps_its_bounds(replicas, surge, unavailable, min_ready):
    surge = surge or int(not unavailable)
    run = Run(SimulatedCluster(), "test")
    strategy = rolling(maxSurge=surge, maxUnavailable=unavailable)
    run.create(deployment("web", replicas, strategy=strategy, minReadySeconds=min_ready))
    run.check("created", most=replicas)
    run.patch(DEPLOYMENTS, "web", new_template("web", "app:2"))
    run.check("updated", most=replicas + surge, least=replicas - unavailable)
    pods = [each for each in run.checks[-1]["objects"] if each["a_kind"] == "Pod"]
    assert [(each["copies"], each["containers"][0]["image"]) for each in pods] == [(replicas, "app:2")]


@given(st.sets(st.integers(0, 30)), st.sets(st.integers(0, 30)))
def test_indexes_behave_as_sets_and_survive_their_text(first, second):
    indexes, other = Indexes("", 31), Indexes(",".join(map(str, sorted(second))), 31)
    indexes.add(sorted(first))
    indexes = Indexes(str(indexes), 31)
    assert {index for index in range(31) if index in indexes} == first
    assert (len(indexes), indexes.shared_with(other)) == (len(first), len(first & second))
    assert list(indexes.absent(31)) == sorted(set(range(31)) - first)


def test_scaling_down_takes_unplaced_then_unready_then_cheap_then_young_pods(cluster):
    def pod(name, annotations=None, cpu=None):
        made = make_pod(name, cpu, labels={"app": "web"})
        made["metadata"]["annotations"] = annotations or {}
        return made

    cluster.create(pod("old"), pod("cheap", {"controller.kubernetes.io/pod-deletion-cost": "-1"}))
    cluster.create(pod("unready", {"kubesim.io/start-delay": "9h"}), pod("unplaced", cpu="99"))
    cluster.advance(1000)
    cluster.create(pod("young"), replica_set("web", 5))
    cluster.advance(10)
    gone = []
    for replicas in (4, 3, 2, 1):
        before = names(cluster, PODS)
        cluster.patch(REPLICA_SETS, "web", {"spec": {"replicas": replicas}})
        cluster.advance(0)
        gone += [name for name in before if name not in names(cluster, PODS)]
    assert gone == ["unplaced", "unready", "cheap", "young"]


def test_a_deployment_scales_down_on_its_most_crowded_node(cluster):
    cluster.create(deployment("web", 4))
    cluster.settle()
    cluster.patch(DEPLOYMENTS, "web", {"spec": {"replicas": 3}})
    cluster.settle()
    assert sorted(pod["spec"]["nodeName"] for pod in cluster.list(PODS)) == ["node-0", "node-1", "node-2"]


@pytest.mark.parametrize("mode", ["NonIndexed", "Indexed"])
def test_a_job_counts_each_pod_once_however_often_its_controller_restarts(cluster, mode):
    cluster.create(
        job("work", {"annotations": {"kubesim.io/run-for": "0s"}}, completions=6, parallelism=2, completionMode=mode)
    )
    for _ in range(60):
        del cluster.clients["controllers"]
        for client in cluster.clients.values():
            client.step()
    status = cluster.get(JOBS, "work")["status"]
    assert (status["succeeded"], "completionTime" in status, len(cluster.list(PODS))) == (6, True, 6)


def test_a_failing_job_backs_off_and_then_fails(cluster):
    cluster.create(job("work", FAILS, backoffLimit=3))
    cluster.settle()
    assert [pod["metadata"]["creationTimestamp"][14:19] for pod in cluster.list(PODS)] == [
        "00:00",
        "00:11",
        "00:32",
        "01:13",
    ]
    assert condition_of(cluster.get(JOBS, "work"), "Failed")["reason"] == "BackoffLimitExceeded"


def test_restarts_in_place_count_against_the_backoff_limit(cluster):
    cluster.create(job("work", {**FAILS, "restartPolicy": "OnFailure"}, backoffLimit=2))
    cluster.advance(600)
    assert condition_of(cluster.get(JOBS, "work"), "Failed")["reason"] == "BackoffLimitExceeded"
    assert not cluster.list(PODS)


def test_a_finished_job_expires_only_when_time_is_advanced(cluster):
    cluster.create(job("work", ttlSecondsAfterFinished=100))
    cluster.settle()
    cluster.advance(99)
    assert names(cluster, JOBS) == ["work"]
    cluster.advance(1)
    assert not cluster.list(JOBS) + cluster.list(PODS)


def test_a_job_of_another_manager_is_left_alone(cluster):
    cluster.create(job("work", managedBy="example.com/queue"))
    cluster.settle()
    assert (cluster.list(PODS), cluster.get(JOBS, "work")["status"]) == ([], {})


@pytest.mark.parametrize(
    ("pod", "spec", "minutes"),
    [
        pytest.param(None, {}, [3, 4, 5], id="three successes are kept"),
        pytest.param(LINGERS, {}, [1, 2, 3, 4, 5], id="runs may overlap"),
        pytest.param(LINGERS, {"concurrencyPolicy": "Forbid"}, [1], id="or be forbidden"),
        pytest.param(LINGERS, {"concurrencyPolicy": "Replace"}, [5], id="or replace each other"),
        pytest.param(None, {"suspend": True}, [], id="a suspended one does not run"),
        pytest.param(None, {"successfulJobsHistoryLimit": 0}, [], id="no history"),
    ],
)
def test_five_minutes_of_a_cron_job(cluster, pod, spec, minutes):
    start = int(cluster.clock.now() // 60)
    cluster.create(cron_job("tick", "* * * * *", pod, **spec))
    cluster.advance(330)
    assert names(cluster, JOBS) == [f"tick-{start + minute}" for minute in minutes]


@pytest.mark.parametrize(("spec", "runs"), [({}, ["2025-12-31T22:00:00+09:00"]), ({"startingDeadlineSeconds": 60}, [])])
def test_of_a_year_of_missed_runs_only_the_last_is_made_up(sim, spec, runs):
    sim.create(cron_job("tick", "0 22 * * *", timeZone="Asia/Tokyo", suspend=True, **spec))
    sim.advance(365 * 86400)
    sim.patch(CRON_JOBS, "tick", {"spec": {"suspend": False}})
    sim.settle()
    annotation = "batch.kubernetes.io/cronjob-scheduled-timestamp"
    assert [each["metadata"]["annotations"][annotation] for each in sim.list(JOBS)] == runs
