import json
import shlex

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.builders import make_node, make_pod

PODS = "/api/v1/namespaces/default/pods"
EXPLANATION = "/kubesim/v1/namespaces/default/pods/{}/explanation"


@pytest.fixture
def cluster(live):
    for node in (make_node("a"), make_node("b", "8"), make_node("c", "16", unschedulable=True)):
        live.call("POST", "/api/v1/nodes", node)
    live.settle()
    for pod in (make_pod("web", "1"), make_pod("big", "12"), make_pod("held", schedulingGates=[{"name": "quota"}])):
        live.call("POST", PODS, pod)
    live.settle()
    return live


def test_the_command_prints_what_the_route_serves(cluster):
    as_text, as_json = cluster.kubesim("explain", "pod/web", "--node=a"), cluster.kubesim("explain", "web", "-ojson")

    assert (as_text.returncode, as_json.returncode) == (0, 0)
    assert as_text.stdout.startswith("default/web is on b\n")
    assert "Why not a?" in as_text.stdout
    assert json.loads(as_json.stdout) == cluster.call("GET", EXPLANATION.format("web"))


def test_the_printed_kubectl_line_places_the_pod(cluster):
    done = cluster.kubesim("explain", "big")
    line = next(line for line in done.stdout.splitlines() if line.lstrip().startswith("kubectl"))
    cluster.kubectl(*shlex.split(line)[1:])
    cluster.settle()

    assert done.returncode == 0
    assert cluster.call("GET", f"{PODS}/big")["spec"]["nodeName"] == "c"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nobody"], 'pods "nobody" not found'),
        (["web", "-n", "other"], 'pods "web" not found'),
        (["web", "--node", "z"], 'nodes "z" not found'),
        (["deploy/web"], "does not name a pod"),
    ],
)
def test_bad_input_exits_with_two(cluster, arguments, words):
    done = cluster.kubesim("explain", *arguments)

    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_bad_limit_is_refused(cluster):
    assert cluster.request("GET", EXPLANATION.format("web") + "?limit=-1")[0] == 400


def test_metrics_have_kubernetes_names(cluster):
    families = text_string_to_metric_families(cluster.call("GET", "/metrics").decode())
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    duration = "scheduler_plugin_execution_duration_seconds"

    assert values["scheduler_schedule_attempts_total", "default-scheduler", "scheduled"] == 1
    assert values["scheduler_schedule_attempts_total", "default-scheduler", "unschedulable"] >= 1
    assert [values["scheduler_pending_pods", queue] for queue in ("active", "gated", "unschedulable")] == [0, 1, 1]
    assert values[f"{duration}_count", "Bind", "DefaultBinder", "Success"] == 1
    assert values[f"{duration}_bucket", "Bind", "+Inf", "DefaultBinder", "Success"] == 1
    assert values[f"{duration}_count", "PreFilter", "NodePorts", "Skip"] >= 2
    assert values[f"{duration}_sum", "Score", "NodeResourcesFit", "Success"] > 0


def test_without_our_scheduler_pods_are_explained_and_metrics_are_refused(bare):
    bare.call("POST", PODS, make_pod("web"))
    done = bare.kubesim("explain", "web")

    assert done.returncode == 0
    assert "No scheduler has reported on the pod" in done.stdout
    assert bare.request("GET", "/metrics")[0] == 503
