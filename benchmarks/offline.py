"""The time to make a `Cluster`, and the speed and memory of `kubesim run` at full size and with a tenth of the pods.

    python -m benchmarks.offline [--nodes 5000] [--pods 150000] [--workload basic] [--reference]

The clock covers the whole command: starting, reading the file, placing and starting the pods, and printing.
`--reference` also times the real control plane, on as many nodes and 10,000 pods. Linux only.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from benchmarks.throughput import measure, reference
from benchmarks.workloads import WORKLOADS, violations
from kubesim import Cluster

REFERENCE_PODS = 10_000


def time_new_clusters() -> None:
    def milliseconds() -> float:
        began = time.perf_counter()
        Cluster().settle()  # The components start when first needed.
        return (time.perf_counter() - began) * 1000

    first, *later = (milliseconds() for _ in range(21))
    print(f"a new Cluster, settled: {statistics.median(later):.1f} ms (median of 20)")
    print(f"the first, with the imports that wait for it: {first:.0f} ms")


def time_run(name: str, nodes: int, pods: int) -> float:
    """Seconds a pod."""
    with tempfile.TemporaryDirectory() as scratch:
        path, workload = Path(scratch, "cluster.json"), WORKLOADS[name](nodes, pods)
        with path.open("w") as file:
            objects = chain(*workload.others.values(), workload.nodes, workload.running, workload.pods)
            file.writelines(json.dumps(each) + "\n" for each in objects)
        began = time.monotonic()
        command = [sys.executable, "-m", "kubesim", "run", "-f", path, "-o", "json"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
    if status:
        raise SystemExit(f"kubesim run ended with status {os.waitstatus_to_exitcode(status)}")
    if found := violations(workload, {pod["name"]: pod["node"] for pod in json.loads(output)["pods"]}):
        raise SystemExit(f"{len(found)} placements are wrong, such as: {found[0]}")
    count, cpu = len(workload.pods), usage.ru_utime + usage.ru_stime
    print(
        f"{name} {nodes:5} nodes {count:7} pods {seconds:6.1f} s {count / seconds:5.0f} pods/s "
        f"{cpu / count * 1000:5.2f} CPU ms a pod {usage.ru_maxrss / 1024:5.0f} MiB",
        flush=True,
    )
    return seconds / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=150_000)
    parser.add_argument(
        "--workload", choices=("basic", "spread", "antiaffinity", "mixed", "preemption"), default="basic"
    )
    parser.add_argument("--reference", action="store_true")
    args = parser.parse_args()
    time_new_clusters()
    tenth, whole = (time_run(args.workload, args.nodes, max(args.pods // divisor, 1)) for divisor in (10, 1))
    print(f"the time a pod is {whole / tenth:.2f} times that with a tenth of the pods")
    if args.reference:
        with reference() as target:
            rate = asyncio.run(measure(target, WORKLOADS[args.workload](args.nodes, REFERENCE_PODS))).pods_per_second
        print(f"the reference: {rate:.0f} pods/s; kubesim run / reference: {1 / whole / rate:.1f}x")


if __name__ == "__main__":
    main()
