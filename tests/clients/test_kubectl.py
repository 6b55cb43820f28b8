import json

import pytest

from tests.clients.samples import PODS, config_map, deployment
from tests.support.background import running
from tests.support.builders import make_node, make_pod
from tests.support.live import eventually
from tests.support.programs import program

both_versions = pytest.mark.parametrize("old", [pytest.param(False, id="1.34"), pytest.param(True, id="1.25")])


def rows(output):
    return [line.split() for line in output.splitlines()]


@both_versions
def test_apply_get_watch_describe_and_delete(live, tmp_path, old):
    def kubectl(*arguments, **options):
        return live.kubectl(*arguments, old=old, **options).stdout

    assert kubectl("apply", "-f-", stdin=[make_pod("web", "1")]) == "pod/web created\n"
    live.settle()
    seen = tmp_path / "watch"
    watch = program("kubectl", old=old), f"--kubeconfig={live.kubeconfig}", "get", "pods", "--watch"
    with running(*watch, log=seen, env={"HOME": str(live.folder)}):
        eventually(lambda: "Pending" in seen.read_text(), "the first row")
        assert kubectl("apply", "-f-", stdin=[make_node("one")]) == "node/one created\n"
        eventually(lambda: ["web", "1/1", "Running"] in [row[:3] for row in rows(seen.read_text())], "a later row")

    live.settle()
    header, row = rows(kubectl("get", "pods", "-owide"))
    assert (header[:4], row[:4], row[6]) == (
        ["NAME", "READY", "STATUS", "RESTARTS"],
        ["web", "1/1", "Running", "0"],
        "one",
    )
    assert "Successfully assigned default/web to one" in kubectl("describe", "pod", "web")
    assert ["default", "web", "1", "(25%)"] in [row[:4] for row in rows(kubectl("describe", "node", "one"))]
    assert kubectl("apply", "-f-", stdin=[make_pod("web", "1", labels={"a": "b"})]) == "pod/web configured\n"
    assert kubectl("delete", "pod", "web").startswith('pod "web" deleted')
    assert live.request("GET", f"{PODS}/web")[0] == 404


@both_versions
@pytest.mark.parametrize("server_side", [False, True])
def test_a_list_file(bare, old, server_side):
    objects = [{"apiVersion": "v1", "kind": "List", "items": [config_map("a", k="v"), deployment("b", 1)]}]
    apply = "apply", f"--server-side={server_side}".lower(), "-f-"
    for client_side_outcome in ("created", "unchanged"):
        outcome = "serverside-applied" if server_side else client_side_outcome
        assert (
            bare.kubectl(*apply, stdin=objects, old=old).stdout
            == f"configmap/a {outcome}\ndeployment.apps/b {outcome}\n"
        )
    assert bare.kubectl("delete", "-f-", "-oname", stdin=objects, old=old).stdout == "configmap/a\ndeployment.apps/b\n"


@both_versions
def test_a_misspelt_field_is_refused(bare, old):
    done = bare.kubectl("apply", "-f-", stdin=[make_pod("web", nodeSelecter={})], old=old, check=False)
    assert done.returncode == 1
    assert "nodeSelecter" in done.stderr


def test_scale_and_drain_respect_a_budget(live, tmp_path):
    live.kubectl("apply", "-f-", stdin=[make_node("one"), deployment("web", 1)])
    live.kubectl("scale", "deployment/web", "--replicas=2")
    live.kubectl("create", "pdb", "web", "--selector=app=web", "--min-available=1")
    live.settle()
    drain, log = (program("kubectl"), f"--kubeconfig={live.kubeconfig}", "drain", "one"), tmp_path / "drain"
    with running(*drain, log=log, env={"HOME": str(live.folder)}):
        eventually(lambda: "it would violate the pod's disruption budget" in log.read_text(), "the refusal")
    live.settle()
    assert sorted(pod["status"]["phase"] for pod in live.call("GET", PODS)["items"]) == ["Pending", "Running"]


@both_versions
@pytest.mark.parametrize("command", ["logs web", "exec web -- ls", "attach web", "port-forward web :80"])
def test_what_needs_a_container_says_that_none_runs(live, old, command):
    live.call("POST", "/api/v1/nodes", make_node("one"))
    live.call("POST", PODS, make_pod("web"))
    live.settle()
    done = live.kubectl(*command.split(), old=old, check=False)
    assert done.returncode == 1
    assert 'no container runs in kubesim, so pod "web"' in done.stderr


def test_access_is_granted(bare):
    assert bare.kubectl("auth", "can-i", "delete", "nodes").stdout == "yes\n"
    assert ["*.*", "[]", "[]", "[*]"] in rows(bare.kubectl("auth", "can-i", "--list").stdout)
    assert (
        "system:masters" in json.loads(bare.kubectl("auth", "whoami", "-ojson").stdout)["status"]["userInfo"]["groups"]
    )
    bare.kubectl("create", "serviceaccount", "robot")
    review = {"spec": {"token": bare.kubectl("create", "token", "robot").stdout.strip()}}
    holder = bare.call("POST", "/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]["user"]
    assert holder["username"] == "system:serviceaccount:default:robot"
