"""Whether `kubesim up` holds its memory while pods, Deployments and nodes come and go.

    python -m benchmarks.churn [--minutes 10] [--rate 10] [--history N] [--keep-events]

Each round adds a node, a Deployment and a few pods under names and labels never used before, changes some, and deletes
those of an earlier round, so the cluster stays the same size. The API server remembers each kind's latest changes, and
grows until those histories are full; only what follows is judged. `--history` shortens them, for a slow machine.

Events live for an hour, longer than a run, so the run deletes them as it goes. With `--keep-events` it does not, and
states the API server's growth for each Event instead of judging it. Exits with 1 unless memory is flat. Linux only.
"""

import argparse
import asyncio
import re
import shlex
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

import aiohttp
import orjson

from benchmarks.throughput import PODS, kubesim
from benchmarks.workloads import Object, node, one_per_host, pod, spread_over_zones

NODES, EVENTS = "/api/v1/nodes", "/api/v1/events"
DEPLOYMENTS, REPLICA_SETS = (f"/apis/apps/v1/namespaces/default/{kind}" for kind in ("deployments", "replicasets"))
ROUNDS_ALIVE = 20
NODE_CHANGES = 10  # a round, so that the nodes' history fills as soon as the others
# The components have bounded memories too, and that of the parts that pods share is the last to fill.
WARMING_ROUNDS = 1000
SAMPLE_SECONDS = 5
FEWEST_SAMPLES = 12
FLAT_WITHIN = 0.02


class Sample(NamedTuple):
    minute: float
    rounds: int
    events: int
    histories_full: bool
    mib: dict[str, float]


def resident_mib(server: int) -> dict[str, float]:
    children = [child for path in Path(f"/proc/{server}/task").glob("*/children") for child in path.read_text().split()]
    names = {Path(f"/proc/{pid}/cmdline").read_text().split("\0kubesim\0")[1].split("\0")[0]: pid for pid in children}
    return {
        name: int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
        for name, pid in {"apiserver": server, **names}.items()
    }


async def call(http: aiohttp.ClientSession, method: str, path: str, body: Object | None = None) -> Object:
    headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
    async with http.request(method, path, json=body, headers=headers, raise_for_status=True) as response:
        return orjson.loads(await response.read())


def deployment(name: str) -> Object:
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod(name, name, **spread_over_zones(name))["spec"]}
    spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


async def play_round(http: aiohttp.ClientSession, number: int) -> None:
    app = f"app-{number}"
    await call(http, "POST", NODES, node(number))
    await call(http, "POST", DEPLOYMENTS, deployment(app))
    await call(http, "POST", PODS, pod(f"solo-{number}", f"solo-{number}", 50 + number % 300, **one_per_host(app)))
    await call(http, "POST", PODS, pod(f"stuck-{number}", "stuck", nodeSelector={"pool": f"absent-{number}"}))
    for change in range(NODE_CHANGES):
        await call(http, "PATCH", f"{NODES}/node-{number}", {"metadata": {"labels": {"step": f"{number}.{change}"}}})
    if (rolled := number - ROUNDS_ALIVE // 2) >= 0:
        template = {"metadata": {"annotations": {"round": str(number)}}}
        await call(http, "PATCH", f"{DEPLOYMENTS}/app-{rolled}", {"spec": {"template": template}})
    if (old := number - ROUNDS_ALIVE) >= 0:
        await call(http, "DELETE", f"{DEPLOYMENTS}/app-{old}")
        await call(http, "DELETE", f"{PODS}?labelSelector=app=solo-{old}")  # It may have gone with its node.
        await call(http, "DELETE", f"{PODS}/stuck-{old}")
        await call(http, "DELETE", f"{NODES}/node-{old}")


async def history_is_full(http: aiohttp.ClientSession, path: str, first_version: str) -> bool:
    """A full history has forgotten how things stood at the start."""
    query = {"resourceVersion": first_version, "resourceVersionMatch": "Exact", "limit": "1"}
    async with http.get(path, params=query) as response:
        return response.status == 410


async def churn(url: str, server: int, args: argparse.Namespace) -> list[Sample]:
    samples: list[Sample] = []
    async with aiohttp.ClientSession(url) as http:
        first_version = (await call(http, "GET", NODES))["metadata"]["resourceVersion"]
        filling, began, rounds = [PODS, NODES, DEPLOYMENTS, REPLICA_SETS, EVENTS], time.monotonic(), 0
        while (elapsed := time.monotonic() - began) < 60 * args.minutes:
            await asyncio.sleep(rounds / args.rate - elapsed)
            await play_round(http, rounds)
            rounds += 1
            if rounds % 5 == 0:  # Otherwise a slow machine would pile up work, which is not a leak.
                await call(http, "POST", "/kubesim/v1/settle")
            if elapsed >= SAMPLE_SECONDS * (len(samples) + 1):
                page = await call(http, "GET", f"{EVENTS}?limit=1")
                events = len(page["items"]) + page["metadata"].get("remainingItemCount", 0)
                if not args.keep_events:
                    await call(http, "DELETE", "/api/v1/namespaces/default/events")
                filling = [path for path in filling if not await history_is_full(http, path, first_version)]
                samples.append(sample := Sample(elapsed / 60, rounds, events, not filling, resident_mib(server)))
                sizes = "  ".join(f"{name} {mib:.1f}" for name, mib in sample.mib.items())
                unfilled = "".join(f"  filling {path.rpartition('/')[2]}" for path in filling[:1])
                print(
                    f"{sample.minute:5.1f} min {rounds:6} rounds {events:7} events  MiB: {sizes}{unfilled}", flush=True
                )
    return samples


def judge(samples: list[Sample], *, keep_events: bool) -> bool:
    """Compares the median of the first third of the samples with that of the last."""
    steady = [sample for sample in samples if sample.histories_full and sample.rounds >= WARMING_ROUNDS]
    if len(steady) < FEWEST_SAMPLES:
        print(f"No verdict: it takes full histories, and a minute past round {WARMING_ROUNDS}. Run for longer.")
        return False
    thirds, flat = (steady[: len(steady) // 3], steady[-(len(steady) // 3) :]), True
    print(f"Judged from minute {steady[0].minute:.1f}, round {steady[0].rounds}.")
    for name in steady[0].mib:
        early, late = (statistics.median(sample.mib[name] for sample in third) for third in thirds)
        if keep_events and name == "apiserver":
            few, many = (statistics.median(sample.events for sample in third) for third in thirds)
            verdict = f"{1024 * (late - early) / (many - few):.1f} KiB for each Event, until it expires"
        elif late <= early * (1 + FLAT_WITHIN):
            verdict = f"flat within {FLAT_WITHIN:.0%}"
        else:
            verdict, flat = "GROWING", False
        print(f"{name:12}{early:7.1f} MiB, then {late:7.1f} MiB: {verdict}")
    return flat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=float, default=10, help="rounds a second, at most")
    parser.add_argument("--history", type=int, metavar="N", help="changes remembered of each kind")
    parser.add_argument("--keep-events", action="store_true")
    args = parser.parse_args()
    shorten = f"from kubesim.apiserver import store; store.HISTORY_PER_RESOURCE = {args.history}; "
    program = ["-c", f"{shorten}import kubesim.__main__"] if args.history else ["-m", "kubesim"]
    with kubesim(shlex.join([sys.executable, *program])) as target:
        samples = asyncio.run(churn(target.url, target.pids[0], args))
    sys.exit(not judge(samples, keep_events=args.keep_events))


if __name__ == "__main__":
    main()
