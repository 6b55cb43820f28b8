import os
import re
import shlex
import signal
import socket
import subprocess
from base64 import b64decode

import psutil
import pytest
import yaml

from kubesim.kube.objects import condition_of
from kubesim.kube.wiring.endpoint import DEFAULT_SERVER
from kubesim.simulation.address import kubeconfig_text
from tests.support.builders import make_pod
from tests.support.live import ROOT, Live, eventually, kubesim
from tests.support.programs import program

PODS = "/api/v1/namespaces/default/pods"


def children_of(cluster):
    children = psutil.Process(cluster.process.pid).children()
    return {name: child for child in children for name in ("scheduler", "controllers") if name in child.cmdline()}


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_committed_kubeconfig_points_at_the_default_port():
    assert (ROOT / "kubeconfig.yaml").read_text() == kubeconfig_text(DEFAULT_SERVER)


def test_the_demo_has_three_zones_and_one_pod_pending_on_a_taint(tmp_path):
    with Live(tmp_path, "--demo") as cluster:
        cluster.settle()
        nodes = cluster.call("GET", "/api/v1/nodes")["items"]
        pending = [pod for pod in cluster.call("GET", PODS)["items"] if pod["status"]["phase"] != "Running"]
        explanation = cluster.kubesim("explain", "train")
    assert len({node["metadata"]["labels"]["topology.kubernetes.io/zone"] for node in nodes}) == 3
    assert {condition_of(node, "Ready")["status"] for node in nodes} == {"True"}
    assert [pod["metadata"]["name"] for pod in pending] == ["train"]
    assert "dedicated=gpu:NoSchedule" in explanation.stdout


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL], ids=lambda s: s.name)
def test_no_process_is_left_behind(tmp_path, ending):
    with Live(tmp_path) as cluster:
        children = children_of(cluster)
        assert children.keys() == {"scheduler", "controllers"}
        cluster.process.send_signal(ending)
        assert cluster.process.wait() == (-ending if ending == signal.SIGKILL else 0)
        eventually(lambda: all(map(has_ended, children.values())), "the children to end")


@pytest.mark.parametrize("name", ["scheduler", "controllers"])
def test_a_child_that_dies_is_restarted_and_carries_on(tmp_path, name):
    with Live(tmp_path, "--nodes=1") as cluster:
        victim = children_of(cluster)[name]
        victim.kill()
        eventually(lambda: has_ended(victim))
        cluster.call("POST", PODS, make_pod("p"))
        cluster.settle()
        assert cluster.call("GET", f"{PODS}/p")["status"]["phase"] == "Running"
        assert f"the {name} ended with status -9; restarting it" in cluster.log


def test_settle_names_what_is_busy_when_its_time_is_up(tmp_path):
    with Live(tmp_path, "--nodes=1") as cluster:
        scheduler = children_of(cluster)["scheduler"]
        scheduler.suspend()
        cluster.call("POST", PODS, make_pod("p"))
        done = cluster.kubesim("settle", "--timeout=0.2")
        scheduler.resume()
    assert done.returncode == 2
    assert "not settled after 0.2 s" in done.stderr
    assert "scheduler: " in done.stderr


@pytest.mark.parametrize("flags", [[], ["--detach"]], ids=["foreground", "detached"])
def test_a_port_in_use_is_a_one_line_error(flags):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = kubesim("up", f"--port={port}", *flags)
    assert done.returncode == 2
    assert re.fullmatch(rf"error: port {port} is in use; [^\n]+\n", done.stderr)


def test_a_script_can_detach_paste_the_kubectl_line_settle_and_stop(tmp_path):
    kubectl = program("kubectl")
    environment = {
        **os.environ,
        "KUBESIM_NODES": "2",
        "KUBESIM_PORT": "0",
        "TMPDIR": str(tmp_path),
        "HOME": str(tmp_path),
    }
    started = kubesim("up", "--detach", env=environment)
    url = re.search(r"ready at (\S+)", started.stdout)[1]
    try:
        assert kubesim("settle", "--server", url).returncode == 0
        pasted = shlex.split(re.search(r"kubectl (.*)", started.stdout)[1])
        listing = subprocess.run([kubectl, *pasted], env=environment, capture_output=True, text=True, check=True)
    finally:
        stopped = kubesim("down", "--server", url)
    assert re.findall(r"(node-\d) +(\w+)", listing.stdout) == [("node-1", "Ready"), ("node-2", "Ready")]
    assert stopped.returncode == 0
    assert "Is `kubesim up` running?" in kubesim("settle", "--server", url).stderr


