"""How soon the web page is usable on a large cluster, and how it responds while pods are being scheduled.

    python -m benchmarks.page [--nodes 5000] [--pods 50000] [--arriving 10000]

The cluster is an imported dump, and the browser a headless Chromium on the same machine. From the start of the first
visit, the nodes are *drawn* once all are on the heat map, and the page is *usable* once every pod is counted too. Then
a Deployment adds pods, once with the map open and once with the pod list, while keys are pressed in the view's search
field. A key's delay runs from the press until the frame that follows it. Exits with 1 if the page was not usable within
3 s or more than one key in twenty took over 200 ms.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.dumps import cluster_objects, write_json_list
from tests.support.browser import chromium
from tests.support.live import Live
from tools.conformance.workloads.manifests import deployment

USABLE_SECONDS = 3
KEY_SECONDS = 0.2
PATIENCE_SECONDS = 900
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
NOTE_MOMENTS = """
window.moments = {};
new MutationObserver(() => {
    const [nodes, pods] = [...document.querySelectorAll(".totals strong")].map(each => each.textContent);
    const reached = name => requestAnimationFrame(() => { moments[name] ??= performance.now() / 1000; });
    if (nodes === "%s" && document.querySelector("canvas[width], .card")) reached("drawn");
    if (pods === "%s") reached("usable");
}).observe(document, {subtree: true, childList: true, characterData: true, attributes: true});
addEventListener("keydown", ({timeStamp}) => {
    const painted = new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    window.keyDelay = painted.then(() => (performance.now() - timeStamp) / 1000);
}, true);
"""


def load(page: Page, url: str, title: str) -> float:
    page.goto(url)
    while len(moments := page.evaluate("() => moments")) < 2:
        page.wait_for_timeout(200)
    print(f"{title}: drawn after {moments['drawn']:.2f} s, usable after {moments['usable']:.2f} s", flush=True)
    return moments["usable"]


def type_while_scheduling(page: Page, live: Live, view: str, arriving: int, total: int) -> float:
    page.goto(f"{live.url}/#/{view}")
    page.get_by_role("searchbox", name={"map": "Find a node", "pods": "Search"}[view]).focus()
    live.call("POST", DEPLOYMENTS, deployment(view, arriving, {"cpu": "1m"}))
    delays, deadline = [], time.monotonic() + PATIENCE_SECONDS
    for key in itertools.cycle(("1", "Backspace")):
        page.keyboard.press(key)
        delays.append(page.evaluate("() => keyDelay"))
        placed = live.call("GET", f"{DEPLOYMENTS}/{view}")["status"].get("availableReplicas")
        if placed == arriving and key == "Backspace":
            break
        if time.monotonic() > deadline:
            sys.exit(f"only {placed} of {arriving} pods became available")
        page.wait_for_timeout(100)
    page.get_by_role("link", name=f"Pods {total:,}").wait_for()
    slow = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    print(
        f"{view}, while {arriving} pods arrive: {len(delays)} keys, median {statistics.median(delays) * 1000:.0f} ms, "
        f"95th percentile {slow * 1000:.0f} ms, worst {max(delays) * 1000:.0f} ms",
        flush=True,
    )
    return slow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=50_000)
    parser.add_argument("--arriving", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "dump.json")
        with dump.open("w") as file:
            write_json_list(file, cluster_objects(args.nodes, args.pods))
        with Live(folder, "-f", dump) as live, chromium() as browser:
            live.settle()
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            page.add_init_script(NOTE_MOMENTS % (f"{args.nodes:,}", f"{args.pods:,}"))
            usable = load(page, live.url, f"{args.nodes} nodes and {args.pods} pods")
            load(page, f"{live.url}/kubesim/ui/", "reloaded")
            page.goto(live.url)
            page.get_by_role("link", name=f"Pods {args.pods:,}").wait_for()
            slowest = max(
                type_while_scheduling(page, live, view, args.arriving, args.pods + number * args.arriving)
                for number, view in enumerate(("map", "pods"), 1)
            )
    sys.exit(usable > USABLE_SECONDS or slowest > KEY_SECONDS)


if __name__ == "__main__":
    main()
