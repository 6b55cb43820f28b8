"""Cases in which the obvious way to play a question out gives a plausible wrong answer."""

from pathlib import Path

import pytest

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.names import ZONE
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.questions.capacity import capacity
from kubesim.simulation.questions.drain import drain
from kubesim.simulation.questions.fit import fit
from kubesim.simulation.questions.new_nodes import node_templates
from kubesim.simulation.questions.wording import drain_report, fit_report
from kubesim.simulation.sources.files import read_paths
from tests.simulation.test_questions import budget, items, manifest, names, quota
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.dumps import dumped, dumped_node, restore, running_pod, workload
from tests.support.sim import Sim

GATED = {"readinessGates": [{"conditionType": "example.com/registered"}]}


def job(parallelism, cpu="1", **spec):
    template = {"spec": make_pod("p", cpu=cpu, restartPolicy="Never")["spec"]}
    spec = {"parallelism": parallelism, "template": template, **spec}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}, "spec": spec}


def with_spec(obj, **fields):
    return {**obj, "spec": {**obj["spec"], **fields}}


def spread(app, key, **fields):
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", **fields}
    return {"topologySpreadConstraints": [{**constraint, "labelSelector": {"matchLabels": {"app": app}}}]}


def placed(answer):
    return sum(bool(pod["node"]) for pod in answer["pods"])


def test_a_jobs_parallel_pods_need_room_together(sim):
    sim.create(make_node("a"))
    answer = fit(sim, items(job(10, completions=5000)), items(make_node("template")))
    assert (answer["fits"], placed(answer), len(answer["pods"]), answer["nodesNeeded"]) == (False, 4, 10, 2)


def test_a_job_among_the_clusters_manifests_keeps_its_room(sim):
    sim.create(make_node("a"), job(3))
    assert capacity(sim, items(make_pod("p", cpu="1")), "file", 99)["copies"] == 1


@pytest.mark.parametrize("more", [{}, GATED], ids=["plain", "with a readiness gate"])
def test_a_stateful_set_counts_the_pods_that_wait_their_turn(sim, more):
    sim.create(make_node("a"))
    answer = fit(sim, items(manifest("StatefulSet", "db", 10, **more)), items(make_node("template")))
    assert (answer["fits"], placed(answer), answer["nodesNeeded"]) == (False, 4, 2)
    assert answer["notCreated"] == [{"kind": "StatefulSet", "namespace": "default", "name": "db", "pods": 5}]
    assert "5 pods still to make" in " ".join(fit_report(answer, with_template=True).headlines)


def test_a_suspended_job_is_said_not_to_have_been_tried(sim):
    sim.create(make_node("a"))
    assert "spec.suspend, and 9 of its pods were not tried" in fit(sim, items(job(9, suspend=True)))["caveats"][-1]


def dumped_web(**pod_spec):
    """Two pods of 1 CPU, which fill node a. Their ReplicaSet is left out."""
    deployment = dumped(manifest("Deployment", "web", 2, **pod_spec))
    owner, labels = workload("ReplicaSet", "web-abc", {}), {"app": "web", "pod-template-hash": "abc"}
    pods = [running_pod(f"web-{n}", "a", owner, cpu="1", labels=labels, **pod_spec) for n in range(2)]
    return [dumped_node("a", cpu="2", labels={"pool": "old"}), deployment, *pods]


def test_a_rollout_drops_what_the_manifest_has_dropped(sim):
    restore(sim, [*dumped_web(nodeSelector={"pool": "old"}), dumped_node("b", cpu="1")])
    answer = fit(sim, items(manifest("Deployment", "web", container={"name": "renamed"})))
    assert (answer["fits"], sorted(pod["node"] for pod in answer["pods"])) == (True, ["a", "b"])


@pytest.mark.parametrize(("strategy", "fits"), [({}, False), ({"strategy": {"type": "Recreate"}}, True)])
def test_a_rollout_needs_room_for_its_surge(sim, strategy, fits):
    restore(sim, dumped_web())
    changed = with_spec(manifest("Deployment", "web", container={"image": "app:2"}), **strategy)
    assert fit(sim, items(changed))["fits"] == fits


def test_an_unchanged_release_starts_nothing_though_a_port_number_repeats(sim):
    ports = [{"name": each.lower(), "protocol": each} for each in ("UDP", "TCP")]
    container = {"ports": [{**each, "containerPort": 53} for each in ports]}
    spec = {"ports": [{**each, "port": 53} for each in ports]}
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "dns"}, "spec": spec}
    restore(sim, [*dumped_web(container=container), service])
    answer = fit(sim, items(manifest("Deployment", "web", container=container), service))
    assert (answer["fits"], answer["pods"]) == (True, [])


