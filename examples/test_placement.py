"""Tests that a team might keep beside its manifests. Run them with `pytest examples/test_placement.py`."""

from collections import Counter

import pytest

from kubesim import Cluster

SHOP = """
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: serving}
value: 1000
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      priorityClassName: serving
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
      containers:
        - {name: web, image: shop/web, resources: {requests: {cpu: 1, memory: 1Gi}}}
"""
REPORTS = """
apiVersion: batch/v1
kind: Job
metadata: {name: reports, namespace: batch}
spec:
  completions: 3
  parallelism: 3
  template:
    metadata: {annotations: {kubesim.io/run-for: 2h}}
    spec:
      restartPolicy: Never
      containers:
        - {name: report, image: shop/report, resources: {requests: {cpu: 2}}}
"""


@pytest.fixture
def shop(kubesim: Cluster) -> Cluster:
    """The shop on three 4-CPU nodes, one in each zone, beside a node that is kept for GPU work."""
    kubesim.add_nodes(3, cpu=4)
    kubesim.add_nodes(1, prefix="gpu", zones="zone-a", capacity={"nvidia.com/gpu": 1}, taints="gpu:NoSchedule")
    kubesim.apply(SHOP)
    kubesim.settle()
    return kubesim


def web_pods_by_node(cluster: Cluster) -> Counter[str | None]:
    return Counter(pod.node for pod in cluster.pods("shop", "app=web"))


def scale_web(cluster: Cluster, replicas: int) -> None:
    cluster.patch("deployment", "web", {"spec": {"replicas": replicas}}, "shop")
    cluster.settle()


def test_web_is_spread_evenly_and_stays_off_the_gpu_node(shop: Cluster) -> None:
    assert web_pods_by_node(shop) == {"node-1": 2, "node-2": 2, "node-3": 2}


@pytest.mark.parametrize("lost", ["node-2", "node-3"])
def test_web_survives_the_loss_of_a_zone(shop: Cluster, lost: str) -> None:
    shop.delete("node", lost)
    shop.advance("5m")
    assert [pod.phase for pod in shop.pods("shop")] == ["Running"] * 6
    assert sorted(web_pods_by_node(shop).values()) == [3, 3]


def test_the_thirteenth_replica_runs_out_of_cpu(shop: Cluster) -> None:
    scale_web(shop, 13)
    (pending,) = [pod for pod in shop.pods("shop") if pod.node is None]
    nodes = shop.explain(pending.name, "shop").nodes
    assert [failure.reason for failure in nodes["node-1"].failures] == ["Insufficient cpu"]
    assert [failure.plugin for failure in nodes["gpu-1"].failures] == ["TaintToleration"]


def test_reports_finish_on_a_quiet_night_and_give_way_on_a_busy_one(shop: Cluster) -> None:
    shop.apply(REPORTS)
    shop.advance("1h")
    busy = shop.fork()
    scale_web(busy, 12)
    for cluster in (shop, busy):
        cluster.advance("1h1m")
    assert shop.get("job", "reports", "batch")["status"]["succeeded"] == 3
    assert "succeeded" not in busy.get("job", "reports", "batch")["status"]
    assert web_pods_by_node(busy) == {"node-1": 4, "node-2": 4, "node-3": 4}
