"""Backoff, nominations, and pods that change on their way to a node."""

import pytest

from kubesim.kube import writes
from kubesim.kube.marks import DORMANT
from kubesim.plugins import NODES, PODS, Plugin, Refusal, Wait
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.configs import config, named, reconfigure, sim_with, with_plugins
from tests.support.sim import Sim

HOLD = {"hold": "yes"}


@pytest.fixture
def held():
    """Pod p waits at Permit with all of node a, until a node is labelled `open`."""

    class Turnstile(Plugin):
        watches = (NODES,)

        def observe(self, change):
            if change.new and "open" in change.new["metadata"]["labels"]:
                for cycle in self.handle.waiting():
                    self.handle.allow(cycle.pod)

        def unreserve(self, cycle, node):
            sim.unreserved.append(cycle.pod.name)

        def permit(self, cycle, node):
            return Wait(100, finishing=False) if "hold" in cycle.pod.labels else None

    sim = sim_with(None, Turnstile)
    sim.unreserved = []
    sim.create(make_node("a"), make_priority_class("high", 10), make_pod("p", "4", labels=HOLD))
    sim.settle()
    return sim


def let_through(sim):
    sim.patch(NODES, "a", {"metadata": {"labels": {"open": "yes"}}})
    sim.settle()


def test_a_waiting_pod_takes_room_until_its_time_is_up(held):
    held.create(make_pod("q", "1"))
    held.advance(99)
    assert held.node_of("q") is None
    held.advance(1)
    assert (held.node_of("q"), held.unreserved) == ("a", ["p"])
    timeout = "0/1 nodes are available: 1 rejected due to timeout after waiting 100s at plugin Turnstile."
    assert held.events_of("p")[0] == ("FailedScheduling", timeout)


@pytest.mark.parametrize("finalizers", [[], ["example.com/hold"]])
def test_a_waiting_pod_that_is_deleted_gives_its_room_back(held, finalizers):
    held.patch(PODS, "p", {"metadata": {"finalizers": finalizers}})
    held.create(make_pod("q", "1"))
    held.settle()
    held.delete(PODS, "p")
    held.settle()
    assert (held.node_of("q"), held.unreserved, held.events_of("p")) == ("a", ["p"], [])


def test_a_waiting_pod_that_is_bound_elsewhere_counts_there_alone(held):
    held.create(make_node("b"))
    held.perform(writes.bind(held.get(PODS, "p"), "b"))
    held.create(make_pod("q", "4"), make_pod("r", "4"))
    held.settle()
    assert [held.node_of(name) for name in "pqr"] == ["b", "a", None]


def test_a_waiting_pod_that_changes_is_bound_once_and_counts_as_it_now_is(held):
    held.patch(PODS, "p", {"metadata": {"labels": {"app": "db"}}})
    let_through(held)
    term = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "kubernetes.io/hostname"}
    held.create(make_pod("q", affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}))
    held.settle()
    assert [reason for reason, _ in held.events_of("p")] == ["Scheduled"]
    assert held.node_of("q") == "a"


def test_a_waiting_pod_is_preempted_without_being_deleted_and_tries_elsewhere(held):
    held.create(make_node("b"))
    held.create(make_pod("urgent", "4", priorityClassName="high", nodeSelector={"kubernetes.io/hostname": "a"}))
    held.settle()
    assert held.node_of("urgent") == "a"
    let_through(held)
    assert (held.node_of("p"), held.unreserved) == ("b", ["p"])


def test_a_waiting_pod_starts_again_under_a_new_configuration(held):
    reconfigure(held, config())
    held.settle()
    assert (held.node_of("p"), held.unreserved) == ("a", ["p"])


def test_a_pod_that_is_deleted_while_its_binding_is_in_flight_gives_its_room_back():
    class Saboteur(Plugin):
        def pre_bind(self, cycle, node):
            if cycle.pod.name == "p":
                self.handle.send(writes.delete(PODS, cycle.pod.obj))

    sim = sim_with(None, Saboteur)
    sim.create(make_node("a"), make_pod("p", "4"), make_pod("q", "4"))
    sim.settle()
    assert (sim.get(PODS, "p"), sim.node_of("q")) == (None, "a")


@pytest.mark.parametrize("answer", [Refusal("no"), Wait(10)])
def test_pods_that_permit_turns_down_do_not_keep_waking_each_other(answer):
    sim = sim_with(None, type("Never", (Plugin,), {"permit": lambda *_: answer}))
    sim.create(make_node("a"), *(make_pod(name, "1") for name in "pqr"))
    sim.settle(100)
    assert all(sim.message_of(name).startswith("0/1 nodes are available: 1 ") for name in "pqr")


