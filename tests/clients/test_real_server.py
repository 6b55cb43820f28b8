"""kubesim's components against a server that is not kubesim."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.clients.samples import PODS
from tests.support.background import running
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.live import KUBESIM, eventually, kubesim
from tests.support.programs import program
from tools.conformance.api.server import Request, Server
from tools.controlplane import ControlPlane


@pytest.mark.parametrize("component", ["scheduler", "controllers"])
@pytest.mark.parametrize(
    ("code", "answer"),
    [
        pytest.param(200, b'{"gitVersion": "v1.34.3"}', id="a real version"),
        pytest.param(401, b'{"kind": "Status"}', id="no access"),
        pytest.param(200, b"<html>", id="not an API server"),
    ],
)
def test_another_server_is_refused_after_one_look(component, code, answer):
    asked = []

    class Stranger(BaseHTTPRequestHandler):
        def log_request(self, *_):
            asked.append((self.command, self.path))

        def do_GET(self):
            self.send_response(code)
            self.end_headers()
            self.wfile.write(answer)

    with ThreadingHTTPServer(("127.0.0.1", 0), Stranger) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = kubesim(component, f"--server=http://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert (done.returncode, asked) == (2, [("GET", "/version")])
    assert "is not a kubesim server" in done.stderr
    assert "--allow-real-cluster" in done.stderr


def test_our_scheduler_binds_reports_and_preempts_on_kube_apiserver(tmp_path):
    for name in ("etcd", "kube-apiserver"):
        program(name)
    with ControlPlane() as plane:
        server = Server(plane.url, plane.token, plane.tls)

        def call(path, body=None):
            response = server.send(Request("POST", path, json.dumps(body).encode()) if body else Request("GET", path))
            return response.code < 300 and response.body

        def node_of(name):
            return call(f"{PODS}/{name}")["spec"].get("nodeName")

        def reasons():
            return {each["reason"] for each in call("/api/v1/namespaces/default/events")["items"]}

        assert call("/api/v1/nodes", make_node("small", cpu="1"))
        assert call("/apis/scheduling.k8s.io/v1/priorityclasses", make_priority_class("high", 10))
        assert call(PODS, make_pod("first", "3", terminationGracePeriodSeconds=0))
        command = *KUBESIM, "scheduler", f"--kubeconfig={plane.kubeconfig}", "--allow-real-cluster"
        with running(*command, log=tmp_path / "log"):
            conditions = eventually(lambda: call(f"{PODS}/first")["status"].get("conditions"))
            assert conditions[0]["message"].startswith("0/1 nodes are available: 1 Insufficient cpu.")
            assert call("/api/v1/nodes", make_node("large", cpu="4"))
            assert eventually(lambda: node_of("first")) == "large"

            eventually(lambda: call(PODS, make_pod("urgent", "3", priorityClassName="high")))
            assert eventually(lambda: node_of("urgent")) == "large"
            assert not call(f"{PODS}/first")
            eventually(lambda: reasons() >= {"Scheduled", "FailedScheduling", "Preempted"}, "the events")
        assert (tmp_path / "log").read_text().splitlines()[1:] == []
