import http.client
import os
import re
import shlex
import stat
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from kubesim.apiserver import store
from kubesim.kube.resources import PODS, REPLICA_SETS
from kubesim.kube.wiring.endpoint import endpoint_from_kubeconfig
from kubesim.simulation.access import _self_signed
from kubesim.simulation.remote import connect
from tests.support.dumps import workload
from tests.support.live import Live, kubesim

NAMESPACES = "/api/v1/namespaces"
NEW = {"metadata": {"name": "intruder"}}
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@pytest.mark.parametrize(
    ("method", "path", "headers"),
    [
        pytest.param("GET", NAMESPACES, {"Host": "rebound.example"}, id="a foreign Host"),
        pytest.param("GET", NAMESPACES, {"Host": "127.0.0.1.example"}, id="a Host that only starts like ours"),
        pytest.param("POST", NAMESPACES, {"Origin": "http://other.example"}, id="another origin"),
        pytest.param("POST", NAMESPACES, {"Origin": "http://127.0.0.1:1"}, id="another port"),
        pytest.param("POST", NAMESPACES, {"Origin": ""}, id="an empty origin"),
        pytest.param("POST", NAMESPACES, {"Origin": "null"}, id="a sandboxed page"),
        pytest.param(
            "POST",
            "/kubesim/v1/shutdown",
            {"Origin": "http://other.example", "Content-Type": "text/plain"},
            id="a form",
        ),
        pytest.param("GET", "/api/v1/export", {"Sec-Fetch-Site": "cross-site"}, id="a script tag"),
        pytest.param(
            "GET",
            "/kubesim/v1/link?component=scheduler",
            {"Origin": "http://other.example", **UPGRADE},
            id="a WebSocket",
        ),
    ],
)
def test_on_loopback_other_web_pages_are_refused(bare, method, path, headers):
    assert bare.request(method, path, NEW if method == "POST" else None, headers)[0] == 403
    assert bare.request("GET", f"{NAMESPACES}/intruder")[0] == 404


def test_the_pages_own_requests_and_named_origins_are_let_in(tmp_path):
    with Live(tmp_path, "--no-scheduler", "--no-controllers", "--cors-origin=http://localhost:3000/") as cluster:
        assert (
            cluster.request("POST", NAMESPACES, NEW, {"Origin": cluster.url, "Sec-Fetch-Site": "same-origin"})[0] == 201
        )
        for method, code in (("OPTIONS", 204), ("GET", 200)):
            with closing(http.client.HTTPConnection(urlsplit(cluster.url).netloc)) as connection:
                connection.request(method, NAMESPACES, headers={"Origin": "http://localhost:3000"})
                response = connection.getresponse()
            assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (
                code,
                "http://localhost:3000",
            )


def test_any_other_address_gets_tls_a_token_and_a_private_kubeconfig(tmp_path):
    (tmp_path / "kubeconfig").touch(0o644)
    with Live(tmp_path, "--host=0.0.0.0", "--demo") as cluster:
        link = next(line for line in cluster.process.stdout if "?token=" in line).split()[-1]
        endpoint = endpoint_from_kubeconfig(cluster.kubeconfig)

        def get(path, **headers):
            with closing(connect(endpoint, 60)) as connection:
                connection.request("GET", path, headers=headers)
                return connection.getresponse()

        assert cluster.url.startswith("https://127.0.0.1:")
        assert stat.S_IMODE(cluster.kubeconfig.stat().st_mode) == 0o600
        assert kubesim("settle", "--kubeconfig", cluster.kubeconfig).returncode == 0
        assert "Running" in cluster.kubectl("get", "pods").stdout
        for path, headers in ((NAMESPACES, {}), (NAMESPACES, {"Authorization": "Bearer é"}), ("/?token=wrong", {})):
            assert get(path, **headers).status == 401
        assert get(NAMESPACES, Host="no:port").status == 401
        login = get(link.removeprefix(cluster.url))
        assert (login.status, login.getheader("Location")) == (303, "/")
        assert get(NAMESPACES, Cookie=login.getheader("Set-Cookie").partition(";")[0]).status == 200
        environment = {**os.environ, "KUBESIM_PORT": cluster.url.rpartition(":")[2]}
        probe = [sys.executable, "-m", "kubesim.simulation.probe"]
        assert subprocess.run(probe, env=environment).returncode == 0
    assert subprocess.run(probe, env=environment).returncode == 1
    assert link.rpartition("=")[2] not in cluster.log


def test_a_given_token_and_certificate_are_used_and_the_printed_line_stops_it(tmp_path):
    (tmp_path / "token").write_text("\ufeffa-token-of-my-own-choice\r\n")
    (tmp_path / "both.pem").write_bytes(b"".join(_self_signed("127.0.0.1")))
    flags = "--token-file=token", "--tls-cert=both.pem", "--tls-key=both.pem", "--no-scheduler", "--no-controllers"
    started = kubesim("up", "--port=0", "--detach", *flags, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)})
    stop = shlex.split(re.search(r"`kubesim (down [^`]+)`", started.stdout)[1])
    try:
        headers = endpoint_from_kubeconfig(stop[-1]).headers()
    finally:
        assert kubesim(*stop).returncode == 0
    assert list(headers.values()) == ["Bearer a-token-of-my-own-choice"]


def test_insecure_serves_plain_http_with_a_warning(tmp_path):
    with Live(tmp_path, "--host=0.0.0.0", "--insecure", "--no-scheduler", "--no-controllers") as cluster:
        assert cluster.request("GET", NAMESPACES, headers={"Host": "kubesim.example"})[0] == 200
        assert cluster.request("GET", NAMESPACES, headers={"Origin": "http://other.example"})[0] == 403
    assert "warning: with --insecure" in cluster.log


def test_a_billion_replicas_stop_at_the_limit_and_say_so(sim, monkeypatch):
    monkeypatch.setattr(store, "MAX_OF_ONE_RESOURCE", 300)
    sim.create({**workload("Deployment", "big", {"app": "big"}, replicas=10**9), "metadata": {"name": "big"}})
    sim.settle()
    assert len(sim.list(PODS)) == 300
    assert (
        "kubesim holds at most 300 objects of one kind"
        in sim.list(REPLICA_SETS)[0]["status"]["conditions"][0]["message"]
    )
