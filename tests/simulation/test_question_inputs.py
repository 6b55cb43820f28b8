"""What a question's own files may leave out or get wrong, and what the commands share."""

import csv
import io
import json

import pytest

from kubesim.kube.errors import UserError
from kubesim.simulation.questions.capacity import capacity
from kubesim.simulation.questions.drain import drain
from kubesim.simulation.questions.fit import fit
from kubesim.simulation.questions.new_nodes import node_templates
from kubesim.simulation.sources.files import read_paths
from tests.simulation.test_questions import budget, items, manifest
from tests.support.builders import make_node, make_pod
from tests.support.dumps import dumped_node, restore, running_pod
from tests.support.scenarios import PACKING, invoke, write

LINUX, ARM = {"kubernetes.io/os": "linux"}, {"kubernetes.io/arch": "arm64"}


def template(**status):
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "template"}, "status": status}


def autoscaler(least):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": 20}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "h"}, "spec": spec}


@pytest.mark.parametrize(("kind", "replicas"), [("ReplicaSet", 1), ("DaemonSet", None)])
def test_no_workload_adopts_and_deletes_the_copies_of_its_pod(sim, kind, replicas):
    sim.create(make_node("a"), manifest(kind, "web", replicas))
    answer = capacity(sim, items(make_pod("p", cpu="1", labels={"app": "web"})), "file", 99)
    assert (answer["copies"], answer["limit"]) == (3, "nodes")


@pytest.mark.parametrize("selector", [LINUX, ARM, {"beta.kubernetes.io/os": "linux"}])
def test_a_template_gets_the_labels_and_the_pod_limit_that_a_kubelet_would_give_it(sim, selector):
    agent = manifest("DaemonSet", "agent", cpu="2", nodeSelector=selector)
    sim.create(make_node("a", labels={**LINUX, **ARM, **selector}), agent)
    answer = fit(sim, items(manifest("Deployment", "web", 10)), items(template(capacity={"cpu": "4"})))
    assert answer["nodesNeeded"] == 4
    assert "no status.allocatable" in answer["caveats"][-1]


def test_a_templates_own_labels_and_pod_limit_stand(sim):
    sim.create(manifest("DaemonSet", "agent", nodeSelector=LINUX))
    windows = template(capacity={"cpu": "9", "pods": "2"}, allocatable={"cpu": "8"})
    windows["metadata"]["labels"] = {"kubernetes.io/os": "windows"}
    answer = fit(sim, items(manifest("Deployment", "web", 6)), items(windows))
    assert (answer["nodesNeeded"], answer["caveats"]) == (3, [])


@pytest.mark.parametrize(
    ("slip", "field"),
    [
        ({"spec": {"taint": []}}, "spec.taint"),
        ({"metadata": {"label": {"pool": "a"}}}, "metadata.label"),
        ({"status": {"capacity": {"cpu": "4"}, "allocateable": {"cpu": "3"}}}, "status.allocateable"),
        ({"status": {"capacity": {"cpu": "lots"}}}, "status.capacity"),
    ],
)
def test_a_slip_in_a_template_is_refused(slip, field):
    with pytest.raises(UserError, match=f"^file:1: .*{field}"):
        node_templates(items({**template(capacity={"cpu": "4"}), **slip}), "file")


def test_a_template_saved_from_a_newer_cluster_is_read():
    node = dumped_node("a")
    assert node_templates(items({**node, "status": {**node["status"], "declaredFeatures": []}}), "file")


@pytest.mark.parametrize("slip", [{"volumeClaimTemplate": []}, {"volumeClaimTemplates": 3}])
def test_a_slip_outside_the_copied_pod_is_refused(sim, slip):
    workload = manifest("StatefulSet", "db")
    with pytest.raises(UserError, match=r"^file:1: .*volumeClaimTemplate"):
        capacity(sim, items({**workload, "spec": {**workload["spec"], **slip}}), "file", 9)


