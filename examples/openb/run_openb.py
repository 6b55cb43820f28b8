"""Fills the openb cluster under each GPU-sharing policy, and prints how much of its GPU capacity is allocated."""

import argparse
import time
from pathlib import Path
from random import Random
from statistics import mean

import gpu_sharing
from gpu_sharing import GPU, RANK
from openb_trace import NODE_FILE, POD_FILE, Size, read_trace, typical_pods, workload

from kubesim import Cluster, UserError
from kubesim.plugins import Object

POLICIES = {each.name: each for each in (gpu_sharing.Random, gpu_sharing.BestFit, gpu_sharing.FGD)}
REQUESTED = 1.3  # of the cluster's GPUs


def configuration(policy: str, trace: list[Size]) -> Object:
    """Every node is scored, by the policy alone."""
    own, others = [{"name": policy}], [{"name": "*"}]
    needed = [{"name": name} for name in ("PrioritySort", "NodeResourcesFit", "DefaultPreemption", "DefaultBinder")]
    plugins = {
        "multiPoint": {"enabled": needed + own, "disabled": others},
        "score": {"enabled": own, "disabled": others},
        "preScore": {"disabled": others},
        "bind": {"enabled": own},
    }
    args = {"typicalPods": typical_pods(trace)} if policy == "FGD" else {}
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "percentageOfNodesToScore": 100,
        "profiles": [{"plugins": plugins, "pluginConfig": [{"name": policy, "args": args}]}],
    }


def quantities(size: Size) -> dict[str, str]:
    return {"cpu": f"{size.cpu_milli}m", "memory": f"{size.memory_mib}Mi", GPU: str(size.gpu_milli)}


def node_manifest(number: int, size: Size, *, ranked: bool = True) -> Object:
    metadata = {"name": f"node-{number}", "labels": {RANK: str(number)} if ranked else {}}
    status = {"capacity": {**quantities(size), "pods": "1000"}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}


def pod_manifest(number: int, size: Size) -> Object:
    spec = {"containers": [{"name": "task", "image": "task", "resources": {"limits": quantities(size)}}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{number}"}, "spec": spec}


def fill(policy: str, nodes: list[Size], trace: list[Size], seed: int, *, ranked: bool = True) -> tuple[Cluster, float]:
    """The cluster once every pod has been tried, and the percentage of its GPUs that is allocated."""
    random, capacity = Random(seed), sum(node.gpu_milli for node in nodes)
    pods, nodes = workload(trace, REQUESTED * capacity, random), random.sample(nodes, len(nodes))
    config = configuration(policy, trace)
    # Only placement is measured, so no controller runs: pods are bound, but never start.
    cluster = Cluster(scheduler_config=config, plugins=POLICIES[policy], controllers="", annotations="never", seed=seed)
    cluster.apply(node_manifest(number, node, ranked=ranked) for number, node in enumerate(nodes))
    # Pods are tried in the order they arrive. None ever leaves, so one that does not fit then never will.
    cluster.apply(pod_manifest(number, pod) for number, pod in enumerate(pods))
    cluster.settle()
    allocated = sum(pod.gpu_milli for number, pod in enumerate(pods) if cluster.pod(f"pod-{number}").node)
    return cluster, 100 * allocated / capacity


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {NODE_FILE} and {POD_FILE}")
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=list(POLICIES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[42])
    parser.add_argument("--random-ties", action="store_true", help="draw among the best nodes, as Kubernetes does")
    options = parser.parse_args()
    try:
        nodes, trace = read_trace(options.folder)
    except UserError as error:
        parser.error(str(error))
    for policy in options.policies:
        results = []
        for seed in options.seeds:
            started = time.process_time()
            results.append(fill(policy, nodes, trace, seed, ranked=not options.random_ties)[1])
            seconds = time.process_time() - started
            print(f"{policy:8} seed {seed:<4} {results[-1]:6.2f}% allocated, {seconds:.1f} s of CPU", flush=True)
        if len(results) > 1:
            print(f"{policy:8} mean      {mean(results):6.2f}%")


if __name__ == "__main__":
    main()
