"""The OpenAPI documents, and the kubectl commands that depend on them or on protobuf bodies."""

import json
import re

import pytest

from kubesim.kube.resources import CRDS
from tests.apiserver.test_crds import definition
from tests.support.builders import make_pod


@pytest.mark.parametrize("old", [False, True], ids=["1.34", "1.25"])
def test_kubectl_needs_no_flag_to_apply_a_list_try_a_dry_run_or_explain(bare, old):
    pod = make_pod("a", cpu=0.5, container={"livenessProbe": {"tcpSocket": {"port": 80}}})
    listed = [{"apiVersion": "v1", "kind": "List", "items": [pod]}]
    tried = bare.kubectl("apply", "--dry-run=server", "-f", "-", stdin=listed, old=old)
    assert tried.stdout == "pod/a created (server dry run)\n"
    assert bare.kubectl("apply", "-f", "-", stdin=listed, old=old).stdout == "pod/a created\n"
    assert "containerPort\t<integer> -required-" in bare.kubectl("explain", "pod.spec.containers.ports", old=old).stdout


def test_what_kubectl_sends_as_protobuf_is_stored_as_its_json_would_be(bare):
    command = ["create", "deployment", "web", "--image=web:1", "--replicas=0", "--port=80"]
    manifest = json.loads(bare.kubectl(*command, "--dry-run=client", "-o", "json").stdout)
    as_json = bare.call("POST", "/apis/apps/v1/namespaces/default/deployments?dryRun=All", manifest)
    as_protobuf = json.loads(bare.kubectl(*command, "-o", "json").stdout)
    assert as_protobuf["spec"] == as_json["spec"]


def test_every_reference_leads_to_a_schema_in_its_own_document(bare):
    bare.call("POST", CRDS.path(), definition())
    urls = [each["serverRelativeURL"] for each in bare.call("GET", "/openapi/v3")["paths"].values()]
    for document in (bare.call("GET", url) for url in (*urls, "/openapi/v2")):
        named = document.get("definitions") or document["components"]["schemas"]
        used = set(re.findall(r'"\$ref": "#/[\w/]+/([^"]+)"', json.dumps(document)))
        assert set() < used <= named.keys()


def test_only_the_address_of_a_changed_document_changes(bare):
    bare.call("POST", CRDS.path(), definition())
    before = bare.call("GET", "/openapi/v3")["paths"]
    bare.call("PATCH", CRDS.path(name="widgets.example.com"), {"spec": definition({"type": "string"})["spec"]})
    after = bare.call("GET", "/openapi/v3")["paths"]
    assert [path for path in before if before[path] != after[path]] == ["apis/example.com/v1"]
