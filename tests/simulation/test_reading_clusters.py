"""What the reader of a live cluster makes of odd credentials and odd servers."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import Endpoint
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


def reader_of(server, token="t"):
    url = f"http://127.0.0.1:{server.server_port}"
    return ClusterReader(Endpoint(url, headers=lambda: {"Authorization": f"Bearer {token}"}))


@pytest.mark.parametrize("answer", [b"{}", b"[]", b"<html>", b'{"items": []}'])
def test_a_server_that_is_not_kubernetes_is_called_that(server, answer):
    server.answer = answer
    with pytest.raises(UserError, match="not one that a Kubernetes API server gives"):
        list(reader_of(server).items())


def test_the_newline_that_ends_a_token_file_is_not_sent(server):
    reader_of(server, "hunter2\n").get("/version")
    assert server.credentials == ["Bearer hunter2"]


def test_a_token_that_cannot_be_sent_is_not_quoted(server):
    with pytest.raises(UserError, match="token holds a line break") as refusal:
        reader_of(server, "hunter2\nmore").get("/version")
    assert "hunter2" not in str(refusal.value)
