"""What must hold after an import has settled."""

import copy

import pytest

from kubesim.apiserver.turns import at_once
from kubesim.kube import resources
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import MARKS, ORIGINAL_MESSAGE
from kubesim.kube.resources import CLAIMS, DEPLOYMENTS, JOBS, NODES, PODS, REPLICA_SETS, VOLUMES
from kubesim.simulation.caveats import caveats_of
from kubesim.simulation.importing.mirror import differences
from kubesim.simulation.importing.options import Mode
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.dumps import dumped, dumped_node, pending_pod, restore, running_pod, workload

WEB = {"app": "web"}
HASHED = {**WEB, "pod-template-hash": "oldhash"}
DAY = 86400


def web_objects():
    deployment = workload("Deployment", "web", WEB, replicas=2)
    replica_set = workload("ReplicaSet", "web-oldhash", HASHED, deployment, replicas=2)
    return [deployment, replica_set, *(running_pod(f"web-oldhash-{n}", "a", replica_set, labels=HASHED) for n in "xy")]


def without_replica_set():
    return [each for each in web_objects() if each["kind"] != "ReplicaSet"]


def set_objects(kind):
    owner = workload(kind, "db", {"app": "db"}, **({"replicas": 2} if kind == "StatefulSet" else {}))

    def labels(number):
        identity = {"statefulset.kubernetes.io/pod-name": f"db-{number}", "apps.kubernetes.io/pod-index": str(number)}
        return {"app": "db", "controller-revision-hash": "db-lost", **(identity if kind == "StatefulSet" else {})}

    return [owner, *(running_pod(f"db-{n}", node, owner, labels=labels(n)) for n, node in enumerate("ab"))]


def batch_objects():
    job = workload("Job", "batch", {"job": "batch"}, api_version="batch/v1", activeDeadlineSeconds=60)
    job["spec"]["template"]["spec"]["restartPolicy"] = "Never"
    template = {"spec": {"template": job["spec"]["template"]}}
    cron = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly", "namespace": "default"}}
    cron["spec"] = {"schedule": "0 3 * * *", "jobTemplate": template}
    return [job, dumped(cron), running_pod("batch-x", "a", job, labels={"job": "batch"}, restartPolicy="Never")]


def storage_objects():
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": "default"}}
    claim["spec"] = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
        "volumeName": "disk",
    }
    dumped(claim, phase="Bound")
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}}
    volume["spec"] = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "hostPath": {"path": "/data"},
        "persistentVolumeReclaimPolicy": "Delete",
        "claimRef": {"namespace": "default", "name": "data", "uid": claim["metadata"]["uid"]},
    }
    return [dumped(volume, phase="Bound"), claim]


