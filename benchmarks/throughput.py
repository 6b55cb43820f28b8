"""Pods scheduled per second over the wire: kubesim beside the real control plane, in one run.

    python -m benchmarks.throughput --kubesim .venv/bin/kubesim --reference basic mixed --nodes 5000 --pods 10000

The clock runs from the first pod's POST until a watch has seen the last one bound and, for kubesim, until
it has settled: every pod Running, every event written. (Under churn the clock stops at the last binding, since
settling would wait out the backlog's back-off.) The placements are then checked. kubesim runs with
its defaults. The reference gets every advantage: etcd in memory, no rate limits, no kubelet, no recording
of results. Needs aiohttp and orjson; Linux only (reads /proc).
"""

from __future__ import annotations

import argparse
import asyncio
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import orjson

from benchmarks.workloads import WORKLOADS, Object, Workload, violations
from tools.controlplane import ControlPlane, free_port

CONNECTIONS = 32
CHURN_SECONDS = 0.25
PROCESSES = ("etcd", "scheduler", "controllers")
PODS = "/api/v1/namespaces/default/pods"


@dataclass
class Target:
    url: str
    token: str
    pids: list[int]
    startup_seconds: float
    is_kubesim: bool = False


@dataclass
class Result:
    pods_per_second: float
    cpu_seconds: dict[str, float]  # by process
    rss_mib: float


@contextmanager
def reference() -> Iterator[Target]:
    began = time.monotonic()
    with ControlPlane() as plane:
        plane.start_scheduler(plane.kubeconfig)
        yield Target(plane.url, plane.token, [p.pid for p in plane.processes.values()], time.monotonic() - began)


@contextmanager
def kubesim(command: str) -> Iterator[Target]:
    port, began = free_port(), time.monotonic()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as scratch:
        process = subprocess.Popen(
            [*shlex.split(command), "up", "--port", str(port), "--kubeconfig-out", f"{scratch}/kubeconfig"],
            stdout=subprocess.DEVNULL,
            stdin=subprocess.DEVNULL,
        )
        try:
            while not answers(f"{url}/readyz"):
                if process.poll() is not None or time.monotonic() - began > 30:
                    raise SystemExit("kubesim did not become ready")
                time.sleep(0.01)
            yield Target(url, "", [process.pid], time.monotonic() - began, is_kubesim=True)
        finally:
            process.terminate()
            process.wait()


def answers(url: str) -> bool:
    try:
        urllib.request.urlopen(url, timeout=1).close()
    except OSError:
        return False
    return True


