import json

import pytest

from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.resources import NODES, PODS
from kubesim.scheduler.options import SchedulerOptions
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.sim import Sim

TAINT = {"key": "gpu", "effect": "NoSchedule"}


def decoded(annotations):
    texts = {key.removeprefix(RESULT_PREFIX): text for key, text in annotations.items() if RESULT_PREFIX in key}
    return {key: text if key == "selected-node" else json.loads(text) for key, text in texts.items()}


def results_of(sim, pod):
    return decoded(sim.get(PODS, pod)["metadata"].get("annotations", {}))


def size_of(sim, pod):
    return sum(len(key) + len(text.encode()) for key, text in sim.get(PODS, pod)["metadata"]["annotations"].items())


def cluster(mode, nodes):
    sim = Sim(scheduler=SchedulerOptions(annotations=mode))
    sim.create(*(make_node(f"n{number}") for number in range(nodes)))
    return sim


def test_a_placed_pod_has_every_result(sim):
    sim.create(make_node("a"), make_node("b", "8"), make_node("tainted", taints=[TAINT]), make_node("tiny", "1", "1Gi"))
    sim.settle()
    sim.create(make_pod("web", "2", "2Gi"))
    sim.settle()
    results = results_of(sim, "web")

    assert set(results["filter-result"]["a"].values()) == {"passed"}
    assert list(results["filter-result"]["tainted"].items())[-1] == (
        "TaintToleration",
        "node(s) had untolerated taint(s)",
    )
    assert results["filter-result"]["tiny"]["NodeResourcesFit"] == "Insufficient cpu, Insufficient memory"
    assert results["score-result"].keys() == {"a", "b"}
    assert results["score-result"]["b"]["TaintToleration"] == "0"
    assert results["finalscore-result"]["b"]["TaintToleration"] == "300"
    assert results["finalscore-result"]["b"]["NodeResourcesFit"] == "81"
    assert results["prefilter-result-status"]["NodeResourcesFit"] == "success"
    assert results["prescore-result"]["TaintToleration"] == "success"
    assert results["bind-result"] == {"DefaultBinder": "success"}
    assert results["selected-node"] == "b"
    assert [decoded(each) for each in results.pop("result-history")] == [results]


def test_a_preemptor_keeps_the_attempt_that_nominated_its_node(sim):
    sim.create(make_node("a"), make_priority_class("high", 10), make_pod("low", "4"))
    sim.settle()
    sim.create(make_pod("urgent", "4", priorityClassName="high"))
    sim.settle()
    history = [decoded(each) for each in results_of(sim, "urgent")["result-history"]]

    assert history[0]["postfilter-result"] == {"a": {"DefaultPreemption": "preemption victim"}}
    assert (history[0]["selected-node"], history[-1]["selected-node"]) == ("", "a")
    assert history[-1]["postfilter-result"] == {}


@pytest.mark.parametrize(
    ("mode", "nodes", "listed"), [("never", 2, 0), ("auto", 100, 100), ("auto", 101, 0), ("always", 101, 50)]
)
def test_how_many_nodes_each_mode_lists(mode, nodes, listed, caplog):
    sim = cluster(mode, nodes)
    sim.settle()
    sim.create(make_pod("one", "1"), make_pod("two", "1"))
    sim.settle()

    assert len(results_of(sim, "two").get("finalscore-result", {})) == listed
    assert caplog.text.count("annotations to `always`") == (mode == "auto" and not listed)


def test_the_best_nodes_are_kept_when_the_pods_own_annotations_leave_little_room():
    sim = cluster("always", 120)
    sim.create(make_node("roomy", "64", "256Gi"))
    sim.settle()
    pod = make_pod("web", "2", nodeSelector={})
    pod["metadata"]["annotations"] = {"notes": "é" * 105_000}
    sim.create(pod)
    sim.settle()
    results = results_of(sim, "web")

    assert 0 < len(results["filter-result"]) < 50
    assert sim.node_of("web") in results["finalscore-result"]
    assert size_of(sim, "web") < 256 * 1024


def test_a_pod_with_no_room_left_is_still_placed(sim):
    pod = make_pod("web")
    pod["metadata"]["annotations"] = {"notes": "x" * 262_000}
    sim.create(make_node("a"), pod)
    sim.settle()

    assert (sim.node_of("web"), results_of(sim, "web")) == ("a", {})


def test_the_oldest_attempts_leave_the_history_first():
    sim = cluster("auto", 80)
    sim.settle()
    sim.create(make_pod("huge", "100"))
    for number in range(20):
        sim.create(make_node(f"late{number}"))
        sim.settle()
    sizes = [len(decoded(each)["filter-result"]) for each in results_of(sim, "huge")["result-history"]]

    assert sizes == sorted(sizes)
    assert sizes[0] > 81
    assert sizes[-1] == 100
    assert size_of(sim, "huge") < 256 * 1024


def test_results_from_a_smaller_cluster_do_not_pass_for_the_last_attempts():
    sim = cluster("auto", 100)
    sim.create(make_pod("big", "6"))
    sim.settle()
    sim.create(make_node("large", "8"))
    sim.settle()

    assert len(sim.list(NODES)) == 101
    assert (sim.node_of("big"), results_of(sim, "big")["filter-result"]) == ("large", {})


@pytest.mark.parametrize("history", ["not json", "{}", "7"])
def test_a_damaged_history_is_started_afresh(sim, history):
    pod = make_pod("web")
    pod["metadata"]["annotations"] = {RESULT_PREFIX + "result-history": history}
    sim.create(make_node("a"))
    sim.settle()
    sim.create(pod)
    sim.settle()

    assert len(results_of(sim, "web")["result-history"]) == 1