def troubled_cluster():
    gone = workload("ReplicaSet", "gone", {"app": "gone"})
    terminating = running_pod("leaving", "a")
    terminating["metadata"].update(deletionTimestamp="2024-03-01T11:00:00Z", deletionGracePeriodSeconds=30)
    return [
        dumped_node("a"),
        dumped_node("b", "Unknown", taints=[{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]),
        dumped(make_priority_class("system-node-critical", 2000001000)),
        dumped(make_priority_class("later-default", 1000, globalDefault=True)),
        running_pod("classless", "a"),
        running_pod("of-lost-class", "a", priority=500, priorityClassName="lost"),
        running_pod("orphan", "a", gone, namespace="absent", serviceAccountName="nobody"),
        running_pod("on-failed-node", "b"),
        running_pod("on-absent-node", "c"),
        dumped(make_pod("pulling", nodeName="a"), phase="Pending"),
        terminating,
        *web_objects(),
        *set_objects("StatefulSet"),
        *batch_objects(),
        *storage_objects(),
    ]


def names(sim, resource):
    return sorted(each["metadata"]["name"] for each in sim.list(resource))


def test_nothing_in_a_dump_changes_in_a_simulated_day_or_on_a_second_import(sim):
    kinds = (
        NODES,
        PODS,
        DEPLOYMENTS,
        REPLICA_SETS,
        resources.STATEFUL_SETS,
        JOBS,
        resources.CRON_JOBS,
        CLAIMS,
        VOLUMES,
    )
    original = {(each["kind"], each["metadata"]["name"]): each for each in troubled_cluster()}
    assert restore(sim, troubled_cluster())["skipped"] == []
    stored = [obj for resource in kinds for obj in sim.list(resource)]
    assert len(stored) == sum(kind != "PriorityClass" for kind, _ in original)
    for obj in stored:
        source = original[obj["kind"], obj["metadata"]["name"]]
        assert obj["metadata"]["uid"] == source["metadata"]["uid"]
        assert obj["status"].get("phase") == source.get("status", {}).get("phase")
        assert all(obj["spec"].get(key) == source["spec"].get(key) for key in ("nodeName", "priority", "taints"))
    sim.advance(DAY)
    again = restore(sim, troubled_cluster())
    assert [obj for resource in kinds for obj in sim.list(resource)] == stored
    assert {kind: counts["restored"] for kind, counts in again["kinds"].items() if counts["restored"]} == {}


def test_a_pod_without_owner_or_namespace_counts_against_its_node(sim):
    orphan = running_pod("orphan", "a", workload("ReplicaSet", "gone", WEB), namespace="absent", cpu="3")
    restore(sim, [dumped_node("a"), orphan, make_pod("new", cpu="2"), make_pod("small", cpu="1")])
    assert "1 Insufficient cpu" in sim.message_of("new")
    assert sim.get(PODS, "small")["status"]["phase"] == "Running"


def test_pods_that_share_a_uid_each_count(sim):
    twins = [running_pod("twin", "a", cpu="2") for _ in range(2)]
    twins[1]["metadata"]["name"] = "copy"
    restore(sim, [dumped_node("a"), *twins, make_pod("new", cpu="1")])
    assert "1 Insufficient cpu" in sim.message_of("new")


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param(web_objects(), id="a ReplicaSet hashed by another version"),
        pytest.param(without_replica_set(), id="a missing ReplicaSet"),
        pytest.param(without_replica_set() + web_objects()[2:], id="a missing ReplicaSet, and each pod twice"),
        pytest.param(set_objects("StatefulSet"), id="a StatefulSet without revisions"),
        pytest.param(set_objects("DaemonSet"), id="a DaemonSet without revisions"),
    ],
)
def test_an_evicted_pod_is_replaced_and_its_sibling_left_alone(sim, objects):
    restore(sim, [dumped_node("a"), dumped_node("b"), *copy.deepcopy(objects)])
    evicted, sibling = sim.list(PODS)
    sim.delete(PODS, evicted["metadata"]["name"])
    sim.settle()
    sim.advance(DAY)
    kept, replacement = sim.list(PODS)
    assert kept == sibling
    assert replacement["status"]["phase"] == "Running"
    assert replacement["metadata"]["ownerReferences"][0]["uid"] == evicted["metadata"]["ownerReferences"][0]["uid"]
    assert not replacement["metadata"].get("annotations", {}).keys() & set(MARKS)


def test_an_imported_deployment_can_be_scaled_and_rolled(sim):
    restore(sim, [dumped_node("a"), *web_objects()])
    sim.patch(DEPLOYMENTS, "web", {"spec": {"replicas": 3}})
    sim.settle()
    assert (len(sim.list(PODS)), names(sim, REPLICA_SETS)) == (3, ["web-oldhash"])
    sim.patch(DEPLOYMENTS, "web", {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "app:2"}]}}}})
    sim.settle()
    assert [pod["spec"]["containers"][0]["image"] for pod in sim.list(PODS)] == ["app:2"] * 3


def test_cronjobs_run_only_when_asked(sim):
    restore(sim, [dumped_node("a"), *batch_objects()], run_cronjobs=True)
    sim.advance(DAY)
    assert any(name.startswith("nightly-") for name in names(sim, JOBS))


