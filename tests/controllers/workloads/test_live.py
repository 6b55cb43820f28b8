"""Workloads under real clients and real processes."""

import json
import os
import subprocess

import psutil
import pytest

from tests.support.builders import make_node
from tests.support.live import PATIENCE_SECONDS, Live, eventually
from tests.support.programs import program
from tools.conformance.workloads.manifests import daemon_set, deployment, job, manifest, stateful_set

PODS = "/api/v1/namespaces/default/pods"
TIMEOUT = f"--timeout={PATIENCE_SECONDS}s"


@pytest.fixture
def nodes(live):
    for number in range(3):
        live.call("POST", "/api/v1/nodes", make_node(f"node-{number}"))
    return live


def pods(live):
    live.settle()
    return live.call("GET", PODS)["items"]


def images(live):
    return [pod["spec"]["containers"][0]["image"] for pod in pods(live)]


@pytest.mark.parametrize(
    "workload", [deployment("app", 3), stateful_set("app", 3), daemon_set("app")], ids=lambda each: each["kind"]
)
def test_rollout_status_undo_and_restart(nodes, workload):
    target = f"{workload['kind'].lower()}/app"

    def roll(*command, **options):
        nodes.kubectl(*command, **options)
        nodes.kubectl("rollout", "status", target, TIMEOUT)

    roll("apply", "-f-", stdin=[workload])
    roll("set", "image", target, "app=app:2")
    assert images(nodes) == ["app:2"] * 3
    roll("rollout", "undo", target)
    assert images(nodes) == ["app:1"] * 3
    history = nodes.kubectl("rollout", "history", target).stdout
    assert [line.split()[0] for line in history.splitlines() if line[:1].isdigit()] == ["2", "3"]
    roll("rollout", "restart", target)
    assert ["kubectl.kubernetes.io/restartedAt" in pod["metadata"]["annotations"] for pod in pods(nodes)] == [True] * 3


def test_scale_wait_and_drain_under_a_budget(nodes):
    budget = manifest(
        "policy/v1", "PodDisruptionBudget", "web", maxUnavailable=1, selector={"matchLabels": {"app": "web"}}
    )
    nodes.kubectl("apply", "-f-", stdin=[deployment("web", 1), budget, daemon_set("agent"), job("once")])
    nodes.kubectl("scale", "deployment/web", "--replicas=6")
    nodes.kubectl("wait", "deployment/web", "--for=jsonpath={.status.availableReplicas}=6", TIMEOUT)
    nodes.kubectl("wait", "job/once", "--for=condition=Complete", TIMEOUT)
    nodes.kubectl("drain", "node-0", "--ignore-daemonsets", TIMEOUT)
    running = [pod for pod in pods(nodes) if pod["status"]["phase"] == "Running"]
    assert len(running) == 9
    assert [pod["metadata"]["labels"]["app"] for pod in running if pod["spec"]["nodeName"] == "node-0"] == ["agent"]


def test_helm_waits_for_its_hook_and_its_workloads(nodes, tmp_path):
    hook = job("migrate")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    for each in (hook, deployment("web", 2), stateful_set("db", 2), daemon_set("agent")):
        (tmp_path / "templates" / f"{each['metadata']['name']}.yaml").write_text(json.dumps(each, indent=1))
    command = [program("helm"), "install", "shop", tmp_path, "--wait", TIMEOUT, f"--kubeconfig={nodes.kubeconfig}"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(nodes.folder)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert sorted(pod["status"]["phase"] for pod in pods(nodes)) == ["Running"] * 7 + ["Succeeded"]


def test_no_pod_is_made_twice_when_the_controllers_are_killed_halfway(tmp_path):
    quota = manifest("v1", "ResourceQuota", "half", hard={"pods": "300"})
    with Live(tmp_path, "--nodes=10") as live:
        # The quota keeps the Deployment from finishing before the kill, however slow this test is.
        live.call("POST", "/api/v1/namespaces/default/resourcequotas", quota)
        live.settle()
        [controllers] = [
            each for each in psutil.Process(live.process.pid).children() if "controllers" in each.cmdline()
        ]
        live.call("POST", "/apis/apps/v1/namespaces/default/deployments", deployment("web", 600))
        early = eventually(lambda: live.call("GET", PODS)["items"])
        controllers.kill()
        live.call("DELETE", "/api/v1/namespaces/default/resourcequotas/half")
        live.kubectl("rollout", "status", "deployment/web", TIMEOUT)
        final = pods(live)
        assert [pod["status"]["phase"] for pod in final] == ["Running"] * 600
        assert {pod["metadata"]["uid"] for pod in early} <= {pod["metadata"]["uid"] for pod in final}
        events = live.call("GET", "/api/v1/namespaces/default/events")["items"]
        assert "SuccessfulDelete" not in {each["reason"] for each in events}
