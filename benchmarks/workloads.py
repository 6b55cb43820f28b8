"""Benchmark workloads, shaped after Kubernetes' scheduler_perf suite, and the rules a result must obey."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Object = dict[str, Any]
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
NODE_MILLICPU = 4000


@dataclass
class Workload:
    nodes: list[Object]
    pods: list[Object]  # the measured ones
    classes: list[Object] = field(default_factory=list)
    running: list[Object] = field(default_factory=list)  # bound before the clock starts


def node(index: int) -> Object:
    name = f"node-{index}"
    size = {"cpu": "4", "memory": "32Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOST: name, ZONE: f"zone-{index % 3}", "pool": f"pool-{index % 4}"}},
        "status": {"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]},
    }


def pod(name: str, app: str, millicpu: int = 100, mebibytes: int = 500, **spec: Any) -> Object:
    requests = {"cpu": f"{millicpu}m", "memory": f"{mebibytes}Mi"}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "default", "labels": {"app": app}},
        "spec": {
            "terminationGracePeriodSeconds": 0,
            **spec,
            "containers": [
                {"name": "main", "image": "registry.k8s.io/pause:3.10", "resources": {"requests": requests}}
            ],
        },
    }


def spread_over_zones(app: str) -> Object:
    return {
        "topologySpreadConstraints": [
            {
                "maxSkew": 1,
                "topologyKey": ZONE,
                "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": {"matchLabels": {"app": app}},
            }
        ]
    }


def one_per_host(app: str) -> Object:
    return {
        "affinity": {
            "podAntiAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": [
                    {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}
                ]
            }
        }
    }


def basic(nodes: int, pods: int) -> Workload:
    return Workload([node(i) for i in range(nodes)], [pod(f"pod-{i}", "web") for i in range(pods)])


def spread(nodes: int, pods: int) -> Workload:
    return Workload(
        [node(i) for i in range(nodes)],
        [pod(f"pod-{i}", "spread-0", **spread_over_zones("spread-0")) for i in range(pods)],
    )


def antiaffinity(nodes: int, pods: int) -> Workload:
    apps = [f"solo-{i // (nodes // 2)}" for i in range(pods)]
    return Workload(
        [node(i) for i in range(nodes)], [pod(f"pod-{i}", app, **one_per_host(app)) for i, app in enumerate(apps)]
    )


def mixed(nodes: int, pods: int) -> Workload:
    """Many small apps arriving interleaved; few pods ask for the same resources."""
    rng = random.Random(1)
    measured = []
    for i in range(pods):
        number = rng.randrange(max(4, pods // 20))
        app = f"{('web', 'spread', 'solo', 'pooled')[number % 4]}-{number}"
        rules = ({}, spread_over_zones(app), one_per_host(app), {"nodeSelector": {"pool": f"pool-{number // 4 % 4}"}})
        measured.append(pod(f"pod-{i}", app, rng.randrange(10, 150), rng.randrange(64, 1024), **rules[number % 4]))
    return Workload([node(i) for i in range(nodes)], measured)


def preemption(nodes: int, pods: int) -> Workload:
    """Every node is full of low-priority pods; each measured pod must evict three of them."""
    urgent = {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": "urgent"},
        "value": 10,
    }
    return Workload(
        [node(i) for i in range(nodes)],
        [pod(f"pod-{i}", "urgent", 3000, priorityClassName="urgent") for i in range(min(pods, nodes))],
        classes=[urgent],
        running=[pod(f"filler-{i}", "filler", 900, nodeName=f"node-{i % nodes}") for i in range(4 * nodes)],
    )


WORKLOADS: dict[str, Callable[[int, int], Workload]] = {
    make.__name__: make for make in (basic, spread, antiaffinity, mixed, preemption)
}


def violations(workload: Workload, placed: dict[str, str]) -> list[str]:
    """What is wrong with `placed`, a map from each surviving pod's name to its node."""
    labels = {n["metadata"]["name"]: n["metadata"]["labels"] for n in workload.nodes}
    found = [f"{p['metadata']['name']} is not bound" for p in workload.pods if not placed.get(p["metadata"]["name"])]
    used: Counter[str] = Counter()
    per_host: Counter[tuple[str, str]] = Counter()
    per_zone: dict[str, Counter[str]] = {}
    for p in workload.running + workload.pods:
        name, app, spec = p["metadata"]["name"], p["metadata"]["labels"]["app"], p["spec"]
        if not (host := placed.get(name)):
            continue
        used[host] += int(spec["containers"][0]["resources"]["requests"]["cpu"].removesuffix("m"))
        if "affinity" in spec:
            per_host[app, host] += 1
        if "topologySpreadConstraints" in spec:
            per_zone.setdefault(app, Counter({f"zone-{z}": 0 for z in range(3)}))[labels[host][ZONE]] += 1
        if not spec.get("nodeSelector", {}).items() <= labels[host].items():
            found.append(f"{name} ignores its nodeSelector")
    found += [f"{host} is over capacity" for host, cpu in used.items() if cpu > NODE_MILLICPU]
    if not workload.running and len({str(p["spec"]["containers"]) for p in workload.pods}) == 1:
        fair = -(-len(workload.pods) // len(workload.nodes)) + 2  # scoring spreads equal pods; first fit would not
        found += [f"{host} holds {count} pods" for host, count in Counter(placed.values()).items() if count > fair]
    found += [f"{app} has {count} pods on {host}" for (app, host), count in per_host.items() if count > 1]
    found += [f"{app} is skewed: {dict(z)}" for app, z in per_zone.items() if max(z.values()) - min(z.values()) > 1]
    return found
