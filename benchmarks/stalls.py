"""How long reads, writes and watches wait while the largest import, list, export and reset run.

    python -m benchmarks.stalls [--nodes 5000] [--pods 150000] [--manifests 50000] [--data-dir]

Throughout, one client reads a namespace, /readyz and the page, and another changes the namespace and waits until its
watch shows the change. Each does so a hundred times a second. The longest read, the longest write, and the longest
time from a write's answer to its event are reported. Linux only.
"""

import argparse
import asyncio
import itertools
import os
import shlex
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import aiohttp
import orjson

from benchmarks.churn import call
from benchmarks.dumps import Object, cluster_objects, write_json_list
from benchmarks.importing import KUBESIM
from benchmarks.throughput import kubesim

NAMESPACES = "/api/v1/namespaces"
PAUSE_SECONDS = 0.01
AS_JSON = {"Content-Type": "application/json"}
AS_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"


def run(url: str, *arguments: str | Path) -> None:
    for command in (arguments, ["settle"]):
        subprocess.run([*KUBESIM, *command, "--server", url], check=True, stdout=subprocess.DEVNULL)


def send(method: str, url: str, path: Path | None = None) -> None:
    with path.open("rb") if path else nullcontext() as body:
        request = urllib.request.Request(url, body, AS_JSON, method=method)
        with urllib.request.urlopen(request) as response:
            while response.read(2**20):
                pass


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


@dataclass
class Longest:
    read: float = 0
    write: float = 0
    watch: float = 0


async def keep_reading(http: aiohttp.ClientSession, longest: Longest, work: asyncio.Task[None]) -> None:
    for path in itertools.cycle((f"{NAMESPACES}/default", "/readyz", "/")):
        if work.done():
            return
        began = time.monotonic()
        async with http.get(path, raise_for_status=path != "/readyz") as response:  # Not ready is an answer too.
            await response.read()
        longest.read = max(longest.read, time.monotonic() - began)
        await asyncio.sleep(PAUSE_SECONDS)


async def keep_writing(
    http: aiohttp.ClientSession, marks: AsyncIterator[str | None], longest: Longest, work: asyncio.Task[None]
) -> None:
    while not work.done():
        began = time.monotonic()
        await call(http, "PATCH", f"{NAMESPACES}/default", {"metadata": {"labels": {"mark": str(began)}}})
        answered = time.monotonic()
        while await anext(marks) != str(began):
            pass
        longest.write = max(longest.write, answered - began)
        longest.watch = max(longest.watch, time.monotonic() - answered)
        await asyncio.sleep(PAUSE_SECONDS)


async def measure(url: str, jobs: dict[str, Callable[[], None]]) -> None:
    async with aiohttp.ClientSession(url, timeout=aiohttp.ClientTimeout()) as http:
        marks = watched_marks(http)
        await anext(marks)
        for name, job in jobs.items():
            began, longest, work = time.monotonic(), Longest(), asyncio.create_task(asyncio.to_thread(job))
            await asyncio.gather(keep_reading(http, longest, work), keep_writing(http, marks, longest, work), work)
            waits = ", ".join(f"{what} {1000 * seconds:5.0f} ms" for what, seconds in vars(longest).items())
            print(f"{name:20}{time.monotonic() - began:7.1f} s   longest wait: {waits}", flush=True)


def gated_pods(count: int) -> Iterator[Object]:
    """Plain manifests that the scheduler leaves alone, so that only their import is measured."""
    spec = {"containers": [{"name": "app", "image": "app"}], "schedulingGates": [{"name": "held"}]}
    return ({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{n}"}, "spec": spec} for n in range(count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=150_000)
    parser.add_argument("--manifests", type=int, default=50_000, help="how many plain pods to import, and then delete")
    parser.add_argument("--data-dir", action="store_true", help="keep the cluster on disk")
    parser.add_argument("--only", action="append", metavar="JOB", help="run just the jobs with these names")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        dump, manifests = Path(scratch, "dump.json"), Path(scratch, "manifests.json")
        for path, objects in ((dump, cluster_objects(args.nodes, args.pods)), (manifests, gated_pods(args.manifests))):
            with path.open("w") as file:
                write_json_list(file, objects)
        if args.data_dir:
            os.environ["KUBESIM_DATA_DIR"] = f"{scratch}/data"
        with kubesim(shlex.join(KUBESIM)) as target:
            url, pods = target.url, f"{target.url}/api/v1/pods"
            jobs = {
                "nothing": partial(time.sleep, 1),
                "import": partial(run, url, "import", "-f", dump),
                "list": partial(download, pods, args.pods),
                "list by label": partial(download, f"{pods}?labelSelector=app", args.pods),
                "list as a table": partial(download, pods, args.pods, AS_TABLE),
                "export": partial(download, f"{url}/api/v1/export", args.pods),
                "reset": partial(run, url, "reset"),
                "import manifests": partial(send, "POST", f"{url}/api/v1/import", manifests),
                "delete-collection": partial(send, "DELETE", f"{url}{NAMESPACES}/default/pods"),
            }
            asyncio.run(measure(url, {name: job for name, job in jobs.items() if name in (args.only or jobs)}))


if __name__ == "__main__":
    main()
