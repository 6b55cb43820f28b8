"""Imported workloads: left alone while dormant, and never rolled or doubled by a dump's gaps or spelling."""

import json

import pytest

from kubesim.kube.marks import DORMANT, MARKS, MIRRORED, RESTORED
from kubesim.kube.objects import annotations_of
from kubesim.kube.resources import (
    CONTROLLER_REVISIONS,
    CRON_JOBS,
    DAEMON_SETS,
    DEPLOYMENTS,
    JOBS,
    NODES,
    PODS,
    REPLICA_SETS,
    STATEFUL_SETS,
)
from tests.support.sim import Sim
from tools.conformance.workloads.manifests import cron_job, daemon_set, deployment, job, new_template, stateful_set

KINDS = (NODES, DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS, DAEMON_SETS, CONTROLLER_REVISIONS, CRON_JOBS, JOBS, PODS)
WORKLOADS = {
    "Deployment": (DEPLOYMENTS, deployment("app", 3)),
    "StatefulSet": (STATEFUL_SETS, stateful_set("app", 3)),
    "DaemonSet": (DAEMON_SETS, daemon_set("app")),
}


def dump_of(cluster, *workloads):
    """As another version of Kubernetes would have hashed it."""
    cluster.create(*workloads)
    cluster.settle()
    text = json.dumps([obj for resource in KINDS for obj in cluster.list(resource)])
    for holder in (*cluster.list(REPLICA_SETS), *cluster.list(CONTROLLER_REVISIONS)):
        text = text.replace(holder["metadata"]["name"].rpartition("-")[2], "7c9b8d6f54")
    dump = json.loads(text)
    for obj in dump:
        obj["metadata"].get("labels", {}).pop("pod-template-generation", None)
    return dump


def restored(dump, marks=(RESTORED, DORMANT)):
    sim = Sim(seed=1)
    with sim.server.new_epoch():
        for obj in dump:
            obj["metadata"].setdefault("annotations", {}).update(dict.fromkeys(marks, "true"))
            strategy = sim.server.registry.catalog.for_kind(obj["apiVersion"], obj["kind"])
            sim.server.store.put(strategy.storage, obj, strategy.index_terms(obj))
    return sim


def uids(sim):
    return {pod["metadata"]["uid"] for pod in sim.list(PODS)}


def recorded_templates(dump):
    holders = [obj for obj in dump if obj["kind"] in ("ReplicaSet", "ControllerRevision")]
    return [obj.get("data", obj)["spec"]["template"] for obj in holders]


def as_it_is(dump):
    return dump


def without_revisions(dump):
    return [obj for obj in dump if obj["kind"] != "ControllerRevision"]


def in_another_form(dump):
    for template in recorded_templates(dump):
        template["metadata"]["creationTimestamp"] = None
        del template["spec"]["dnsPolicy"], template["spec"]["securityContext"]
        del template["spec"]["containers"][0]["imagePullPolicy"]
    return dump


def redacted(dump):
    for template in recorded_templates(dump):
        template["spec"]["containers"][0]["args"] = ["***HIDDEN***"]
    return dump


DAMAGES = [as_it_is, without_revisions, in_another_form, redacted]


@pytest.mark.parametrize("marks", [(RESTORED, DORMANT), (RESTORED, MIRRORED)], ids=["dormant", "mirrored"])
def test_nothing_is_done_for_a_workload_that_sleeps(cluster, marks):
    lingering = {"annotations": {"kubesim.io/run-for": "9h"}}
    workloads = [
        deployment("a", 2),
        stateful_set("b", 2),
        daemon_set("c"),
        job("d", lingering, activeDeadlineSeconds=60),
    ]
    dump = dump_of(cluster, *workloads, job("e", ttlSecondsAfterFinished=60), cron_job("f", "* * * * *"))
    sim = restored([obj for obj in without_revisions(dump) if obj["kind"] != "Pod"], marks)
    before = [sim.list(resource) for resource in KINDS]
    sim.advance(3600)
    assert [sim.list(resource) for resource in KINDS] == before


@pytest.mark.parametrize("seen_dormant", [True, False], ids=["seen dormant", "first seen awake"])
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", WORKLOADS)
def test_only_the_lost_pod_is_replaced(cluster, kind, damage, seen_dormant):
    resource, workload = WORKLOADS[kind]
    sim = restored(damage(dump_of(cluster, workload)))
    if seen_dormant:
        sim.settle()
    lost, before = sim.list(PODS)[0]["metadata"], uids(sim)
    sim.delete(PODS, lost["name"], grace_seconds=0)
    sim.settle()
    assert (len(uids(sim)), before - uids(sim)) == (3, {lost["uid"]})
    sim.patch(resource, "app", {"spec": {"minReadySeconds": 1}})
    sim.settle()
    assert (len(uids(sim)), before - uids(sim)) == (3, {lost["uid"]})
    assert len(sim.list(REPLICA_SETS) + sim.list(CONTROLLER_REVISIONS)) == 1


@pytest.mark.parametrize("seen_dormant", [True, False], ids=["seen dormant", "first seen awake"])
@pytest.mark.parametrize("damage", [as_it_is, without_revisions, in_another_form])
@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_scaling_adds_a_pod_and_rolls_none(cluster, kind, damage, seen_dormant):
    resource, workload = WORKLOADS[kind]
    sim = restored(damage(dump_of(cluster, workload)))
    if seen_dormant:
        sim.settle()
    before = uids(sim)
    sim.patch(resource, "app", {"spec": {"replicas": 4}})
    sim.settle()
    assert (len(uids(sim)), before - uids(sim)) == (4, set())


@pytest.mark.parametrize("seen_dormant", [True, False], ids=["seen dormant", "first seen awake"])
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", WORKLOADS)
def test_a_real_change_rolls_and_copies_no_mark(cluster, kind, damage, seen_dormant):
    resource, workload = WORKLOADS[kind]
    dump = damage(dump_of(cluster, workload))
    sim, imported = restored(dump), {obj["metadata"]["uid"] for obj in dump}
    if seen_dormant:
        sim.settle()
    sim.patch(resource, "app", new_template("app", "app:2"))
    sim.settle()
    assert [pod["spec"]["containers"][0]["image"] for pod in sim.list(PODS)] == ["app:2"] * 3
    made = [obj for each in KINDS for obj in sim.list(each) if obj["metadata"]["uid"] not in imported]
    assert len(made) >= 4
    assert not [mark for obj in made for mark in MARKS if mark in annotations_of(obj)]


def test_a_mirrored_pod_is_neither_adopted_nor_scaled_down(cluster):
    dump = dump_of(cluster, deployment("app", 3))
    pods = [obj for obj in dump if obj["kind"] == "Pod"]
    del pods[0]["metadata"]["ownerReferences"]
    for pod in pods:
        pod["metadata"].setdefault("annotations", {})[MIRRORED] = "true"
    sim = restored(dump, [RESTORED])
    before = sim.list(PODS)
    sim.patch(DEPLOYMENTS, "app", {"spec": {"replicas": 0}})
    sim.settle()
    assert sim.list(PODS) == before
