"""What the reader of a live cluster makes of odd credentials and odd servers."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import endpoint_from_kubeconfig
from kubesim.simulation.sources.cluster import ClusterReader


class Fixed(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.credentials.append(self.headers["Authorization"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Fixed) as server:
        server.credentials, server.answer = [], b"{}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def reader_of(server, tmp_path):
    def make(user=None, address="http://{}", **cluster):
        cluster["server"] = address.format(f"127.0.0.1:{server.server_port}")
        kubeconfig = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user or {"token": "hunter2"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
        return ClusterReader(endpoint_from_kubeconfig(tmp_path / "kubeconfig"))

    return make


def plugin(code):
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", code]}}


@pytest.mark.parametrize("answer", [b"{}", b"[]", b"<html>", b'{"items": []}'])
def test_a_server_that_is_not_kubernetes_is_called_that(server, reader_of, answer):
    server.answer = answer
    with pytest.raises(UserError, match="not one that a Kubernetes API server gives"):
        list(reader_of().items())


def test_a_token_comes_from_a_file_without_its_newline_or_from_a_plugin(server, reader_of, tmp_path):
    (tmp_path / "token").write_text("filed\n")
    reader_of({"tokenFile": str(tmp_path / "token")}).get("/version")
    issued = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "issued"}}
    reader_of(plugin(f"print({json.dumps(issued)!r})")).get("/version")
    assert server.credentials == ["Bearer filed", "Bearer issued"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        pytest.param({"user": {"token": "hunter2\nmore"}}, "token holds a line break", id="a token of two lines"),
        pytest.param({"address": "http://me:hunter2@{}"}, "must have the form", id="a password in the address"),
        pytest.param({"address": "{}"}, "must have the form", id="no scheme"),
        pytest.param({"proxy-url": "http://me:hunter2@127.0.0.1"}, "proxy-url is not supported", id="a proxy"),
        pytest.param(
            {"user": plugin("exit('log in first')")}, "plugin failed: .* log in first$", id="a failing plugin"
        ),
    ],
)
def test_a_kubeconfig_that_cannot_work_is_refused_without_its_secret(server, reader_of, fields, message):
    with pytest.raises(UserError, match=message) as refusal:
        reader_of(**fields).get("/version")
    assert "hunter2" not in str(refusal.value)
    assert server.credentials == []
