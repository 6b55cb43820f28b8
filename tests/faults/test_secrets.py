"""A real cluster's credentials, and this machine's files, stay where they are."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit

import pytest

from tests.support.configs import config
from tests.support.dumps import dumped_node
from tools.controlplane import write_kubeconfig

SECRET = "s3cret-of-the-test"


class OneNode(BaseHTTPRequestHandler):
    def do_GET(self):
        items = [dumped_node("a")] if urlsplit(self.path).path == "/api/v1/nodes" else []
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {SECRET}" else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"metadata": {"resourceVersion": "1"}, "items": items}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def source():
    with ThreadingHTTPServer(("127.0.0.1", 0), OneNode) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def everything_shown(live):
    paths = ("/api/v1/export", "/api/v1/events", "/api/v1/schedulerconfiguration", "/metrics")
    return str([live.log, *(live.request("GET", path) for path in paths)])


@pytest.mark.parametrize(
    ("login", "token", "status"),
    [
        pytest.param("", SECRET, 0, id="a good token"),
        pytest.param("", f"{SECRET}-expired", 2, id="a refused token"),
        pytest.param("", f"{SECRET}\n", 0, id="a token saved with its newline"),
        pytest.param("", f"{SECRET}\nmore", 2, id="a token broken over two lines"),
        pytest.param("", f"{SECRET}\u2026", 2, id="a token cut short by an editor"),
        pytest.param(f"me:{SECRET}@", "refused", 2, id="a password in the address"),
    ],
)
def test_an_imported_clusters_credentials_appear_nowhere(live, source, tmp_path, login, token, status):
    kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", f"http://{login}{source}", token)
    done = live.kubesim("import", "--from-kubeconfig", kubeconfig)
    assert SECRET not in done.stdout + done.stderr + everything_shown(live)
    assert done.returncode == status, done.stderr
    assert len(live.call("GET", "/api/v1/nodes")["items"]) == (status == 0)


def test_no_route_reads_or_writes_a_file_that_a_request_names(live, source, tmp_path):
    existing, absent = tmp_path / "existing.yaml", tmp_path / "absent"
    existing.write_text(json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": SECRET}}))
    climb = f"{'../' * 20}{existing}"
    answers = [
        live.request("GET", f"{folder}/{path}")
        for folder in ("", "/kubesim/ui", "/openapi/v3")
        for path in (climb, quote(climb, safe=""), existing)
    ]
    answers += [live.request("POST", "/api/v1/import", body) for body in (str(existing).encode(), [str(existing)])]
    assert {code for code, _ in answers} <= {400, 403, 404}

    def configured(file):
        extender = {"urlPrefix": f"https://{source}", "filterVerb": "filter", "tlsConfig": {"caFile": str(file)}}
        posted = live.request("POST", "/api/v1/schedulerconfiguration", config(extenders=[extender]))
        imported = live.request("POST", "/api/v1/import?allowExtenders=true", config(extenders=[extender]))
        return str((posted, imported))

    assert configured(existing) == configured(absent)  # They do not even tell whether it exists.
    assert "only the configuration given at start may name files" in configured(existing)
    assert not live.call("GET", "/api/v1/schedulerconfiguration").get("extenders")
    assert SECRET not in str(answers) + everything_shown(live)
    assert list(tmp_path.iterdir()) == [existing]
