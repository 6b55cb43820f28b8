"""Time and memory to import a dump into `kubesim up`, at full size and at a tenth of it.

    python -m benchmarks.importing [--nodes 5000] [--pods 150000]

The clock runs from the start of `kubesim import` until the cluster has settled. Memory is the sum of the peak resident
sizes of the three server processes and the command. Linux only.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from benchmarks.dumps import cluster_objects, write_json_list, write_yaml_list
from benchmarks.throughput import kubesim, usage

KUBESIM = [sys.executable, "-m", "kubesim"]


def peaks_mib(pid: int) -> list[float]:
    """Of this process and its children."""
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    statuses = (Path(f"/proc/{each}/status").read_text() for each in (pid, *children))
    return [int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024 for status in statuses]


def measure(form: str, nodes: int, pods: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"dump.{form}")
        with path.open("w") as file:
            {"json": write_json_list, "yaml": write_yaml_list}[form](file, cluster_objects(nodes, pods))
        with kubesim(" ".join(KUBESIM)) as target:
            began = time.monotonic()
            command = [*KUBESIM, "import", "-f", path, "-o", "json", "--server", target.url]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            summary = json.load(process.stdout)
            used = os.wait4(process.pid, 0)[2]
            subprocess.run([*KUBESIM, "settle", "--server", target.url], check=True)
            seconds, peaks = time.monotonic() - began, [*peaks_mib(target.pids[0]), used.ru_maxrss / 1024]
            cpu = {"command": used.ru_utime + used.ru_stime, **usage(target.pids)[0]}
            with urllib.request.urlopen(f"{target.url}/api/v1/pods?limit=1") as response:
                stored = json.load(response)["metadata"]["remainingItemCount"] + 1
        if summary["kinds"]["Pod"]["restored"] != pods or stored != pods or summary["skipped"]:
            raise SystemExit(f"{stored} pods are stored, of {pods}: {summary['skipped'][:1]}")
        size = path.stat().st_size / 2**20
        print(
            f"{form} {nodes:5} nodes {pods:7} pods {size:6.0f} MiB file {seconds:6.1f} s {pods / seconds:5.0f} pods/s "
            f"{sum(peaks):5.0f} MiB ({' + '.join(f'{each:.0f}' for each in peaks)}); "
            f"CPU s: {', '.join(f'{name} {each:.1f}' for name, each in cpu.items())}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=150_000)
    args = parser.parse_args()
    for form, divisor in (("json", 10), ("json", 1), ("yaml", 50)):
        measure(form, max(args.nodes // divisor, 1), max(args.pods // divisor, 2))


if __name__ == "__main__":
    main()
