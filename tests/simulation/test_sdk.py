import asyncio
import io
import json
import subprocess
import sys
import urllib.request
from datetime import timedelta

import pytest
from kubernetes.client import V1Pod

from kubesim import ApiError, Cluster, NodeResult, UserError
from kubesim.plugins import NodePlugin, Refusal
from tests.support.builders import make_node, make_pod
from tests.support.dumps import dumped_node, running_pod
from tests.support.programs import program

TAINT = {"key": "a", "value": "b", "effect": "NoSchedule"}
DEPLOYMENT = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 1}}}]}
"""


def configuration(**profile):
    return {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "profiles": [profile]}


def lasting(name, duration):
    pod = make_pod(name, restartPolicy="Never")
    pod["metadata"]["annotations"] = {"kubesim.io/run-for": duration}
    return pod


def placements(cluster):
    return {pod.name: pod.node for pod in cluster.pods()}


def test_a_workload_is_applied_scaled_and_deleted(kubesim):
    assert kubesim.add_nodes(2, cpu=2) + kubesim.add_nodes(cpu="500m") == ["node-1", "node-2", "node-3"]
    kubesim.apply(DEPLOYMENT)
    kubesim.patch("deploy", "web", {"spec": {"replicas": 5}}, "shop")
    kubesim.settle()
    assert sorted(str(pod.node) for pod in kubesim.pods("shop", "app=web")) == [
        "None",
        *["node-1"] * 2,
        *["node-2"] * 2,
    ]
    assert kubesim.get("Deployment", "web", "shop")["status"]["readyReplicas"] == 4
    kubesim.delete("deployments.apps", "web", "shop")
    kubesim.settle()
    assert kubesim.objects("pods") == []


def test_a_refused_object_names_its_place_and_nothing_is_applied(kubesim):
    with pytest.raises(ApiError, match=r"argument\[1\].*spec\.containers\[0\]\.image") as refusal:
        kubesim.apply(make_node("a"), make_pod("p", container={"image": ""}))
    assert (refusal.value.code, kubesim.objects("nodes")) == (422, [])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda cluster: cluster.get("deploymnet", "web"), "did you mean 'deployment'"),
        (lambda cluster: cluster.advance("5 minutes"), "not a duration"),
        (lambda cluster: cluster.pods("app=web"), "pass a label selector as `selector=`"),
        (lambda cluster: cluster.add_nodes(2.5), "a whole count"),
        (lambda cluster: cluster.add_nodes(taints="gpu"), "'gpu' has no effect"),
        (lambda cluster: cluster.add_nodes(cpu="lots"), r"^add_nodes\[0\].*quantities must match"),
        (lambda cluster: cluster.patch("ns", "default", {"metadata": {"lables": {}}}), "metadata.lables"),
        (lambda cluster: cluster.configure("profiles: [\n"), "the scheduler configuration: "),
        (lambda cluster: cluster.serve(99999), "not from 0 to 65535"),
        (lambda cluster: cluster.advance(-1), "not a duration"),
        (lambda cluster: cluster.apply(3), "expected an object"),
        (lambda cluster: cluster.apply(io.StringIO("kind: Pod\n")), "not StringIO"),
        (lambda cluster: cluster.apply(V1Pod()), "sanitize_for_serialization"),
        (lambda cluster: cluster.explain("p", limit=-1), "limit: -1 is negative"),
        (lambda cluster: cluster.serve() and cluster.serve(1), "already served at"),
        (lambda cluster: cluster.apply({"kind": "Pod", "apiVersion": "v1"}), "has no metadata"),
        (lambda cluster: cluster.apply("absent.yaml"), "No such file"),
        (lambda cluster: cluster.pod("absent"), 'pods "absent" not found'),
        (lambda cluster: cluster.configure(configuration(plugins={"score": {"enabled": [{"name": "Nope"}]}})), "Nope"),
    ],
)
def test_a_mistake_is_a_user_error(kubesim, mistake, message):
    with pytest.raises(UserError, match=message):
        mistake(kubesim)


def test_what_is_read_or_applied_is_never_shared_with_the_cluster(kubesim):
    given = make_pod("p", labels={"a": "1"})
    kubesim.apply(given)
    for copy in (given, kubesim.get("pod", "p"), kubesim.objects("pod")[0], kubesim.pod("p").obj):
        copy["metadata"]["labels"]["a"] = "changed"
    assert kubesim.pod("p").labels == {"a": "1"}


def test_the_clock_moves_only_when_told(kubesim):
    kubesim.apply(make_node("a"), lasting("p", "1h"))
    began = kubesim.now
    kubesim.advance("59m")
    assert kubesim.pod("p").phase == "Running"
    kubesim.advance(timedelta(minutes=1))
    assert (kubesim.pod("p").phase, kubesim.now - began) == ("Succeeded", timedelta(hours=1))


def test_explanations_and_annotations_are_typed_alike(kubesim):
    kubesim.apply(make_node("small"), make_node("big", cpu="8"), make_pod("p", cpu="1"), make_pod("huge", cpu="9"))
    kubesim.settle()
    placed, pending, annotated = kubesim.explain("p"), kubesim.explain("huge"), kubesim.pod("p").results
    assert placed.node == next(iter(placed.nodes)) == next(iter(annotated)) == "big"
    assert [each.total for each in placed.nodes.values()] == [each.total for each in annotated.values()]
    assert annotated["big"].scores["NodeResourcesFit"].raw == placed.nodes["big"].scores["NodeResourcesFit"].raw == 92
    assert NodeResult.from_annotations(kubesim.get("pod", "p")) == annotated
    assert [each.reason for each in pending.nodes["big"].failures] == ["Insufficient cpu"]
    assert pending.suggestions[0].text in str(pending)


def test_a_registered_plugin_can_be_configured(kubesim):
    class OnlyLast(NodePlugin):
        name = "OnlyLast"

        def filter_node(self, cycle, node):
            return None if node.name == "node-3" else Refusal("not the last")

    kubesim.add_nodes(3)
    kubesim.register_plugin(OnlyLast)
    kubesim.configure(configuration(plugins={"multiPoint": {"enabled": [{"name": "OnlyLast"}]}}))
    kubesim.apply(DEPLOYMENT)
    fork = kubesim.fork()
    for cluster in (kubesim, fork):
        cluster.settle()
        assert set(placements(cluster).values()) == {"node-3"}


def test_a_fork_is_independent_and_goes_on_exactly_as_the_original_does():
    original = Cluster(nodes=150)
    original.apply(DEPLOYMENT, lasting("timed", "1h"))
    original.advance("30m")
    twin, other, reseeded = original.fork(), original.fork(), original.fork(seed=5)
    other.delete("namespace", "shop")
    other.settle()
    for cluster in (original, twin, reseeded):
        cluster.patch("deployment", "web", {"spec": {"replicas": 20}}, "shop")
        cluster.advance("30m")
    assert placements(twin) == placements(original) != placements(reseeded)
    assert (len(twin.pods()), twin.pod("timed").phase, list(placements(other))) == (21, "Succeeded", ["timed"])


def test_a_dump_sets_the_clock_and_an_export_comes_back_the_same(tmp_path):
    late = running_pod("late", "a")
    late["metadata"]["creationTimestamp"] = "2030-01-01T00:00:00Z"
    cluster, copy = Cluster(), Cluster()
    assert cluster.load(dumped_node("a"), late)["kinds"]["Pod"]["restored"] == 1
    cluster.apply(DEPLOYMENT)
    cluster.settle()
    cluster.export(tmp_path / "export.json")
    copy.load(tmp_path / "export.json")
    copy.settle()
    assert (placements(copy), copy.now.year) == (placements(cluster), 2030)


def test_kubectl_talks_to_a_cluster_whose_clock_the_test_controls(kubesim, tmp_path):
    def kubectl(*arguments, stdin=None):
        command = [program("kubectl"), f"--kubeconfig={served.kubeconfig}", f"--cache-dir={tmp_path}", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout

    served = kubesim.serve()
    kubesim.add_nodes()
    kubectl("apply", "-f-", stdin=json.dumps(lasting("p", "24h")))
    kubectl("wait", "pod/p", "--for=condition=Ready")
    kubesim.advance("24h")
    assert kubectl("get", "pod", "p", "--no-headers").split()[2:] == ["Completed", "0", "24h"]
    kubesim.close()
    assert (served.kubeconfig.exists(), kubesim.pod("p").phase) == (False, "Succeeded")


def test_capacity_can_set_cpu_and_memory_too(kubesim):
    (name,) = kubesim.add_nodes(capacity={"cpu": 2, "memory": "1Gi"})
    allocatable = kubesim.get("node", name)["status"]["allocatable"]
    assert (allocatable["cpu"], allocatable["memory"], allocatable["pods"]) == ("2", "1Gi", "110")


@pytest.mark.parametrize("taints", ["a=b:NoSchedule", ["a=b:NoSchedule"], TAINT, [TAINT]])
def test_a_taint_is_a_dict_or_as_kubectl_writes_it_alone_or_in_a_list(kubesim, taints):
    (name,) = kubesim.add_nodes(taints=taints)
    kubesim.settle()
    assert kubesim.get("node", name)["spec"]["taints"] == [TAINT]


def test_a_selector_may_be_a_dict(kubesim):
    kubesim.apply(make_pod("a", labels={"app": "web", "tier": "1"}), make_pod("b", labels={"app": "web"}))
    assert [pod.name for pod in kubesim.pods(selector={"app": "web", "tier": "1"})] == ["a"]


def test_a_configuration_may_be_text_and_a_plugin_may_stand_alone():
    class Never(NodePlugin):
        def filter_node(self, cycle, node):
            return Refusal("never")

    text = json.dumps(configuration(plugins={"multiPoint": {"enabled": [{"name": "Never"}]}}))
    cluster = Cluster(nodes=1, plugins=Never, scheduler_config=text)
    cluster.apply(make_pod("p"))
    cluster.settle()
    assert "1 never" in cluster.pod("p").message


@pytest.mark.parametrize("replace", [False, True])
def test_a_chosen_configuration_outlasts_loading_an_export(kubesim, tmp_path, replace):
    Cluster(nodes=1).export(tmp_path / "export.json")
    kubesim.configure(configuration(schedulerName="mine"))
    for cluster in (kubesim.fork(), kubesim):
        cluster.load(tmp_path / "export.json", replace=replace)
        assert [each["schedulerName"] for each in cluster.configuration()["profiles"]] == ["mine"]


def test_it_works_inside_a_running_event_loop():
    async def notebook_cell():
        with Cluster(nodes=1) as cluster:
            cluster.apply(make_pod("p"))
            cluster.settle()
            with urllib.request.urlopen(
                f"{cluster.serve().url}/kubesim/v1/namespaces/default/pods/p/explanation"
            ) as reply:
                return json.load(reply)["node"]

    assert asyncio.run(notebook_cell()) == "node-1"


def test_the_fixture_is_clean_for_each_test_under_xdist_and_free_for_the_others(tmp_path):
    (tmp_path / "test_unused.py").write_text(
        "import sys\n"
        "def test_cheap():\n"
        "    assert {m for m in sys.modules if m.startswith('kubesim')} == {'kubesim', 'kubesim.pytest_plugin'}\n"
    )
    (tmp_path / "test_used.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('n', range(4))\n"
        "def test_clean(kubesim, n):\n"
        "    assert kubesim.add_nodes() == ['node-1']\n"
        "    assert kubesim.serve().kubeconfig.exists()\n"
    )
    for arguments, outcome in ((["test_unused.py"], "1 passed"), (["test_used.py", "-n2"], "4 passed")):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert outcome in done.stdout, done.stdout


def test_messages_name_the_sdks_arguments_and_no_flags(kubesim):
    unknown = configuration(plugins={"score": {"enabled": [{"name": "Zork"}]}})
    with Cluster() as other:
        mistakes = [
            (lambda: Cluster(controllers="zork"), "^controllers: "),
            (lambda: Cluster(scheduler_config=unknown), "plugins= or register_plugin"),
            (lambda: kubesim.configure(unknown), "plugins= or register_plugin"),
            (lambda: kubesim.serve(int(other.serve().url.rpartition(":")[2])), "port=0"),
        ]
        for mistake, words in mistakes:
            with pytest.raises(UserError, match=words) as caught:
                mistake()
            assert "--" not in f"{caught.value} {getattr(caught.value, 'message', '')}"


def test_a_sources_extenders_are_off_unless_allowed(kubesim):
    source = {**configuration(), "extenders": [{"urlPrefix": f"{kubesim.serve().url}/x", "filterVerb": "filter"}]}
    assert kubesim.load(source)["skipped"][0]["reason"].endswith("without allow_extenders=True")
    assert not kubesim.configuration().get("extenders")
    kubesim.load(source, allow_extenders=True)
    assert kubesim.configuration()["extenders"]
    kubesim.configure(configuration())
    assert kubesim.load(source)["skipped"][0]["reason"] == "the configuration that you set replaces it"


def test_what_is_passed_over_is_logged(kubesim, tmp_path, caplog):
    (tmp_path / "slip.yaml").write_text("apiVersion: v1\nKind: Pod\n")
    kubesim.apply(tmp_path)
    kubesim.load(make_pod("p", container={"image": ""}))
    kubesim.configure(configuration(pluginConfig=[{"name": "Absent", "args": {}}]))
    for words in ("slip.yaml was skipped", "load skipped 1 object", '"Absent" do nothing'):
        assert words in caplog.text


def test_kinds_and_durations_are_spelt_as_in_kubectl_and_in_scenarios(kubesim):
    began = kubesim.now
    kubesim.apply(DEPLOYMENT)
    kubesim.advance("1d12h")
    assert (kubesim.now - began, len(kubesim.objects("deployments.v1.apps"))) == (timedelta(hours=36), 1)
