"""What a client sees of a cluster under load, and what must be true of it afterwards."""

import http.client
import json
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.clients.samples import PODS
from tests.support.live import PATIENCE_SECONDS, eventually

PODS_PER_NODE = 80  # of 100m, on a node that `--nodes` makes


def open_watch(cluster, path, version):
    connection = http.client.HTTPConnection(urlsplit(cluster.url).netloc, timeout=PATIENCE_SECONDS)
    connection.request("GET", f"{path}?watch=1&resourceVersion={version}")
    return connection, connection.getresponse()


def version_now(cluster, path):
    return cluster.call("GET", f"{path}?limit=1")["metadata"]["resourceVersion"]


def pod_history(cluster, since):
    """Every version of every pod after that one. A last pod marks the end, and is not among them."""
    last = {"metadata": {"name": "last"}, "spec": {"containers": [{"name": "a", "image": "a"}], "schedulerName": "no"}}
    cluster.call("POST", PODS, last)
    connection, lines = open_watch(cluster, PODS, since)
    history = []
    while (event := json.loads(lines.readline()))["object"]["metadata"]["name"] != "last":
        history.append((event["type"], event["object"]))
    connection.close()
    cluster.call("DELETE", f"{PODS}/last")
    return history


def assert_bound_once_and_within_capacity(history):
    """At every moment, not only at the end."""
    nodes_of, held = defaultdict(set), defaultdict(set)
    for change, pod in history:
        if node := pod["spec"].get("nodeName"):
            uid = pod["metadata"]["uid"]
            nodes_of[uid].add(node)
            held[node].discard(uid) if change == "DELETED" else held[node].add(uid)
            assert len(nodes_of[uid]) == 1, pod["metadata"]["name"]
            assert len(held[node]) <= PODS_PER_NODE, node
    assert nodes_of


def phases(cluster):
    return Counter(pod["status"]["phase"] for pod in cluster.call("GET", PODS)["items"])


@contextmanager
def repeating(action):
    """Calls `action` with 0, 1, 2... in a thread. Yields a function that waits for so many further calls."""
    stop, calls, failures = threading.Event(), [], []

    def run():
        try:
            while not stop.is_set():
                calls.append(action(len(calls)))
        except BaseException as failure:
            failures.append(failure)

    def let_run(count):
        goal = len(calls) + count
        eventually(lambda: failures or len(calls) >= goal, f"{count} more calls")

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield let_run
    finally:
        stop.set()
        thread.join()
    if failures:
        raise failures[0]
