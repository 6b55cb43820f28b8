"""Benchmark workloads, shaped after Kubernetes' scheduler_perf suite, and the rules a result must obey."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.dumps import PODS_PER_DEPLOYMENT, cluster_objects, pod_spec

Object = dict[str, Any]
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
NODE_MILLICPU = 4000
DRIVER = "disks.example.com"


@dataclass
class Workload:
    nodes: list[Object]
    pods: list[Object]  # the measured ones
    others: dict[str, list[Object]] = field(default_factory=dict)  # what the pods need, by the path to post it to
    running: list[Object] = field(default_factory=list)  # bound before the clock starts
    waiting: list[Object] = field(default_factory=list)  # found unschedulable before it starts, and never bound
    churn: dict[str, Object] = field(default_factory=dict)  # created and deleted again and again while it runs
    allowed: dict[str, dict[str, str]] = field(default_factory=dict)  # by pod, labels that its node must have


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
        others={"/apis/scheduling.k8s.io/v1/priorityclasses": [urgent]},
        running=[pod(f"filler-{i}", "filler", 900, nodeName=f"node-{i % nodes}") for i in range(4 * nodes)],
    )


def preferred(nodes: int, pods: int) -> Workload:
    """Each app would rather have one pool, and its pods a host each. There is room for both, so both must hold."""
    workload, apps = Workload([node(i) for i in range(nodes)], []), -(-pods // max(1, min(20, nodes // 8)))
    for i in range(pods):
        app, pool = f"app-{i % apps}", f"pool-{i % apps % 4}"
        in_pool = {"matchExpressions": [{"key": "pool", "operator": "In", "values": [pool]}]}
        apart = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}
        wishes = {"nodeAffinity": {"preference": in_pool}, "podAntiAffinity": {"podAffinityTerm": apart}}
        affinity = {
            kind: {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, **wish}]}
            for kind, wish in wishes.items()
        }
        workload.pods.append(pod(f"pod-{i}", app, affinity=affinity))
        workload.allowed[f"pod-{i}"] = {"pool": pool}
    return workload


def _bound_disk(name: str, zone: str) -> tuple[Object, Object]:
    """A volume and its claim. They come bound, because the reference runs no controller that would bind them."""
    size, modes = {"storage": "1Gi"}, {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    in_zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
    volume = {
        "capacity": size,
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "claimRef": {"namespace": "default", "name": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [in_zone]}},
    }
    bound = {"name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    claim = {"resources": {"requests": size}, "volumeName": name}
    return (
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": volume | modes},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": bound, "spec": claim | modes},
    )


def volumes(nodes: int, pods: int) -> Workload:
    """Each pod has a CSI disk of its own in one zone, and each node a limit on attached disks."""
    zones = [f"zone-{i % 3}" for i in range(pods)]
    disks = [_bound_disk(f"disk-{i}", zone) for i, zone in enumerate(zones)]
    limits = [
        {
            "apiVersion": "storage.k8s.io/v1",
            "kind": "CSINode",
            "metadata": {"name": f"node-{i}"},
            "spec": {"drivers": [{"name": DRIVER, "nodeID": f"node-{i}", "allocatable": {"count": 39}}]},
        }
        for i in range(nodes)
    ]
    mounts = ([{"name": "data", "persistentVolumeClaim": {"claimName": f"disk-{i}"}}] for i in range(pods))
    return Workload(
        [node(i) for i in range(nodes)],
        [pod(f"pod-{i}", "store", volumes=mounted) for i, mounted in enumerate(mounts)],
        others={
            "/apis/storage.k8s.io/v1/csinodes": limits,
            "/api/v1/persistentvolumes": [volume for volume, _ in disks],
            "/api/v1/namespaces/default/persistentvolumeclaims": [claim for _, claim in disks],
        },
        allowed={f"pod-{i}": {ZONE: zone} for i, zone in enumerate(zones)},
    )


def backlog(nodes: int, pods: int) -> Workload:
    """`basic` beside half as many pods that fit nowhere, while a pod and a node keep coming and going."""
    workload = basic(nodes, pods)
    for i in range(pods // 2):
        app = i // PODS_PER_DEPLOYMENT
        need = {"millicpu": NODE_MILLICPU + 1 + app} if app % 2 else {"nodeSelector": {"pool": f"absent-{app}"}}
        workload.waiting.append(pod(f"waiting-{i}", f"waiting-{app}", **need))
    workload.churn = {
        "/api/v1/namespaces/default/pods": pod("passing", "passing", 1, nodeName="node-0"),
        "/api/v1/nodes": node(nodes) | {"spec": {"unschedulable": True}},
    }
    return workload


def fullsized(nodes: int, pods: int) -> Workload:
    """Pods with the environment, probes and mounts of real ones, on nodes that list their images."""
    rng, workload = random.Random(1), Workload([node(i) for i in range(nodes)], [])
    for each, dumped in zip(workload.nodes, cluster_objects(nodes, 0), strict=True):
        each["status"]["images"] = dumped["status"]["images"]
    specs = [pod_spec(rng, f"app-{app}") for app in range(-(-pods // PODS_PER_DEPLOYMENT))]
    for i in range(pods):
        app = i // PODS_PER_DEPLOYMENT
        workload.pods.append(pod(f"pod-{i}", f"app-{app}") | {"spec": specs[app]})
    return workload


WORKLOADS: dict[str, Callable[[int, int], Workload]] = {
    make.__name__: make
    for make in (basic, spread, antiaffinity, mixed, preemption, preferred, volumes, backlog, fullsized)
}


def violations(workload: Workload, placed: dict[str, str]) -> list[str]:
    """What is wrong with `placed`, a map from each surviving pod's name to its node."""
    labels = {n["metadata"]["name"]: n["metadata"]["labels"] for n in workload.nodes}
    found = [f"{p['metadata']['name']} is not bound" for p in workload.pods if not placed.get(p["metadata"]["name"])]
    found += [f"{name} is bound or gone" for p in workload.waiting if placed.get(name := p["metadata"]["name"]) != ""]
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
        if not workload.allowed.get(name, {}).items() <= labels[host].items():
            found.append(f"{name} is on {host}, outside {workload.allowed[name]}")
    found += [f"{host} is over capacity" for host, cpu in used.items() if cpu > NODE_MILLICPU]
    if not workload.running and len({str(p["spec"]["containers"]) for p in workload.pods}) == 1:
        fair = -(-len(workload.pods) // len(workload.nodes)) + 2  # scoring spreads equal pods; first fit would not
        held = Counter(filter(None, placed.values()))
        found += [f"{host} holds {count} pods" for host, count in held.items() if count > fair]
    found += [f"{app} has {count} pods on {host}" for (app, host), count in per_host.items() if count > 1]
    found += [f"{app} is skewed: {dict(z)}" for app, z in per_zone.items() if max(z.values()) - min(z.values()) > 1]
    return found
