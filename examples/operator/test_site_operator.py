"""Tests the operator against a simulator of its own. Needs `kubesim` and `kubectl` on the PATH."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SITE = "{apiVersion: example.com/v1, kind: Site, metadata: {name: shop}, spec: {replicas: 2}}"


def run(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture
def kubeconfig(tmp_path):
    path = tmp_path / "kubeconfig"
    run("kubesim", "up", "--detach", "--port=0", "--nodes=3", f"--kubeconfig-out={path}")
    yield path
    run("kubesim", "down", f"--kubeconfig={path}")


@pytest.fixture
def kubectl(kubeconfig, tmp_path):
    flags = f"--kubeconfig={kubeconfig}", f"--cache-dir={tmp_path}"
    return lambda *arguments, stdin=None: run("kubectl", *flags, *arguments, stdin=stdin)


@pytest.fixture
def operators(kubeconfig, kubectl):
    kubectl("apply", "-f", HERE / "crd.yaml")
    command = sys.executable, HERE / "site_operator.py", kubeconfig
    processes = {identity: subprocess.Popen([*command, identity]) for identity in ("a", "b")}
    yield processes
    for process in processes.values():
        process.kill()
        process.wait()


def test_a_site_outlives_its_leader_and_leaves_nothing_behind(kubeconfig, kubectl, operators):
    def pod_phases():
        run("kubesim", "settle", f"--kubeconfig={kubeconfig}")
        return kubectl("get", "pods", "-ojsonpath={.items[*].status.phase}").split()

    kubectl("apply", "-f-", stdin=SITE)
    kubectl("wait", "site/shop", "--for=jsonpath={.status.handledBy}", "--timeout=2m")
    assert pod_phases() == ["Running", "Running"]
    assert "shop" in kubectl("get", "configmap/directory", "-ojsonpath={.data}")

    leader = kubectl("get", "lease/site-operator", "-ojsonpath={.spec.holderIdentity}")
    (follower,) = operators.keys() - {leader}
    operators[leader].kill()
    kubectl("wait", "site/shop", f"--for=jsonpath={{.status.handledBy}}={follower}", "--timeout=2m")

    kubectl("delete", "site/shop", "--timeout=2m")  # Returns once the finalizer has been removed.
    assert "shop" not in kubectl("get", "configmap/directory", "-ojsonpath={.data}")
    assert pod_phases() == []
