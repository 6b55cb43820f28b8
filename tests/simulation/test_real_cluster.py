"""Importing from the real control plane, and from a stand-in for the faults that it cannot be made to show."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from kubesim.kube.marks import ORIGINAL_NODE
from kubesim.kube.objects import with_metadata
from kubesim.simulation.sources.cluster import KINDS_READ
from tests.support.builders import make_node, make_pod
from tests.support.dumps import dumped_node, running_pod, workload
from tests.support.live import KUBESIM, ROOT, eventually, kubesim
from tests.support.programs import program
from tools.controlplane import ControlPlane, write_kubeconfig

ROLE = (ROOT / "examples/reader-role.yaml").read_text()
DOCS = (ROOT / "docs/importing.md").read_text()


@contextmanager
def running(*arguments):
    process = subprocess.Popen(
        [*KUBESIM, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    try:
        yield process
    finally:
        process.terminate()
        _, errors = process.communicate()
    assert (process.returncode, "Traceback" in errors) == (0, False), errors


def placements(pods):
    return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in pods["items"]}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """With its own scheduler and controllers, a Deployment of three, and an account that may only read."""
    program("kube-apiserver")
    with ControlPlane(["--authorization-mode=RBAC"]) as plane:

        def kubectl(*arguments, stdin=None):
            command = [
                program("kubectl"),
                f"--kubeconfig={plane.kubeconfig}",
                f"--cache-dir={plane.dir}/cache",
                *arguments,
            ]
            return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout

        plane.start_scheduler(plane.kubeconfig)
        plane.start_controllers(plane.kubeconfig, "deployment,replicaset,garbagecollector")
        deployment = {**workload("Deployment", "web", {"app": "web"}, replicas=3), "metadata": {"name": "web"}}
        objects = make_node("a"), make_node("b"), deployment, make_pod("big", cpu="64")
        kubectl("apply", "-f-", stdin="\n".join(map(json.dumps, objects)))
        kubectl("apply", "-f-", stdin=ROLE.replace("csistoragecapacities, ", ""))
        kubectl("create", "secret", "generic", "private")
        kubectl("create", "serviceaccount", "reader")
        kubectl(
            "create", "clusterrolebinding", "reader", "--clusterrole=kubesim-reader", "--serviceaccount=default:reader"
        )
        token = kubectl("create", "token", "reader").strip()
        plane.reader = write_kubeconfig(tmp_path_factory.mktemp("reader") / "kubeconfig", plane.url, token)
        plane.kubectl, plane.pods = kubectl, lambda: placements(json.loads(kubectl("get", "pods", "-ojson")))
        eventually(lambda: sum(map(bool, plane.pods().values())) == 3, "the real scheduler")
        eventually(lambda: kubectl("get", "pod", "big", "-ojsonpath={.status.conditions}"), "its verdict on big")
        yield plane


def test_import_then_sync_through_an_account_that_may_only_read(real, live):
    def ours():
        return placements(live.call("GET", "/api/v1/pods"))

    imported = live.kubesim("import", "--from-kubeconfig", real.reader)
    assert imported.returncode == 0, imported.stderr
    assert "csistoragecapacities.storage.k8s.io: the account may not list them" in imported.stdout
    live.settle()
    assert ours() == real.pods()
    assert live.call("GET", "/api/v1/secrets")["items"] == []

    with running("import", "--from-kubeconfig", real.reader, "--sync", "--server", live.url) as sync:
        assert "Following" in next(line for line in sync.stderr if not line.startswith("read "))
        live.call("PATCH", "/api/v1/nodes/a", {"spec": {"unschedulable": True}})
        real.kubectl("cordon", "b")
        eventually(lambda: live.call("GET", "/api/v1/nodes/b")["spec"].get("unschedulable"), "the cordon")
        live.call("PATCH", "/api/v1/nodes/b", {"spec": {"unschedulable": False}})
        real.kubectl("apply", "-f-", stdin=json.dumps(make_pod("later")))
        eventually(lambda: json.loads(live.kubesim("differences", "-ojson").stdout)["pods"][:1] and ours()["later"])
        later = "/api/v1/namespaces/default/pods/later"
        eventually(lambda: live.call("GET", later)["metadata"]["annotations"][ORIGINAL_NODE], "the real placement")
        assert re.search(r"default +later +a +b\n", live.kubesim("differences").stdout)

        real.kubectl("delete", "pod", "later", "--force")
        real.kubectl("scale", "deployment", "web", "--replicas=5")
        eventually(lambda: len(real.pods()) == 6 and ours().keys() == real.pods().keys(), "the new replicas")
        live.settle()
        assert ours().keys() == real.pods().keys()


def test_the_documented_dump_imports_whole(real, live):
    line = re.search(r"kubectl (get -A.*?) > dump.json", DOCS, re.DOTALL)[1].replace("\\\n", "")
    assert line.split()[-1].split(",") == [resource.plural for resource in KINDS_READ]
    assert ROLE.partition("\n")[2] in DOCS
    summary = json.loads(live.kubesim("import", "-f-", "-ojson", input=real.kubectl(*line.split())).stdout)
    assert summary["skipped"] == []
    assert summary["kinds"]["Pod"]["restored"] == len(real.pods())


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_cluster_info_dump_imports(real, live, form):
    assert live.kubesim("import", "-f-", input=real.kubectl("cluster-info", "dump", "-A", "-o", form)).returncode == 0
    assert placements(live.call("GET", "/api/v1/pods")).keys() == real.pods().keys()


def test_a_recording_holds_what_exists_and_then_each_change(real, tmp_path):
    def recorded():
        lines = (tmp_path / "out").read_text().split("\n")[:-1] if (tmp_path / "out").exists() else []
        return [(each["event"], each["resource"]["metadata"]["name"]) for each in map(json.loads, lines)]

    with running("record", "--from-kubeconfig", real.reader, "--path", tmp_path / "out"):
        eventually(lambda: ("Add", "big") in recorded())
        real.kubectl("create", "priorityclass", "brief", "--value=1")
        real.kubectl("label", "priorityclass", "brief", "a=b")
        real.kubectl("delete", "priorityclass", "brief")
        eventually(lambda: ("Delete", "brief") in recorded())
    assert [event for event, name in recorded() if name == "brief"] == ["Add", "Update", "Delete"]
    again = kubesim("record", "--from-kubeconfig", real.reader, "--path", tmp_path / "out", "--duration=0")
    assert (again.returncode, "name a new file" in again.stderr) == (2, True)


def test_a_command_that_writes_refuses_the_real_server(real):
    for command in (["import", "-f", os.devnull], ["reset"], ["down"]):
        done = kubesim(*command, "--kubeconfig", real.kubeconfig)
        assert (done.returncode, "is not a kubesim server" in done.stderr) == (2, True)


class Moody(BaseHTTPRequestHandler):
    """Serves nodes and pods only. It is busy at first, lets a page expire, and drops and expires its watches."""

    def do_GET(self):
        url, requests = urlsplit(self.path), self.server.requests
        query = dict(parse_qsl(url.query))
        requests.append(asked := url.path + ("?watch" if "watch" in query else ""))
        turn = requests.count(asked)
        if url.path == "/version":
            self.reply(200, {"gitVersion": "v1.34.1"})
        elif "watch" in query and url.path == "/api/v1/pods" and turn == 1:
            self.connection.close()
        elif "watch" in query and url.path == "/api/v1/pods" and turn == 2:
            self.reply(200, {"type": "ERROR", "object": {"code": 410}})
        elif "watch" in query:
            self.server.finished.wait()
        elif url.path == "/api/v1/nodes":
            script = [(429, {}), self.page(dumped_node("ghost"), "2"), (410, {}), self.page(dumped_node("a"), "2")]
            self.reply(*[*script, self.page(dumped_node("b"))][turn - 1])
        elif url.path == "/api/v1/pods":
            self.reply(*self.page(running_pod("before" if turn == 1 else "after", "a")))
        else:
            self.reply(404, {})

    @staticmethod
    def page(obj, token=""):
        return 200, {"metadata": {"resourceVersion": "9", "continue": token}, "items": [with_metadata(obj)]}

    def reply(self, code, content):
        self.send_response(code)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode() + b"\n")

    def log_message(self, *_):
        pass


def test_a_busy_server_an_expired_page_and_lost_watches_are_ridden_out(live, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Moody) as server:
        server.requests, server.finished = [], threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", f"http://127.0.0.1:{server.server_port}")
        try:
            with running("import", "--from-kubeconfig", kubeconfig, "--sync", "--server", live.url):
                eventually(lambda: list(placements(live.call("GET", "/api/v1/pods"))) == ["after"], "the second list")
        finally:
            server.finished.set()
            server.shutdown()
    assert [node["metadata"]["name"] for node in live.call("GET", "/api/v1/nodes")["items"]] == ["a", "b"]
    assert not [path for path in server.requests if "secrets" in path or "configmaps" in path]
