"""Seconds until a large Deployment is Running, undisturbed and with the controllers' process killed halfway.

    python -m benchmarks.deployment --replicas 10000 --nodes 1000

The clock runs from the Deployment's POST until the cluster has settled with every replica available. The pods are then
counted: exactly that many must be Running, and none may have been deleted on the way.
"""

import argparse
import sys
import tempfile
import time

import psutil

from tests.support.live import Live
from tools.conformance.workloads.manifests import deployment

DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
POLL_SECONDS = 0.02
PATIENCE_SECONDS = 900


def wait_for(live: Live, field: str, count: int) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (reached := live.call("GET", f"{DEPLOYMENTS}/web")["status"].get(field, 0)) < count:
        if time.monotonic() > deadline:
            sys.exit(f"{field} stopped at {reached} of {count}")
        time.sleep(POLL_SECONDS)
    return reached


def measure(replicas: int, nodes: int, *, kill: bool) -> None:
    with tempfile.TemporaryDirectory() as folder, Live(folder, f"--nodes={nodes}") as live:
        live.settle()
        began, title = time.monotonic(), "undisturbed"
        live.call("POST", DEPLOYMENTS, deployment("web", replicas, {"cpu": "100m"}))
        if kill:
            children = psutil.Process(live.process.pid).children()
            [controllers] = [each for each in children if "controllers" in each.cmdline()]
            title = f"killed at {wait_for(live, 'replicas', replicas // 2)} pods"
            controllers.kill()
        wait_for(live, "availableReplicas", replicas)
        live.settle()
        seconds = time.monotonic() - began
        phases = [pod["status"]["phase"] for pod in live.call("GET", "/api/v1/namespaces/default/pods")["items"]]
        deletions = live.call("GET", "/api/v1/namespaces/default/events?fieldSelector=reason=SuccessfulDelete")["items"]
    if phases != ["Running"] * replicas or deletions:
        sys.exit(f"{title}: {len(phases)} pods, {phases.count('Running')} Running, {len(deletions)} deletion events")
    print(f"{title}: exactly {replicas} pods Running on {nodes} nodes after {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--replicas", type=int, default=10_000)
    parser.add_argument("--nodes", type=int, default=1_000)
    arguments = parser.parse_args()
    for kill in (False, True):
        measure(arguments.replicas, arguments.nodes, kill=kill)


if __name__ == "__main__":
    main()