def test_the_room_of_a_dumps_terminating_pod_is_pointed_out(sim):
    leaving = running_pod("old", "a", cpu="3")
    leaving["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:00Z"
    restore(sim, [dumped_node("a"), dumped_node("b"), leaving])
    pod = items(make_pod("p", cpu="2"))
    for answer in (fit(sim.fork(), pod), capacity(sim.fork(), pod, "file", 9), drain(sim.fork(), ["b"])):
        assert "The room of 1 terminating pod counts as taken" in answer["caveats"][-1]


def test_it_says_why_a_template_does_not_help(sim):
    answer = fit(sim, items(make_pod("p", nodeSelector={"pool": "gpu"})), items(template(allocatable={"cpu": "4"})))
    assert answer["nodesNeeded"] is None
    assert "p is Pending: 0/1 nodes are available: 1 node(s) didn't match Pod's node" in answer["caveats"][-1]


@pytest.mark.parametrize(
    ("present", "added", "pods"),
    [
        pytest.param([], [manifest("Deployment", "web"), autoscaler(6)], 6, id="a chart leaves replicas out"),
        pytest.param([autoscaler(6)], [manifest("Deployment", "web", 2)], 6, id="the autoscaler is there already"),
        pytest.param([manifest("Deployment", "web", 1)], [autoscaler(6)], 5, id="the workload is there already"),
        pytest.param([], [manifest("Deployment", "web", 7), autoscaler(6)], 7, id="more replicas stay"),
        pytest.param([], [manifest("Deployment", "web", 0), autoscaler(6)], 0, id="zero turns the autoscaler off"),
        pytest.param([manifest("Deployment", "web", 1), autoscaler(6)], [make_pod("p")], 1, id="others' are left"),
    ],
)
def test_an_autoscalers_minimum_needs_room(sim, present, added, pods):
    sim.create(make_node("a"), *present)
    answer = fit(sim, items(*added))
    assert (len(answer["pods"]), answer["fits"]) == (pods, pods < 4)


@pytest.mark.parametrize(("mode", "warned"), [("ReadWriteOnce", True), ("ReadWriteMany", False)])
def test_a_claim_that_cannot_be_shared_between_nodes_is_pointed_out(sim, mode, warned):
    terms = {"accessModes": [mode], "storageClassName": ""}
    volume = {"capacity": {"storage": "1Gi"}, "csi": {"driver": "disk", "volumeHandle": "1"}, **terms}
    claim = {"resources": {"requests": {"storage": "1Gi"}}, **terms}
    sim.create(
        make_node("a"),
        make_node("b"),
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "v"}, "spec": volume},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": claim},
    )
    web = manifest("Deployment", "web", 6, volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}])
    for answer in (fit(sim.fork(), items(web)), capacity(sim.fork(), items(web), "file", 99)):
        assert any("2 nodes share the ReadWriteOnce claim default/data" in c for c in answer["caveats"]) == warned


def test_a_file_that_is_passed_over_in_a_folder_is_named(sim, tmp_path):
    write(tmp_path / "good.json", make_pod("p", cpu="1"))
    (tmp_path / "slip.yaml").write_text("apiVersion: apps/v1\nKind: Deployment\n")
    sim.create(make_node("a"))
    given = list(read_paths([tmp_path]))
    for answer in (fit(sim.fork(), given), capacity(sim.fork(), given, "folder", 99)):
        assert "slip.yaml was skipped: not Kubernetes objects (the object has no kind)" in answer["caveats"][-1]


def test_each_question_says_how_far_it_has_got(sim):
    sim.create(make_node("a"), make_pod("p", cpu="1"))
    said = []
    fit(sim.fork(), items(make_pod("q", cpu="4")), items(make_node("template")), said.append)
    capacity(sim.fork(), items(make_pod("q", cpu="1")), "file", 99, said.append)
    drain(sim.fork(), ["a"], said.append)
    assert {"trying with 1 more node", "2 copies so far", "0 pods evicted, 1 to go"} <= set(said)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "cluster.json", make_node("a"), manifest("Deployment", "web", 1), budget("web", minAvailable=1))
    write(tmp_path / "pod.json", make_pod("p", cpu="1"))
    write(tmp_path / "pack.json", PACKING)
    write(tmp_path / "empty.json")
    return tmp_path


COMMANDS = {
    "run": "namespace,name,node,phase,message",
    "fit --add pod.json": "namespace,name,node,message",
    "capacity --pod pod.json": "name,copies",
    "drain --node a": "namespace,name,outcome,from,to,budget,message",
    "compare --scheduler-config pack.json --seeds 1 --jobs 1": "configuration,seed,nodesUsed,pending,placed,",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_csv_columns_are_json_keys_and_a_plugins_printing_stays_out(files, command):
    (files / "loud.py").write_text(
        "from kubesim.plugins import NodePlugin\nprint('hello')\n"
        "class Loud(NodePlugin):\n    def filter_node(self, cycle, node): pass\n"
    )
    result = invoke(*command.split(), "-f", "cluster.json", "--plugin", "loud.py", "-o", "csv")
    assert result.stdout.startswith(COMMANDS[command])
    assert "hello" in result.stderr


def test_a_drains_csv_names_the_budget(files):
    result = invoke("drain", "-f", "cluster.json", "--node", "a", "-o", "csv")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (result.exit_code, row["outcome"], row["budget"]) == (1, "blocked", "web")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit -f cluster.json --add empty.json", "--add: there are no objects"),
        ("run -f empty.json", "nothing to run in empty.json"),
        ("compare -f empty.json --scheduler-config pack.json", "nothing to run in empty.json"),
        ("fit -f - --add -", "standard input can be read only once"),
        ("capacity -f - --pod -", "standard input can be read only once"),
        ("drain -f cluster.json -l a=(", "--selector: "),
        ("run -f cluster.json --report cluster.json", "cluster.json exists and is no HTML page"),
    ],
)
def test_a_slip_on_the_command_line_is_refused(files, command, message):
    with pytest.raises(UserError, match=message):
        invoke(*command.split())
    assert json.loads((files / "cluster.json").read_text().splitlines()[0])["kind"] == "Node"


def test_a_page_may_be_written_again_under_any_name(files):
    assert [invoke("run", "-f", "cluster.json", "--report", "page").exit_code for _ in range(2)] == [0, 0]