def test_an_unknown_custom_resource_is_named_but_a_misspelt_kind_is_an_error(sim):
    rollout = {"apiVersion": "example.com/v1", "kind": "Rollout", "metadata": {"name": "r"}}
    sim.create(make_node("a"))
    assert "pods of Rollout are not counted" in fit(sim, items(rollout, make_pod("p")))["caveats"][-1]
    with pytest.raises(UserError, match="nothing to try"):
        fit(sim, items(rollout))
    with pytest.raises(ApiError, match="no kind Rollout"):
        fit(sim, items({**rollout, "apiVersion": "apps/v1"}, make_pod("q")))


@pytest.mark.parametrize("addition", [job(3), manifest("StatefulSet", "db", 3), manifest("DaemonSet", "agent")])
def test_a_quota_stops_any_kind_of_workload(sim, addition):
    sim.create(*map(make_node, "abc"), quota(pods="2"))
    assert "exceeded quota" in fit(sim, items(addition))["refused"][0]


def test_a_quota_binds_the_bare_pods_that_come_with_it(sim):
    sim.create(make_node("a"))
    assert "exceeded quota" in fit(sim, items(make_pod("p"), make_pod("q"), quota(pods="1")))["refused"][0]


def test_a_pod_that_names_its_node_needs_room_there(sim):
    sim.create(make_node("a"))
    pods = [make_pod(name, cpu="3", nodeName=node) for name, node in ("pa", "qa", "rz")]
    answer = fit(sim, items(*pods))
    assert (answer["fits"], [pod["node"] for pod in answer["pods"]]) == (False, ["a", None, None])


def test_a_malformed_template_is_refused_by_its_field():
    with pytest.raises(UserError, match=r"file:1: metadata\.labels: must be a map"):
        node_templates(items({**make_node("t"), "metadata": {"labels": ["a"]}}), "file")


def test_a_gpu_template_counts_the_daemon_sets_that_tolerate_it(sim):
    tolerant, gpus = {"tolerations": [{"key": "gpu", "operator": "Exists"}]}, {"example.com/gpu": "4"}
    template = make_node("t", capacity=gpus, taints=[{"key": "gpu", "effect": "NoSchedule"}])
    resources = {"requests": {"cpu": "1"}, "limits": {"example.com/gpu": "1"}}
    sim.create(make_node("a"), manifest("DaemonSet", "kept-off"))
    release = manifest("Deployment", "train", 7, container={"resources": resources}, **tolerant)
    assert fit(sim, items(release, manifest("DaemonSet", "driver", **tolerant)), items(template))["nodesNeeded"] == 3


def test_nodes_are_counted_for_a_gang_though_the_first_few_do_not_help():
    example = Path(__file__).parents[2] / "examples/coscheduling"
    sim = Sim(scheduler=SchedulerOptions(config_file=example / "config.yaml"))
    gang = list(read_paths([str(example / "crd.yaml"), str(example / "gang.yaml")]))
    assert fit(sim, gang, items(make_node("template", cpu="8")))["nodesNeeded"] == 4


def crowded_node():
    """Node b is full of a pod whose owner is not in the dump."""
    low = running_pod("low", "b", workload("ReplicaSet", "low", {}), cpu="4")
    return [dumped_node("b"), low, make_priority_class("high", 9)]


def test_fit_follows_a_victim_whose_controller_is_absent(sim):
    restore(sim, crowded_node())
    answer = fit(sim, items(make_pod("urgent", cpu="1", priorityClassName="high")))
    assert (names(answer["preempted"]), len(answer["displaced"])) == (["low"], 1)


def test_drain_reports_a_victim_that_is_left_without_room(sim):
    urgent = running_pod("urgent", "a", workload("ReplicaSet", "urgent", {}), cpu="1", priority=9)
    restore(sim, [*crowded_node(), dumped_node("a"), urgent])
    answer = drain(sim, ["a"])
    assert "1 pod moved, 1 pod preempted, 1 pod displaced" in drain_report(answer).headlines[0]


@pytest.mark.parametrize("tie", [{"tolerations": [{"operator": "Exists"}]}, {"nodeName": "a"}])
def test_no_pod_moves_to_a_node_that_is_drained(sim, tie):
    sim.create(make_node("a"), make_node("b", cpu="500m"), manifest("Deployment", "web", 1, **tie))
    answer = drain(sim, ["a"])
    assert (answer["moved"], len(answer["stranded"])) == ([], 1)


