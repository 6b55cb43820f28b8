"""What docs/fidelity.md says is only stored, or absent."""

import pytest

from tests.clients.samples import PODS
from tests.support.builders import make_node, make_pod


@pytest.mark.parametrize(
    "path",
    [
        "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas",
        "/apis/resource.k8s.io/v1beta1/deviceclasses",
        "/api/v1/componentstatuses",
        "/api/v1/namespaces/default/services/kubernetes",
        "/apis/rbac.authorization.k8s.io/v1/clusterroles/view",
    ],
)
def test_what_is_absent_is_not_found(bare, path):
    assert bare.request("GET", path)[0] == 404


def test_nothing_waits_for_a_kubelet(bare):
    assert "taints" not in bare.call("POST", "/api/v1/nodes", make_node("one"))["spec"]
    assert bare.call("POST", PODS, make_pod("a"))["spec"].keys().isdisjoint({"volumes", "serviceAccountName"})
    assert bare.request("POST", PODS, make_pod("b", serviceAccountName="nobody"))[0] == 201


def test_a_load_balancer_stays_pending_and_has_no_proxy(live):
    live.kubectl("create", "service", "loadbalancer", "web", "--tcp=80")
    live.settle()
    assert "<pending>" in live.kubectl("get", "services").stdout
    code, status = live.request("GET", "/api/v1/namespaces/default/services/web:80/proxy/healthz")
    assert (code, status["message"]) == (400, 'no container runs in kubesim, so service "web" has nothing to proxy to')


def test_a_bad_quantity_is_placed(bare):
    code, status = bare.request("POST", PODS, make_pod("a", overhead={"memory": "1GB"}))
    assert code == 400
    assert status["message"].endswith("(at spec.overhead)")


def test_an_autoscaler_is_stored_with_a_warning(bare):
    bare.kubectl("create", "deployment", "web", "--image=app:1")
    assert "does not enforce it" in bare.kubectl("autoscale", "deployment/web", "--max=3").stderr
