"""Import and export through the commands and upstream's routes."""

import gzip
import json
import urllib.request
from functools import partial

from kubesim.kube.objects import with_metadata
from tests.support.builders import make_node, make_pod
from tests.support.dumps import dumped_node, pending_pod, running_pod, workload
from tests.support.live import Live, kubesim

CONFIGURATION = "/api/v1/schedulerconfiguration"
PACKING = {
    "kind": "KubeSchedulerConfiguration",
    "apiVersion": "kubescheduler.config.k8s.io/v1",
    "podMaxBackoffSeconds": 42,
}


def without_versions(export):
    def rows(value):
        return [with_metadata(each, resourceVersion="") for each in value] if isinstance(value, list) else value

    text = partial(json.dumps, sort_keys=True)
    return {key: sorted(rows(value), key=text) if isinstance(value, list) else value for key, value in export.items()}


def test_an_export_imports_to_the_same_cluster_and_configuration(live, tmp_path):
    deployment = workload("Deployment", "web", {"app": "web"}, replicas=2)
    deployment["metadata"] = {"name": "web"}
    objects = [dumped_node("a"), running_pod("old", "a"), pending_pod("big", "no room", cpu="9"), deployment, PACKING]
    assert live.kubesim("import", "-f", "-", input=json.dumps(objects)).returncode == 0
    live.settle()
    assert live.kubesim("export", tmp_path / "first.json.gz").returncode == 0
    first = json.loads(gzip.decompress((tmp_path / "first.json.gz").read_bytes()))
    assert (len(first["pods"]), first["schedulerConfig"]["podMaxBackoffSeconds"]) == (4, 42)
    with Live(tmp_path / "other", "-f", tmp_path / "first.json.gz") as other:
        other.settle()
        second = json.loads(other.kubesim("export").stdout)
    for export in (first, second):
        export.pop("priorityClasses")  # The system classes are each server's own.
    assert without_versions(second) == without_versions(first)


def test_upstreams_import_route_merges_and_reads_a_configuration_without_a_version(live):
    live.call("POST", "/api/v1/nodes", make_node("mine"))
    node = {key: value for key, value in dumped_node("theirs").items() if key not in ("kind", "apiVersion")}
    live.call("POST", "/api/v1/import", {"nodes": [node], "pods": [], "schedulerConfig": {"podMaxBackoffSeconds": 42}})
    export = live.call("GET", "/api/v1/export")
    assert [each["metadata"]["name"] for each in export["nodes"]] == ["mine", "theirs"]
    assert export["schedulerConfig"]["podMaxBackoffSeconds"] == 42
    assert export.keys() >= {"pods", "pvs", "pvcs", "storageClasses", "priorityClasses", "namespaces"}


def test_extenders_in_an_imported_file_stay_off_unless_allowed(live):
    text = json.dumps({**PACKING, "extenders": [{"urlPrefix": f"{live.url}/unused", "filterVerb": "filter"}]})
    assert "extenders, which are off" in live.kubesim("import", "-f", "-", input=text).stdout
    assert not live.call("GET", CONFIGURATION).get("extenders")
    live.kubesim("import", "-f", "-", "--allow-extenders", input=text)
    assert len(live.call("GET", CONFIGURATION)["extenders"]) == 1


def test_one_unreadable_file_imports_nothing(live, tmp_path):
    padded = [with_metadata(dumped_node(f"n{n}"), annotations={"pad": "x" * 100_000}) for n in range(30)]
    (tmp_path / "a.json").write_text(json.dumps(padded))
    (tmp_path / "b.yaml").write_text("kind: Pod\n  oops: 1\n")
    done = live.kubesim("import", "-f", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{tmp_path / 'b.yaml'}: line 2: " in done.stderr
    code, status = live.request("POST", "/api/v1/import", json.dumps(padded).encode()[:-5])
    assert (code, status["message"][:13]) == (400, "body: line 1:")
    assert live.call("GET", "/api/v1/nodes")["items"] == []
    assert kubesim("up", "--port=0", "-f", tmp_path).returncode == 2


def test_a_refused_manifest_sets_the_exit_status_and_its_text_cannot_drive_the_terminal(live):
    done = live.kubesim("import", "-f", "-", input=json.dumps([make_node("a"), make_pod("\x1b[2J")]))
    assert done.returncode == 1
    assert "\x1b" not in done.stdout
    assert "standard input:1: Pod default/\\x1b[2J" in done.stdout
    assert len(live.call("GET", "/api/v1/nodes")["items"]) == 1


def test_filters_take_part_of_a_dump_and_say_so(live):
    pods = [
        running_pod(f"{ns}-{app}", "a", namespace=ns, labels={"app": app}) for ns in ("x", "y") for app in ("p", "q")
    ]
    done = live.kubesim("import", "-f-", "-nx", "-lapp=p", "-ojson", input=json.dumps([dumped_node("a"), *pods]))
    assert [pod["metadata"]["name"] for pod in live.call("GET", "/api/v1/pods")["items"]] == ["x-p"]
    assert any("filtered out" in caveat for caveat in json.loads(done.stdout)["caveats"])
    assert "filtered out" in live.kubesim("explain", "x-p", "-n", "x").stdout


def test_a_redacted_export_keeps_no_secret_and_still_imports(live):
    container = {"env": [{"name": "TOKEN", "value": "hunter2"}], "args": ["--key=hunter2"], "command": ["hunter2"]}
    container["livenessProbe"] = {"exec": {"command": ["login", "hunter2"]}}
    deployment = workload("Deployment", "web", {"app": "web"})
    deployment["metadata"] = {"name": "web", "annotations": {"kapp.k14s.io/original": json.dumps(container)}}
    deployment["spec"]["template"]["spec"]["containers"][0].update(container)
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "hunter2"}}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"password": "hunter2"}}
    live.kubectl("apply", "-f", "-", stdin=[make_node("a"), deployment, secret, settings])
    live.settle()
    assert "hunter2" in live.kubesim("export").stdout
    redacted = live.kubesim("export", "--redact").stdout
    assert "hunter2" not in redacted
    pods = live.kubectl("get", "pods", "-oname").stdout
    assert live.kubesim("import", "-f", "-", "--replace", input=redacted).returncode == 0
    live.settle()
    assert live.kubectl("get", "pods", "-oname").stdout == pods


def test_listwatchresources_lists_then_follows_and_can_resume(bare):
    def until_node(stream, name):
        for event in map(json.loads, stream):
            if event["Kind"] == "nodes":
                yield event["EventType"], event["Obj"]["metadata"]["name"]
                if event["Obj"]["metadata"]["name"] == name:
                    return

    version = bare.call("POST", "/api/v1/nodes", make_node("a"))["metadata"]["resourceVersion"]
    with urllib.request.urlopen(f"{bare.url}/api/v1/listwatchresources") as stream:
        bare.call("DELETE", "/api/v1/nodes/a")
        bare.call("POST", "/api/v1/nodes", make_node("b"))
        assert list(until_node(stream, "b")) == [("ADDED", "a"), ("DELETED", "a"), ("ADDED", "b")]
    with urllib.request.urlopen(f"{bare.url}/api/v1/listwatchresources?nodesLastResourceVersion={version}") as stream:
        assert list(until_node(stream, "b")) == [("DELETED", "a"), ("ADDED", "b")]