@pytest.mark.parametrize("budgets", [[], [budget("web", minAvailable=1)]], ids=["at once", "under a budget"])
def test_a_pod_that_a_finishing_rollout_no_longer_wants_is_not_stranded(sim, budgets):
    deployment = dumped(manifest("Deployment", "web", 1))
    pods = [
        running_pod(f"web-{age}", "a", workload("ReplicaSet", f"web-{age}", {}), cpu="1", labels=labels)
        for age in ("old", "new")
        for labels in [{"app": "web", "pod-template-hash": age}]
    ]
    pods[1]["metadata"]["creationTimestamp"] = "2024-03-02T10:00:00Z"
    restore(sim, [dumped_node("a"), dumped_node("b"), deployment, *pods, *budgets])
    answer = drain(sim, ["a"])
    assert [names(answer[key]) for key in ("moved", "retired", "stranded")] == [["web-new"], ["web-old"], []]


def test_a_pod_stranded_by_the_cordoned_zone_itself_is_told_so(sim):
    sim.create(make_node("a", zone="x"), make_node("b", zone="y"), manifest("Deployment", "w", 2, **spread("w", ZONE)))
    (row,) = drain(sim, ["a"])["stranded"]
    assert "once the drained nodes are deleted" in row["why"]
    assert "topology spread" in row["why"]


def test_a_stateful_sets_pod_is_matched_with_its_namesake_alone(sim):
    sim.create(make_node("a", cpu="11"), manifest("StatefulSet", "db", 11))
    sim.settle()
    sim.create(make_node("b", cpu="3"))
    answer = drain(sim, ["a"])
    assert names(answer["moved"]) == ["db-0", "db-1", "db-2"]
    assert {row["name"]: row["replacement"] for row in answer["stranded"] if row["replacement"]} == {"db-3": "db-3"}


def test_a_zonal_volume_holds_its_pod_in_the_zone(sim):
    storage = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "zonal"}}
    storage |= {"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    claim = {
        "storageClassName": "zonal",
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    claims = [{"metadata": {"name": "data"}, "spec": claim}]
    sim.create(
        make_node("a", zone="x"), storage, with_spec(manifest("StatefulSet", "db", 1), volumeClaimTemplates=claims)
    )
    sim.settle()
    sim.create(make_node("b", zone="x", cpu="1"), make_node("c", zone="y"))
    assert [row["to"] for row in drain(sim.fork(), ["a"])["moved"]] == ["b"]
    assert "PersistentVolume's node affinity" in drain(sim, ["a", "b"])["stranded"][0]["message"]


def test_a_replacement_needs_room_for_the_sidecar_that_a_webhook_added(sim):
    owner = dumped(manifest("ReplicaSet", "web", 1))
    pod = running_pod("web-1", "a", owner, cpu="1", labels={"app": "web"})
    pod["spec"]["containers"].append({"name": "proxy", "image": "p", "resources": {"requests": {"cpu": "500m"}}})
    restore(sim, [dumped_node("a"), dumped_node("b", cpu="1"), owner, pod])
    answer = drain(sim, ["a"])
    assert (names(answer["stranded"]), "webhook" in answer["caveats"][-1]) == (["web-1"], True)


@pytest.mark.parametrize("owner_in_dump", [True, False])
@pytest.mark.parametrize(
    ("form", "moved"),
    [
        ({"maxUnavailable": 1}, 3),
        ({"maxUnavailable": "1%"}, 3),
        ({"maxUnavailable": 0}, 0),
        ({"minAvailable": 2}, 3),
        ({"minAvailable": 3}, 0),
        ({"minAvailable": "66%"}, 3),
        ({"minAvailable": "67%"}, 0),
        ({"minAvailable": 3, "selector": {}}, 0),
        ({"minAvailable": 3, "selector": None}, 3),
    ],
)
def test_a_budget_written_by_hand_over_pods_with_readiness_gates(sim, form, moved, owner_in_dump):
    owner = dumped(manifest("ReplicaSet", "web", 3, **GATED))
    pods = [running_pod(f"web-{n}", "a", owner, cpu="1", labels={"app": "web"}, **GATED) for n in range(3)]
    restore(sim, [dumped_node("a"), dumped_node("b"), budget("web", **form), *pods, *([owner] * owner_in_dump)])
    answer = drain(sim, ["a"])
    assert (len(answer["moved"]), len(answer["blocked"])) == (moved, 3 - moved)


def test_a_failed_node_gives_no_room_and_another_schedulers_pod_is_not_placed(sim):
    taints = [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]
    theirs = running_pod("theirs", "a", workload("ReplicaSet", "theirs", {}), cpu="1", schedulerName="other")
    restore(sim, [dumped_node("a"), dumped_node("b"), dumped_node("down", ready="False", taints=taints), theirs])
    assert capacity(sim.fork(), items(make_pod("p", cpu="1")), "file", 99)["copies"] == 7
    assert "other" in drain(sim, ["a"])["stranded"][0]["why"]