def usage(pids: list[int]) -> tuple[Counter[str], float]:
    """CPU seconds by process, and resident MiB in all, of these processes and their descendants."""
    cpu, rss = Counter[str](), 0.0
    for pid in pids:
        stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = [int(c) for f in Path(f"/proc/{pid}/task").glob("*/children") for c in f.read_text().split()]
        child_cpu, child_rss = usage(children)
        command = Path(f"/proc/{pid}/cmdline").read_text()
        name = next((each for each in PROCESSES if re.search(rf"\b{each}[\0 ]", command)), "apiserver")
        cpu.update({name: (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")})
        cpu.update(child_cpu)
        rss += int(stat[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20 + child_rss
    return cpu, rss


async def create(http: aiohttp.ClientSession, path: str, objects: list[Object]) -> None:
    bodies = map(orjson.dumps, objects)

    async def connection() -> None:
        for body in bodies:
            async with http.post(path, data=body) as response:
                answer = await response.read()
                if response.status != 201:
                    raise RuntimeError(f"POST {path}: {response.status} {answer[:300]!r}")

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))


async def until_bound(http: aiohttp.ClientSession, version: str, count: int) -> None:
    """A pod leaves a watch of unbound pods when it is bound. A server may end a watch at any time."""
    while True:
        query = {"watch": "true", "resourceVersion": version, "fieldSelector": "spec.nodeName="}
        async with http.get(PODS, params=query, raise_for_status=True) as watch:
            partial = b""
            async for chunk in watch.content.iter_any():
                *lines, partial = (partial + chunk).split(b"\n")
                count -= sum(b'"DELETED"' in line for line in lines)
                if count <= 0:
                    return
                if lines:
                    event = orjson.loads(lines[-1])
                    if event["type"] == "ERROR":
                        raise RuntimeError(f"the watch failed: {event['object']['message']}")
                    version = event["object"]["metadata"]["resourceVersion"]
        await asyncio.sleep(0.05)


async def churn(http: aiohttp.ClientSession, objects: dict[str, Object], done: asyncio.Event) -> None:
    while objects and not done.is_set():
        for path, obj in objects.items():
            await create(http, path, [obj])
            (await http.delete(f"{path}/{obj['metadata']['name']}", raise_for_status=True)).release()
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), CHURN_SECONDS)


async def schedule(http: aiohttp.ClientSession, workload: Workload) -> None:
    async with http.get(PODS, params={"limit": "1"}) as response:
        version = orjson.loads(await response.read())["metadata"]["resourceVersion"]
    done = asyncio.Event()
    churning = asyncio.create_task(churn(http, workload.churn, done))
    await asyncio.gather(create(http, PODS, workload.pods), until_bound(http, version, len(workload.pods)))
    done.set()
    await churning


async def listed(http: aiohttp.ClientSession, path: str) -> list[Object]:
    async with http.get(path, raise_for_status=True) as response:
        return orjson.loads(await response.read())["items"]


def unfinished(pods: list[Object], items: list[Object], events: list[Object]) -> list[str]:
    running = {p["metadata"]["name"] for p in items if p["status"]["phase"] == "Running"}
    announced = {e["involvedObject"]["name"] for e in events if e.get("reason") == "Scheduled"}
    left = {p["metadata"]["name"] for p in pods} - (running & announced)
    return [f"{name} is not Running or has no Scheduled event" for name in left]


async def settle(http: aiohttp.ClientSession, target: Target) -> None:
    if target.is_kubesim:
        (await http.post("/kubesim/v1/settle", raise_for_status=True)).release()


async def prepare(http: aiohttp.ClientSession, target: Target, workload: Workload) -> None:
    for path, objects in {**workload.others, "/api/v1/nodes": workload.nodes}.items():
        await create(http, path, objects)
    await create(http, PODS, workload.running + workload.waiting)
    await settle(http, target)
    await asyncio.sleep(1)
    while workload.waiting:
        conditions = (each for p in await listed(http, PODS) for each in p["status"].get("conditions", ()))
        if sum(each.get("reason") == "Unschedulable" for each in conditions) == len(workload.waiting):
            return
        await asyncio.sleep(3)


async def measure(target: Target, workload: Workload) -> Result:
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if target.token:
        headers["Authorization"] = f"Bearer {target.token}"
    async with aiohttp.ClientSession(
        target.url, headers=headers, connector=aiohttp.TCPConnector(ssl=False), timeout=aiohttp.ClientTimeout(total=900)
    ) as http:
        await prepare(http, target, workload)
        cpu_before, began = usage(target.pids)[0], time.monotonic()
        await schedule(http, workload)
        if not workload.churn:
            await settle(http, target)
        seconds = time.monotonic() - began
        cpu_after, rss = usage(target.pids)
        await settle(http, target)
        items = await listed(http, PODS)
        wrong = violations(workload, {p["metadata"]["name"]: p["spec"].get("nodeName", "") for p in items})
        if target.is_kubesim:
            wrong += unfinished(workload.pods, items, await listed(http, "/api/v1/namespaces/default/events"))
    if wrong:
        raise RuntimeError(f"{len(wrong)} faults, first: {wrong[0]}")
    return Result(len(workload.pods) / seconds, cpu_after - cpu_before, rss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=10000)
    parser.add_argument("--kubesim", metavar="COMMAND")
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--at-least", type=float, default=0, metavar="RATIO", help="exit 1 below this ratio")
    args = parser.parse_args()
    sides = {"reference": reference} if args.reference else {}
    if args.kubesim:
        sides["kubesim"] = lambda: kubesim(args.kubesim)
    if not sides or (args.at_least and len(sides) < 2):
        parser.error("give --kubesim, --reference or both; --at-least needs both")
    ratios = {}
    for name in args.workloads:
        workload, rates = WORKLOADS[name](args.nodes, args.pods), {}
        for side, start in sides.items():
            with start() as target:
                result = asyncio.run(measure(target, workload))
            rates[side] = result.pods_per_second
            costs = {process: 1000 * seconds / len(workload.pods) for process, seconds in result.cpu_seconds.items()}
            print(
                f"{name:13}{side:10}{result.pods_per_second:7.0f} pods/s"
                f"{sum(costs.values()):7.2f} CPU ms/pod ({', '.join(f'{key} {ms:.2f}' for key, ms in costs.items())})"
                f"{result.rss_mib:7.0f} MiB   ready in {target.startup_seconds:.2f} s",
                flush=True,
            )
        if len(rates) == 2:
            ratios[name] = rates["kubesim"] / rates["reference"]
    if ratios:
        print("kubesim / reference:", ", ".join(f"{name} {ratio:.1f}x" for name, ratio in ratios.items()))
        sys.exit(min(ratios.values()) < args.at_least)


if __name__ == "__main__":
    main()
