"""A process dies in the middle of its work."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.cli.test_up import children_of, has_ended
from tests.clients.samples import DEPLOYMENTS, PODS, deployment
from tests.faults.observing import (
    PODS_PER_NODE,
    assert_bound_once_and_within_capacity,
    open_watch,
    phases,
    pod_history,
    repeating,
    version_now,
)
from tests.support.background import running
from tests.support.builders import make_node, make_pod
from tests.support.live import KUBESIM, Live, eventually

ALONE = ("--no-scheduler", "--no-controllers")


@pytest.mark.parametrize("name", ["scheduler", "controllers"])
def test_a_component_killed_mid_run_loses_no_pod_binds_none_twice_and_overfills_no_node(tmp_path, name):
    room, replicas = 5 * PODS_PER_NODE, 5 * PODS_PER_NODE + 20
    with Live(tmp_path, "--nodes=5", "--annotations=never") as cluster:
        victim, start = children_of(cluster)[name], version_now(cluster, PODS)
        connection, lines = open_watch(cluster, PODS, start)
        with closing(connection):
            cluster.call("POST", DEPLOYMENTS, deployment("web", room - 50))
            next(line for line in lines if "nodeName" in json.loads(line)["object"]["spec"])
            victim.suspend()
        # However far it had come, the victim now dies with work left to do.
        cluster.call("PATCH", f"{DEPLOYMENTS}/web", {"spec": {"replicas": replicas}})
        victim.kill()
        eventually(lambda: has_ended(victim))
        cluster.settle()

        assert phases(cluster) == {"Running": room, "Pending": replicas - room}
        history = pod_history(cluster, start)
        assert_bound_once_and_within_capacity(history)
        assert sum(change == "ADDED" for change, _ in history) == replicas
        assert cluster.call("GET", f"{DEPLOYMENTS}/web")["status"]["readyReplicas"] == room
        addresses = {pod["status"].get("podIP") for pod in cluster.call("GET", PODS)["items"]}
        assert len(addresses - {None}) == room


@pytest.mark.parametrize("durable", [True, False], ids=["with its data", "empty"])
def test_the_components_carry_on_when_the_api_server_is_restarted_under_them(tmp_path, durable):
    flags = (*ALONE, *([f"--data-dir={tmp_path / 'data'}"] if durable else []))
    logs, answered = {name: tmp_path / f"{name}.log" for name in ("scheduler", "controllers")}, []

    def create(number):
        try:
            answered.append(first.call("POST", PODS, make_pod(f"early-{number}", "100m"))["metadata"]["name"])
        except (OSError, http.client.HTTPException):
            first.process.wait()

    def runs(cluster, pod):
        return cluster.call("GET", f"{PODS}/{pod}")["status"]["phase"] == "Running"

    with (
        Live(tmp_path / "first", *flags) as first,
        running(*KUBESIM, "scheduler", "--server", first.url, log=logs["scheduler"]),
        running(*KUBESIM, "controllers", "--server", first.url, log=logs["controllers"]),
    ):
        first.call("POST", "/api/v1/nodes", make_node("a", "2"))
        first.call("POST", PODS, make_pod("before", "100m"))
        eventually(lambda: runs(first, "before"))
        with repeating(create) as let_run:
            let_run(30)
            first.process.kill()

        with Live(tmp_path / "second", *flags, f"--port={urlsplit(first.url).port}") as second:
            second.call("POST", "/api/v1/nodes", make_node("b", "1", labels={"new": "yes"}))
            second.call("POST", PODS, make_pod("after", nodeSelector={"new": "yes"}))
            eventually(lambda: runs(second, "after"))
            second.settle()
            pods = {pod["metadata"]["name"]: pod for pod in second.call("GET", PODS)["items"]}

    assert pods.keys() >= set(answered) if durable else pods.keys() == {"after"}
    hosts = [pod["spec"].get("nodeName") for name, pod in pods.items() if name != "after"]
    assert (hosts.count("a"), hosts.count("b")) == ((20, 10) if durable else (0, 0))
    assert not [name for name, log in logs.items() if "Traceback" in log.read_text()]
