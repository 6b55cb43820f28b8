"""How long small requests and watches wait while the largest import, list and export run.

    python -m benchmarks.stalls [--nodes 5000] [--pods 150000]

Throughout, one client reads a namespace, and another changes it and waits until its watch shows the change. Each does
so a hundred times a second, and the longest wait of each is reported. Linux only.
"""

import argparse
import asyncio
import itertools
import shlex
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from pathlib import Path

import aiohttp
import orjson

from benchmarks.churn import call
from benchmarks.dumps import cluster_objects, write_json_list
from benchmarks.importing import KUBESIM
from benchmarks.throughput import kubesim

NAMESPACES = "/api/v1/namespaces"
PAUSE_SECONDS = 0.01
AS_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"


def import_dump(url: str, path: Path) -> None:
    for command in (["import", "-f", path], ["settle"]):
        subprocess.run([*KUBESIM, *command, "--server", url], check=True, stdout=subprocess.DEVNULL)


def download(url: str, pods: int, accept: str = "application/json") -> None:
    """Counts the pods as they pass, so that an answer cut short cannot look quick."""
    mark, seen, tail = b'"kind":"ReplicaSet","name"', 0, b""
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept": accept})) as response:
        while chunk := response.read(2**20):
            seen += (tail + chunk).count(mark)
            tail = chunk[1 - len(mark) :]
    if seen != pods:
        raise SystemExit(f"{url} gave {seen} pods, of {pods}")


async def watched_marks(http: aiohttp.ClientSession) -> AsyncIterator[str | None]:
    query = {"watch": "true", "fieldSelector": "metadata.name=default"}
    while True:  # A server may end a watch at any time.
        async with http.get(NAMESPACES, params=query, raise_for_status=True) as watch:
            async for line in watch.content:
                yield orjson.loads(line)["object"]["metadata"].get("labels", {}).get("mark")


async def longest_wait(probe: Callable[[], Awaitable[object]], work: asyncio.Task[None]) -> float:
    longest = 0.0
    while not work.done():
        began = time.monotonic()
        await probe()
        longest = max(longest, time.monotonic() - began)
        await asyncio.sleep(PAUSE_SECONDS)
    return longest


async def measure(url: str, jobs: dict[str, Callable[[], None]]) -> None:
    async with aiohttp.ClientSession(url, timeout=aiohttp.ClientTimeout()) as http:
        marks, numbers = watched_marks(http), itertools.count()

        async def change_and_watch() -> None:
            mark = str(next(numbers))
            await call(http, "PATCH", f"{NAMESPACES}/default", {"metadata": {"labels": {"mark": mark}}})
            while await anext(marks) != mark:
                pass

        probes = partial(call, http, "GET", f"{NAMESPACES}/default"), change_and_watch
        await change_and_watch()
        for name, job in jobs.items():
            began, work = time.monotonic(), asyncio.create_task(asyncio.to_thread(job))
            request, watch, _ = await asyncio.gather(*(longest_wait(probe, work) for probe in probes), work)
            print(
                f"{name:18}{time.monotonic() - began:7.1f} s   longest wait: "
                f"request {1000 * request:6.0f} ms, watch {1000 * watch:6.0f} ms",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=150_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "dump.json")
        with path.open("w") as file:
            write_json_list(file, cluster_objects(args.nodes, args.pods))
        with kubesim(shlex.join(KUBESIM)) as target:
            pods = f"{target.url}/api/v1/pods"
            jobs = {
                "nothing": partial(time.sleep, 1),
                "import": partial(import_dump, target.url, path),
                "list": partial(download, pods, args.pods),
                "list by label": partial(download, f"{pods}?labelSelector=app", args.pods),
                "list as a table": partial(download, pods, args.pods, AS_TABLE),
                "export": partial(download, f"{target.url}/api/v1/export", args.pods),
            }
            asyncio.run(measure(target.url, jobs))


if __name__ == "__main__":
    main()