@pytest.mark.parametrize("flags", [[], ["--detach"]], ids=["foreground", "detached"])
def test_a_component_that_cannot_start_ends_the_whole_with_its_reason(tmp_path, flags):
    done = kubesim("up", "--port=0", "--controllers=nonesuch", *flags, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert done.returncode == 2
    assert "there is no controller 'nonesuch'" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_component_alone_trusts_the_systems_certificate_authorities(tmp_path):
    (tmp_path / "token").write_text("a-token-for-this-test")
    with Live(tmp_path, "--token-file=token", "--no-scheduler", "--no-controllers") as cluster:
        [entry] = yaml.safe_load(cluster.kubeconfig.read_text())["clusters"]
        (tmp_path / "trusted.pem").write_bytes(b64decode(entry["cluster"]["certificate-authority-data"]))
        distrusting = cluster.kubesim("controllers")
        trusting = cluster.kubesim("controllers", env={**os.environ, "SSL_CERT_FILE": str(tmp_path / "trusted.pem")})
    assert "CERTIFICATE_VERIFY_FAILED" in distrusting.stderr
    assert "it answered 401" in trusting.stderr


def test_a_plugin_that_dials_https_with_aiohttp_trusts_the_systems_certificate_authorities(tmp_path):
    (tmp_path / "token").write_text("a-token-for-this-test")
    with Live(tmp_path, "--token-file=token", "--no-scheduler", "--no-controllers") as cluster:
        [entry] = yaml.safe_load(cluster.kubeconfig.read_text())["clusters"]
        (trusted := tmp_path / "trusted.pem").write_bytes(b64decode(entry["cluster"]["certificate-authority-data"]))
        (plugin := tmp_path / "plugin.py").write_text(
            "import asyncio, concurrent.futures, aiohttp\n"
            "async def dial():\n"
            f"    async with aiohttp.request('GET', '{entry['cluster']['server']}/healthz') as response:\n"
            "        raise ValueError(f'answered {response.status}')\n"
            "concurrent.futures.ThreadPoolExecutor().submit(asyncio.run, dial()).result()\n"
        )
        done = kubesim("up", "--port=0", f"--plugin={plugin}", env={**os.environ, "SSL_CERT_FILE": str(trusted)})
    assert "ValueError: answered 200" in done.stderr


@pytest.mark.parametrize("authorities", [None, "/etc/ours.pem"])
def test_plugins_and_extenders_find_the_certificate_setting_as_it_was(tmp_path, monkeypatch, authorities):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    if authorities:
        monkeypatch.setenv("SSL_CERT_FILE", authorities)
    (plugin := tmp_path / "plugin.py").write_text("import os\nraise ValueError(os.environ.get('SSL_CERT_FILE'))\n")
    assert f"ValueError: {authorities}" in kubesim("up", "--port=0", f"--plugin={plugin}").stderr


def test_a_kubeconfig_of_the_users_is_never_overwritten(tmp_path):
    theirs = tmp_path / "production.yaml"
    theirs.write_text(content := "clusters:\n- name: production\n")
    (tmp_path / ".kube").mkdir()
    for path in (theirs, tmp_path / ".kube/config"):
        done = kubesim("up", "--port=0", f"--kubeconfig-out={path}", env={**os.environ, "HOME": str(tmp_path)})
        assert (done.returncode, "name another file" in done.stderr) == (2, True)
    assert theirs.read_text() == content
    assert not (tmp_path / ".kube/config").exists()


def test_reset_leaves_only_the_built_in_objects(live):
    live.call("POST", "/api/v1/namespaces", {"metadata": {"name": "team"}})
    held = make_pod("p", namespace="team")
    held["metadata"]["finalizers"] = ["example.com/hold"]
    revision = live.call("POST", "/api/v1/namespaces/team/pods", held)["metadata"]["resourceVersion"]
    assert live.kubesim("reset").returncode == 0
    namespaces = live.call("GET", "/api/v1/namespaces")
    assert [each["metadata"]["name"] for each in namespaces["items"]] == [
        "default",
        "kube-node-lease",
        "kube-public",
        "kube-system",
    ]
    assert live.call("GET", "/api/v1/pods")["items"] == []
    assert int(namespaces["metadata"]["resourceVersion"]) > int(revision)
