"""Kubernetes' own scheduler and controllers, unmodified, against kubesim."""

import pytest

from tests.clients.samples import DEPLOYMENTS, PODS, deployment
from tests.support.background import running
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.live import Live, eventually
from tests.support.programs import program

REPLICA_SETS = "/apis/apps/v1/namespaces/default/replicasets"


@pytest.mark.parametrize("old", [pytest.param(False, id="1.34"), pytest.param(True, id="1.25")])
def test_kube_scheduler_binds_reports_and_preempts(tmp_path, old):
    scheduler = program("kube-scheduler", old=old)
    with Live(tmp_path, "--no-scheduler") as cluster:

        def node_of(name):
            return cluster.call("GET", f"{PODS}/{name}")["spec"].get("nodeName")

        def reasons():
            return {each["reason"] for each in cluster.call("GET", "/api/v1/events")["items"]}

        cluster.call("POST", "/api/v1/nodes", make_node("small", cpu="1"))
        cluster.call("POST", "/api/v1/nodes", make_node("large", cpu="4"))
        cluster.call("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", make_priority_class("high", 10))
        cluster.call("POST", PODS, make_pod("first", "3"))
        with running(scheduler, f"--kubeconfig={cluster.kubeconfig}", "--secure-port=0", log=tmp_path / "log"):
            assert eventually(lambda: node_of("first")) == "large"
            cluster.call("POST", PODS, make_pod("urgent", "3", priorityClassName="high"))
            assert eventually(lambda: node_of("urgent")) == "large"
            assert cluster.request("GET", f"{PODS}/first")[0] == 404
            eventually(lambda: reasons() >= {"Scheduled", "FailedScheduling", "Preempted"}, "the events")
        lease = cluster.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler")
        assert lease["spec"]["holderIdentity"]


def test_kube_controller_manager_rolls_out_and_collects(tmp_path):
    manager = program("kube-controller-manager")
    flags = "--controllers=deployment,replicaset,garbagecollector", "--secure-port=0", "--kube-api-qps=1000"
    with Live(tmp_path, "--no-controllers") as cluster:

        def images():
            return [pod["spec"]["containers"][0]["image"] for pod in cluster.call("GET", PODS)["items"]]

        with running(manager, f"--kubeconfig={cluster.kubeconfig}", *flags, log=tmp_path / "log"):
            web = deployment("web", 2)
            web["spec"]["strategy"] = {"type": "Recreate"}
            cluster.call("POST", DEPLOYMENTS, web)
            eventually(lambda: images() == ["app:1"] * 2, "the first pods")

            template = {"spec": {"containers": [{"name": "app", "image": "app:2"}]}}
            cluster.call("PATCH", f"{DEPLOYMENTS}/web", {"spec": {"replicas": 3, "template": template}})
            eventually(lambda: images() == ["app:2"] * 3, "the new pods")
            eventually(lambda: cluster.call("GET", f"{DEPLOYMENTS}/web")["status"].get("updatedReplicas") == 3)

            cluster.call("DELETE", f"{DEPLOYMENTS}/web", {"propagationPolicy": "Foreground"})
            eventually(lambda: cluster.request("GET", f"{DEPLOYMENTS}/web")[0] == 404, "the collection")
            assert (images(), cluster.call("GET", REPLICA_SETS)["items"]) == ([], [])