def test_the_backoff_after_errors_doubles_up_to_its_limit():
    times = []

    class Broken(Plugin):
        def pre_filter(self, cycle):
            times.append(self.handle.clock.now())
            raise OSError("down")

    plugins = with_plugins(multiPoint={"enabled": named("Broken")})
    sim = sim_with({**plugins, "podInitialBackoffSeconds": 2, "podMaxBackoffSeconds": 12}, Broken)
    sim.create(make_node("a"), make_pod("p"))
    sim.advance(40)
    assert [time - times[0] for time in times] == [0, 2, 6, 14, 26, 38]


def test_active_pods_survive_a_change_of_sort_plugin():
    by_name = type("ByName", (Plugin,), {"sort_key": lambda _, pod, queued_at: (pod.name,)})
    sim = sim_with(config(), by_name)
    sim.create(make_node("a"), make_pod("z", "4"), make_pod("y", "4"))
    reconfigure(sim, with_plugins(queueSort={"disabled": named("*"), "enabled": named("ByName")}))
    sim.settle()
    assert (sim.node_of("y"), sim.node_of("z")) == ("a", None)


@pytest.fixture
def nominated():
    """`urgent` has evicted a pod that takes long to leave. Half of the node is free, and held for it."""
    sim = Sim(components=("scheduler",))  # A kubelet would finish the victim at once.
    slow = make_pod("slow", "2", nodeName="a")
    slow["metadata"]["finalizers"] = ["example.com/hold"]
    sim.create(make_node("a"), make_priority_class("high", 10), make_priority_class("top", 20), slow)
    sim.create(make_pod("urgent", "4", priorityClassName="high"), make_pod("small", "1"))
    sim.patch(PODS, "urgent", {"metadata": {"finalizers": ["example.com/hold"]}})
    sim.advance(0)
    assert sim.get(PODS, "urgent")["status"]["nominatedNodeName"] == "a"
    return sim


def test_room_is_held_for_a_nominated_pod(nominated):
    assert nominated.node_of("small") is None
    nominated.patch(PODS, "slow", {"status": {"phase": "Failed"}}, "status")
    nominated.advance(0)
    assert (nominated.node_of("urgent"), nominated.node_of("small")) == ("a", None)


def test_held_room_is_open_to_a_higher_priority(nominated):
    nominated.create(make_pod("boss", "2", priorityClassName="top"))
    nominated.advance(0)
    assert nominated.node_of("boss") == "a"


def test_held_room_is_freed_when_the_nominee_is_being_deleted(nominated):
    nominated.delete(PODS, "urgent")
    nominated.advance(0)
    assert nominated.node_of("small") == "a"


def test_held_room_is_freed_when_the_nominee_lands_elsewhere(nominated):
    nominated.create(make_node("b"))
    nominated.advance(0)
    assert (nominated.node_of("urgent"), nominated.node_of("small")) == ("b", "a")


def test_an_imported_pod_evicts_nobody(sim):
    pod = make_pod("p", "4", priorityClassName="high")
    pod["metadata"]["annotations"] = {DORMANT: "true"}
    sim.create(make_node("a"), make_priority_class("high", 10), make_pod("low", "4", nodeName="a"), pod)
    sim.settle()
    assert sim.message_of("p").endswith("held back for an imported pod; it would evict default/low from node a.")
    assert "deletionTimestamp" not in sim.get(PODS, "low")["metadata"]


def test_room_is_held_for_a_nomination_that_someone_else_writes(sim):
    sim.create(make_node("a"), make_pod("p", "4", nodeSelector={"pool": "x"}))
    sim.settle()
    sim.patch(PODS, "p", {"status": {"nominatedNodeName": "a"}}, "status")
    sim.create(make_pod("q", "1"))
    sim.settle()
    assert sim.node_of("q") is None
    sim.patch(PODS, "p", {"status": {"nominatedNodeName": None}}, "status")
    sim.settle()
    assert sim.node_of("q") == "a"


def test_a_wait_at_pre_bind_that_runs_out_fails_with_its_own_message():
    sim = sim_with(None, type("Slow", (Plugin,), {"pre_bind": lambda *_: Wait(5, message="no disk came")}))
    sim.create(make_node("a"), make_pod("p"))
    sim.advance(5)
    assert sim.message_of("p") == 'running PreBind plugin "Slow": no disk came'