def test_a_new_pod_can_use_a_bound_claim(sim):
    user = make_pod("user", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    restore(sim, [user, *storage_objects(), dumped_node("a")])
    assert sim.get(PODS, "user")["status"]["phase"] == "Running"
    assert [sim.get(CLAIMS, "data")["status"]["phase"], sim.get(VOLUMES, "disk")["status"]["phase"]] == ["Bound"] * 2


def test_a_pending_pod_keeps_the_real_message_and_is_placed_if_it_fits_here(sim):
    restore(sim, [dumped_node("a"), pending_pod("big", "theirs", cpu="9"), pending_pod("small", "theirs too", cpu="1")])
    assert sim.get(PODS, "big")["metadata"]["annotations"][ORIGINAL_MESSAGE] == "theirs"
    assert "1 Insufficient cpu" in sim.message_of("big")
    assert sim.get(PODS, "small")["status"]["phase"] == "Running"
    assert [
        (each["name"], each["node"], each["originalMessage"]) for each in at_once(differences(sim.server.store))
    ] == [("small", "a", "theirs too")]


def test_a_pending_pod_from_a_dump_evicts_nobody(sim):
    restore(sim, [dumped_node("a"), running_pod("low", "a", cpu="4"), pending_pod("high", "?", cpu="4", priority=9)])
    sim.advance(DAY)
    assert (sim.node_of("low"), sim.node_of("high")) == ("a", None)
    assert "it would evict default/low" in sim.message_of("high")


def test_other_versions_fields_and_redacted_values_are_tolerated_with_a_warning_where_it_matters(sim):
    pod = running_pod(
        "p", "a", workloadRef={"name": "gang"}, container={"futureProbe": {}}, activeDeadlineSeconds="***"
    )
    budget = {"apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "metadata": {"name": "b"}, "spec": {}}
    node = dumped(dumped_node("a"), nodeInfo={"kubeletVersion": "v1.23.5"}, addresses=[{"address": "***HIDDEN***"}])
    summary = restore(sim, [node, pod, dumped(budget)])
    caveats = "\n".join(summary["caveats"])
    assert (summary["skipped"], sim.node_of("p"), names(sim, resources.DISRUPTION_BUDGETS)) == ([], "a", ["b"])
    assert "spec.workloadRef was dropped from 1 Pod" in caveats
    assert "futureProbe" not in caveats
    for expected in ("runs Kubernetes 1.23", "no Service objects", "no scheduler configuration"):
        assert expected in caveats


def test_manifests_are_admitted_in_any_order_and_a_refused_one_is_reported(sim):
    typo = make_pod("typo", nodeSelecter={})
    manifests = [make_pod("p", priorityClassName="high"), typo, make_priority_class("high", 7), make_node("a")]
    summary = restore(sim, copy.deepcopy(manifests))
    assert (sim.get(PODS, "p")["spec"]["priority"], sim.node_of("p")) == (7, "a")
    [skipped] = summary["skipped"]
    assert (skipped["origin"], skipped["name"], skipped["refused"]) == ("dump:2", "default/typo", True)
    assert 'unknown field "spec.nodeSelecter"' in skipped["reason"]
    assert restore(sim, manifests)["kinds"]["Pod"]["unchanged"] == 1


def test_custom_resources_come_with_their_definition_in_any_order(sim):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    definition["metadata"] = {"name": "widgets.example.com"}
    definition["spec"] = {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"plural": "widgets", "kind": "Widget"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    widget, gadget = (
        {"apiVersion": "example.com/v1", "kind": k, "metadata": {"name": "w"}} for k in ("Widget", "Gadget")
    )
    summary = restore(sim, [dumped(widget, size=1), dumped(gadget), definition])
    assert sim.get(resources.Resource("example.com/v1", "widgets", "Widget", False), "w")["status"] == {"size": 1}
    assert [each["kind"] for each in summary["skipped"]] == ["Gadget"]


@pytest.mark.parametrize(("mode", "nodes"), [(Mode.MERGE, ["mine", "theirs"]), (Mode.REPLACE, ["theirs"])])
def test_other_nodes_need_a_decision(sim, mode, nodes):
    sim.create(make_node("mine"))
    with pytest.raises(ApiError, match="--replace"):
        restore(sim, [dumped_node("theirs"), running_pod("p", "theirs")])
    assert names(sim, PODS) == []
    restore(sim, [dumped_node("theirs")], mode=mode)
    assert names(sim, NODES) == nodes


def test_reschedule_places_by_priority_then_age_and_leaves_tied_pods(sim):
    young, old, urgent = (
        running_pod(n, "gone", cpu="2", priority=p) for n, p in (("young", 0), ("old", 0), ("urgent", 1))
    )
    young["metadata"]["creationTimestamp"] = "2024-03-02T00:00:00Z"
    daemon = running_pod("daemon", "gone", workload("DaemonSet", "agent", WEB))
    summary = restore(sim, [dumped_node("a"), young, old, urgent, daemon], reschedule=True)
    assert summary["rescheduled"] == 3
    assert [sim.node_of(name) for name in ("young", "old", "urgent", "daemon")] == [None, "a", "a", "gone"]


def test_a_recreated_replica_set_counts_a_pod_once_though_the_dump_holds_it_twice(sim):
    restore(sim, [*without_replica_set(), *without_replica_set()])
    assert sim.get(REPLICA_SETS, "web-oldhash")["spec"]["replicas"] == 2


def test_a_deployment_that_is_imported_after_its_pods_does_not_double(sim):
    deployment, *pods = without_replica_set()
    restore(sim, [dumped_node("a"), *pods])
    restore(sim, [deployment])
    sim.patch(DEPLOYMENTS, "web", {"spec": {"replicas": 3}})
    sim.settle()
    assert (len(sim.list(PODS)), names(sim, REPLICA_SETS)) == (3, ["web-oldhash"])


def test_a_new_pod_runs_on_a_node_whose_address_is_redacted(sim):
    addresses = [{"type": "InternalIP", "address": "***HIDDEN***"}, {"type": "Hostname", "address": "a"}]
    restore(sim, [dumped(dumped_node("a"), addresses=addresses), make_pod("new")])
    assert sim.get(PODS, "new")["status"]["phase"] == "Running"
    assert sim.get(NODES, "a")["status"]["addresses"] == addresses


def test_only_the_unreadable_value_is_dropped(sim):
    pod = running_pod("p", "a", labels={"app": "web", "version": 2})
    pod["spec"]["containers"] = [
        {"name": "hidden", "resources": {"requests": {"cpu": "1", "memory": "***"}}},
        {"name": "plain", "resources": {"requests": {"cpu": "2", "memory": "1Gi"}}},
    ]
    caveats = "\n".join(restore(sim, [dumped_node("a"), pod])["caveats"])
    stored = sim.get(PODS, "p")
    requests = [each["resources"]["requests"] for each in stored["spec"]["containers"]]
    assert (requests, stored["metadata"]["labels"]) == ([{"cpu": "1"}, {"cpu": "2", "memory": "1Gi"}], {"app": "web"})
    assert "spec.containers.resources.requests.memory was dropped from 1 Pod" in caveats


def test_a_pod_that_the_real_scheduler_had_not_seen_yet_does_not_resume_a_rollout(sim):
    deployment, old, *pods = web_objects()
    deployment["spec"]["template"]["spec"]["containers"][0]["image"] = "app:2"
    labels = {**WEB, "pod-template-hash": "newhash"}
    new = workload("ReplicaSet", "web-newhash", labels, deployment, replicas=1)
    new["spec"]["template"]["spec"] = deployment["spec"]["template"]["spec"]
    fresh = dumped(make_pod("web-newhash-z", labels=labels), new, phase="Pending")
    restore(sim, [dumped_node("a"), deployment, old, new, *pods, fresh])
    assert sim.get(PODS, "web-newhash-z")["status"]["phase"] == "Running"
    assert names(sim, PODS) == ["web-newhash-z", "web-oldhash-x", "web-oldhash-y"]


def test_a_rescheduled_pod_is_counted_as_unready_when_its_node_fails(sim):
    restore(sim, [dumped_node("a"), *web_objects()], reschedule=True)
    sim.patch(NODES, "a", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}, "status")
    sim.settle()
    assert sim.get(DEPLOYMENTS, "web")["status"].get("unavailableReplicas") == 2


def test_an_empty_dump_replaces_nothing(sim):
    restore(sim, [dumped_node("a")])
    with pytest.raises(ApiError, match="holds no objects"):
        restore(sim, [], mode=Mode.REPLACE)
    assert names(sim, NODES) == ["a"]


def test_a_pod_whose_runtime_class_is_missing_is_replaced_with_its_overhead(sim):
    objects = web_objects()
    for each in objects:
        spec = each["spec"] if each["kind"] == "Pod" else each["spec"]["template"]["spec"]
        spec.update(runtimeClassName="kata", **({"overhead": {"cpu": "250m"}} if each["kind"] == "Pod" else {}))
    assert any("RuntimeClass kata" in each for each in restore(sim, [dumped_node("a"), *objects])["caveats"])
    sim.delete(PODS, "web-oldhash-x")
    sim.settle()
    pods = [(pod["status"]["phase"], pod["spec"]["overhead"]) for pod in sim.list(PODS)]
    assert pods == [("Running", {"cpu": "250m"})] * 2


def test_a_dump_without_pods_says_so_until_they_follow(sim):
    deployment, _, *pods = web_objects()
    restore(sim, [dumped_node("a"), deployment])
    caveats = "\n".join(caveats_of(sim.server.store))
    assert "nodes look empty" in caveats
    assert "workloads make none" in caveats
    restore(sim, pods)
    assert "no Pod objects" not in "\n".join(caveats_of(sim.server.store))


def test_nodes_that_follow_their_pods_are_no_longer_called_absent(sim):
    restore(sim, [running_pod("p", "a"), running_pod("q", "b")])
    restore(sim, [dumped_node("a")])
    about_nodes = [each for each in caveats_of(sim.server.store) if "to nodes" in each or "Node objects" in each]
    assert about_nodes == ["Pods are bound to nodes that were not imported: b."]


def test_a_manifest_imported_again_keeps_its_equal_ports_and_loses_what_it_dropped(sim):
    def manifests(container):
        ports = [{"name": each.lower(), "protocol": each} for each in ("UDP", "TCP")]
        deployment = {**workload("Deployment", "dns", WEB), "metadata": {"name": "dns"}}
        listening = [{**each, "containerPort": 53} for each in ports]
        deployment["spec"]["template"]["spec"]["containers"] = [{"name": container, "image": "dns", "ports": listening}]
        service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "dns"}}
        return [deployment, {**service, "spec": {"ports": [{**each, "port": 53} for each in ports]}}]

    restore(sim, manifests("old"))
    assert [counts["unchanged"] for counts in restore(sim, manifests("old"))["kinds"].values()] == [1, 1]
    assert restore(sim, manifests("new"))["skipped"] == []
    assert [each["name"] for each in sim.get(DEPLOYMENTS, "dns")["spec"]["template"]["spec"]["containers"]] == ["new"]
