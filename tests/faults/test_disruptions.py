"""Reset and reconfiguration while pods keep arriving."""

from tests.clients.samples import DEPLOYMENTS, PODS, deployment
from tests.faults.observing import (
    PODS_PER_NODE,
    assert_bound_once_and_within_capacity,
    phases,
    pod_history,
    repeating,
    version_now,
)
from tests.support.builders import make_node, make_pod
from tests.support.configs import with_args

CONFIGURATION = "/api/v1/schedulerconfiguration"


def scoring(strategy):
    return with_args("NodeResourcesFit", scoringStrategy={"type": strategy})


def test_nothing_from_before_a_reset_outlives_it_and_what_follows_is_scheduled(live):
    initial, start, created = live.call("GET", CONFIGURATION), version_now(live, PODS), []

    def create(number):
        created.append(live.call("POST", PODS, make_pod(f"p-{number}", "100m"))["metadata"]["name"])

    with repeating(create) as let_run:
        for turn in range(3):
            live.call("POST", CONFIGURATION, scoring("MostAllocated"))
            live.call("POST", "/api/v1/nodes", make_node(f"old-{turn}", "8"))
            live.call("POST", DEPLOYMENTS, deployment("web", 100))
            let_run(10)
            before = set(created)
            live.reset()
        live.call("POST", "/api/v1/nodes", make_node("new", "8"))
        let_run(10)
    live.settle()

    pods = live.call("GET", PODS)["items"]
    names = {pod["metadata"]["name"] for pod in pods}
    assert set(created[-10:]) <= names <= set(created) - before
    assert {pod["spec"].get("nodeName") for pod in pods} - {None} == {"new"}
    assert phases(live)["Running"] == min(len(pods), PODS_PER_NODE)
    assert {event["involvedObject"]["name"] for event in live.call("GET", "/api/v1/events")["items"]} <= {"new", *names}
    assert live.call("GET", CONFIGURATION) == initial
    assert_bound_once_and_within_capacity(pod_history(live, start))
    assert "Traceback" not in live.log


def test_reconfiguring_under_load_loses_no_pod_and_overfills_no_node(live):
    room, start = 2 * PODS_PER_NODE, version_now(live, PODS)
    for name in "ab":
        live.call("POST", "/api/v1/nodes", make_node(name, "8"))

    def reconfigure(number):
        live.call("POST", CONFIGURATION, scoring("MostAllocated" if number % 2 else "LeastAllocated"))

    with repeating(reconfigure) as let_run:
        for batch in range(6):
            live.call("POST", DEPLOYMENTS, deployment(f"web-{batch}", 30))
            let_run(2)
    live.settle()

    assert phases(live) == {"Running": room, "Pending": 180 - room}
    assert_bound_once_and_within_capacity(pod_history(live, start))
    assert "Traceback" not in live.log
