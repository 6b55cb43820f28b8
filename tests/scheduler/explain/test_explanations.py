import gc
import json
import re

import pytest

from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import ORIGINAL_MESSAGE, ORIGINAL_NODE, RESTORED
from kubesim.kube.names import HOSTNAME, RESULT_PREFIX
from kubesim.kube.resources import NODES, PODS
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.options import SchedulerOptions
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.explanations import explain, load, text_of
from tests.support.live import ROOT
from tests.support.sim import Sim

TAINT = {"key": "gpu", "value": "a100", "effect": "NoSchedule"}
WEB = {"app": "web"}


def scheduler_of(sim):
    return sim.clients["scheduler"].component


def restart(sim):
    for listener in sim.server.on_new_epoch:
        listener()


def annotated(pod, annotations):
    return {**pod, "metadata": {**pod["metadata"], "annotations": annotations}}


def details(explained, node):
    (entry,) = (each for each in explained["nodes"] if each["name"] == node)
    return {each["plugin"]: each["detail"] for each in entry["failures"]}


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_three_thousand_nodes(mode):
    sim = Sim(components=("scheduler",), scheduler=SchedulerOptions(annotations=mode))
    nodes = [make_node(f"node-{number}") for number in range(3000)]
    load(sim, nodes, [make_pod("small", "100m"), make_pod("huge", "100")])
    small, huge = explain(sim, "small", node="node-2999"), explain(sim, "huge")

    assert small["counts"] == {"nodes": 3000, "examined": 780, "feasible": 780}
    assert (small["decision"]["kind"], small["decision"]["ties"]) == ("tie", 779)
    assert small["nodes"][0]["name"] == sim.node_of("small")
    assert small["focus"]["verdict"] == "not examined"
    assert [(each["reason"], each["count"]) for each in huge["reasons"]] == [("Insufficient cpu", 3000)]
    assert huge["reasons"][0]["specifics"][0]["detail"].startswith("96 cpu short")
    assert len(explain(sim, "huge", limit=0)["nodes"]) == 3000
    for name, explained in (("small", small), ("huge", huge)):
        assert len(text_of(explained).splitlines()) < 60
        # `kubectl apply` of the pod as it is stored adds a copy of it to its annotations.
        applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(sim.get(PODS, name))}
        assert sim.patch(PODS, name, {"metadata": {"labels": WEB, "annotations": applied}})["metadata"]["labels"] == WEB


def test_an_empty_cordoned_node_is_named_as_the_minimum(sim):
    rule = {"maxSkew": 1, "topologyKey": HOSTNAME, "whenUnsatisfiable": "DoNotSchedule"}
    constraints = [{**rule, "labelSelector": {"matchLabels": WEB}}]
    pods = [make_pod(f"web-{number}", labels=WEB, topologySpreadConstraints=constraints) for number in range(3)]
    load(sim, [make_node("a"), make_node("b"), make_node("c", unschedulable=True)], pods)
    explained = explain(sim, "web-2")

    assert explained["state"] == "pending"
    assert f"the minimum is {HOSTNAME}=c with 0" in details(explained, "a")["PodTopologySpread"]
    assert explained["suggestions"][0]["text"] == "Uncordon c."


def test_the_selected_node_is_tainted_and_also_short(sim):
    nodes = [make_node("a", "1", labels={"pool": "gpu"}, taints=[TAINT]), make_node("b"), make_node("c")]
    load(sim, nodes, [make_pod("train", "2", nodeSelector={"pool": "gpu"})])
    explained = explain(sim, "train")

    assert sim.events_of("train")[0][1].startswith(
        "0/3 nodes are available: 1 node(s) had untolerated taint(s), "
        "2 node(s) didn't match Pod's node affinity/selector."
    )
    assert [each["name"] for each in explained["nodes"]] == ["a", "b", "c"]
    assert details(explained, "a") == {
        "TaintToleration": "untolerated taint gpu=a100:NoSchedule",
        "NodeResourcesFit": "1 cpu short: the pod asks 2, and 1 of 1 is free",
    }
    assert explained["suggestions"][0]["text"] == (
        "Tolerate the taint gpu=a100:NoSchedule, and lower the pod's cpu request from 2 to 1."
    )


def test_a_placement_names_the_plugin_that_decided_it(sim):
    soft = {"key": "spot", "effect": "PreferNoSchedule"}
    load(sim, [make_node("a"), make_node("big", "64", taints=[soft]), make_node("c", "1")], [make_pod("web", "2")])
    sim.create(make_node("late"))
    explained = explain(sim, "web", node="big")

    assert (explained["decidedBy"], explained["source"]) == ("kubesim", "record")
    assert (explained["decision"]["plugin"], explained["decision"]["runnerUp"]) == ("TaintToleration", "big")
    assert explained["focus"]["scores"]["TaintToleration"] == {"raw": 1, "normalized": 0, "weighted": 0}
    assert explained["nodes"][0]["total"] - explained["focus"]["total"] == explained["decision"]["margin"]
    assert explain(sim, "web", node="c")["focus"]["failuresToday"][0]["detail"].startswith("1 cpu short")
    assert explain(sim, "web", node="late")["focus"]["verdict"] == "absent"
    assert {"Filter", "Score", "Bind"} <= {each["extensionPoint"] for each in explained["timings"]}
    with pytest.raises(ApiError, match='nodes "nowhere" not found'):
        explain(sim, "web", node="nowhere")


def test_a_preemptor_names_its_victims_and_its_earlier_attempts(sim):
    load(sim, [make_node("a"), make_priority_class("high", 9), make_pod("low", "3")])
    load(sim, [make_pod("urgent", "3", priorityClassName="high")])
    explained = explain(sim, "urgent")

    assert explained["preempted"] == [{"namespace": "default", "name": "low", "node": "a", "priority": 0}]
    assert [each["result"] for each in explained["attempts"]] == ["unschedulable", "scheduled"]
    assert explained["decision"]["kind"] == "nominated"


@pytest.mark.parametrize(
    ("priority_class", "cpu", "words"),
    [
        pytest.param("", "3", "no pod there has a priority below", id="no victims"),
        pytest.param("high", "5", "even when empty", id="too large"),
        pytest.param("high", "4", "it would still fail NodeResourcesFit", id="too few victims"),
        pytest.param("polite", "3", "make room on 1 node, but the pod's preemptionPolicy is Never", id="never"),
    ],
)
def test_why_preemption_would_not_help(sim, priority_class, cpu, words):
    classes = [make_priority_class("high", 9), make_priority_class("polite", 9, preemptionPolicy="Never")]
    running = [make_pod("low", "2"), make_pod("peer", "1", priorityClassName="high")]
    load(sim, [make_node("a"), *classes, *running], [make_pod("new", cpu, priorityClassName=priority_class)])
    explained = explain(sim, "new")

    assert explained["preemption"]["helps"] is False
    assert words in text_of(explained, 200)


def test_explaining_changes_no_later_decision_and_no_metric():
    def history(*, curious):
        sim = Sim(components=("scheduler",))
        nodes = [make_node(f"n{n}", zone=f"z{n % 3}", taints=[TAINT] * (n % 7 == 0)) for n in range(130)]
        load(sim, [*nodes, make_priority_class("high", 9)], [make_pod(f"low{n}", "2") for n in range(222)])
        for number in range(6):
            load(sim, [make_pod(f"stuck{number}", "3"), make_pod(f"urgent{number}", "2", priorityClassName="high")])
            load(sim, [make_pod(f"tiny{number}")])
            before, revision = sim.ask("scheduler", "metrics"), sim.server.store.revision
            for name in (f"stuck{number}", f"urgent{number}", f"tiny{number}") if curious else ():
                explain(sim, name, node="n0")
            sim.settle()
            assert (sim.ask("scheduler", "metrics"), sim.server.store.revision) == (before, revision)
        return sim.list(PODS)

    assert history(curious=True) == history(curious=False)


def test_a_dropped_table_is_said_to_be_gone(sim):
    scheduler_of(sim).explainer.history.budget = 30_000
    load(sim, [make_node("a"), make_node("b")], [make_pod(f"web{number}", "100m") for number in range(20)])
    oldest, newest = explain(sim, "web0"), explain(sim, "web19")

    assert (oldest["decidedBy"], oldest["source"], oldest["decision"]) == ("kubesim", "today", None)
    assert "tables are gone" in oldest["caveats"][0]
    assert oldest["attempts"][0]["node"] == sim.node_of("web0")
    assert (newest["source"], newest["caveats"]) == ("record", [])


def test_records_hold_no_view_and_go_with_their_pod(sim):
    load(sim, [make_node("a"), make_node("b"), make_node("c", "1")], [make_pod("web", "2"), make_pod("huge", "9")])
    scheduler, uid = scheduler_of(sim), sim.get(PODS, "web")["metadata"]["uid"]
    history = scheduler.explainer.history
    gc.collect()

    assert history.table(uid).objections
    assert not [each for each in gc.get_objects() if isinstance(each, NodeView) and each.table is scheduler.table]
    sim.delete(PODS, "web")
    sim.settle()
    assert (history.table(uid), history.attempts(uid)) == (None, ())


def test_only_the_latest_attempts_are_kept(sim):
    load(sim, [make_pod("huge", "9")], *([make_node(f"n{number}")] for number in range(8)))
    sim.advance(700)
    attempts = explain(sim, "huge")["attempts"]

    assert [each["message"][:3] for each in attempts] == ["0/4", "0/5", "0/6", "0/7", "0/8"]
    assert attempts[-1]["repeats"] >= 3


def test_after_a_restart_the_scores_are_todays(sim):
    load(sim, [make_node("a"), make_node("b", "8")], [make_pod("web", "3")])
    recorded = explain(sim, "web")
    restart(sim)
    explained = explain(sim, "web")

    assert (explained["decidedBy"], explained["source"]) == ("kubesim", "today")
    assert "no longer has the record" in explained["summary"]
    assert explained["nodes"] == recorded["nodes"]  # The pod does not count against itself.
    assert "Scores, on today's state" in text_of(explained)


@pytest.mark.parametrize(
    ("annotations", "decided_by"), [({}, "creator"), ({RESTORED: "true"}, "import")], ids=["nodeName", "imported"]
)
def test_a_placement_that_was_not_ours(sim, annotations, decided_by):
    load(sim, [make_node("a", taints=[TAINT]), make_node("b")], [annotated(make_pod("web", nodeName="a"), annotations)])
    explained = explain(sim, "web")

    assert (explained["decidedBy"], explained["source"]) == (decided_by, "today")
    assert details(explained, "a").keys() == {"TaintToleration"}


@pytest.mark.parametrize(
    ("pod", "state", "words"),
    [
        ({"schedulingGates": [{"name": "quota"}]}, "gated", "[quota]"),
        ({"schedulerName": "volcano"}, "unclaimed", "No profile has the pod's schedulerName, volcano"),
        ({}, "pending", "The cluster has no nodes."),
    ],
)
def test_a_pod_that_is_not_tried(sim, pod, state, words):
    load(sim, [make_pod("web", **pod)])
    explained = explain(sim, "web")

    assert explained["state"] == state
    assert words in explained["summary"]


REAL = "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint {gpu: a100}. preemption: 0/2 x."


@pytest.mark.parametrize(
    ("cpu", "annotations", "agrees", "words"),
    [
        pytest.param("5", {ORIGINAL_MESSAGE: REAL}, True, "agrees", id="another version's wording"),
        pytest.param("1", {ORIGINAL_MESSAGE: REAL}, False, "it placed the pod on b", id="we place it"),
        pytest.param(
            "5",
            {ORIGINAL_MESSAGE: REAL.replace("cpu", "memory")},
            False,
            '"Insufficient memory" on 0',
            id="other reasons",
        ),
        pytest.param("5", {ORIGINAL_MESSAGE: "no."}, False, "disagrees on why.", id="an unknown form"),
        pytest.param("1", {ORIGINAL_NODE: "a"}, False, "on a, and kubesim on b", id="another node"),
        pytest.param("1", {ORIGINAL_NODE: "b"}, True, "on b too", id="the same node"),
    ],
)
def test_the_real_schedulers_verdict_stands_beside_ours(sim, cpu, annotations, agrees, words):
    load(sim, [make_node("a", taints=[TAINT]), make_node("b")], [annotated(make_pod("web", cpu), annotations)])
    explained = explain(sim, "web")

    assert explained["original"]["agrees"] is agrees
    assert words in text_of(explained, 300)
    assert annotations.get(ORIGINAL_MESSAGE, "") in text_of(explained, 300)


UPSTREAM = {
    "filter-result": '{"a":{"Fit":"passed"},"b":{"Fit":"passed"},"c":{"Fit":"too small"}}',
    "score-result": '{"a":{"Fit":"7"},"b":{"Fit":"3"}}',
    "finalscore-result": '{"a":{"Fit":"140"},"b":{"Fit":"60"}}',
    "selected-node": "a",
}


def handled_elsewhere(sim, results):
    pod = make_pod("web", schedulerName="other")
    pod = sim.create(make_node("a"), annotated(pod, {RESULT_PREFIX + key: text for key, text in results.items()}))
    sim.perform(writes.bind(pod, "a"))
    about = {"kind": "Pod", "namespace": "default", "name": "web", "uid": pod["metadata"]["uid"]}
    event = {
        "reason": "Scheduled",
        "message": "Assigned to a",
        "source": {"component": "other"},
        "involvedObject": about,
    }
    sim.create({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "web.1"}, **event})
    sim.settle()


@pytest.mark.parametrize("components", [(), ("scheduler",)], ids=["without our scheduler", "beside it"])
class TestAnotherSchedulersPod:
    def test_its_annotations_come_first(self, components):
        handled_elsewhere(sim := Sim(components=components), UPSTREAM)
        explained = explain(sim, "web", node="c")

        assert (explained["decidedBy"], explained["source"]) == ("scheduler", "annotations")
        assert [(each["name"], each["total"]) for each in explained["nodes"]] == [("a", 140), ("b", 60), ("c", None)]
        assert explained["focus"]["failures"] == [{"plugin": "Fit", "reason": "too small", "detail": None}]
        assert "from the pod's result annotations" in text_of(explained)

    @pytest.mark.parametrize(
        "results",
        [{}, {"filter-result": "[1", "finalscore-result": '{"a": 3}'}, {**UPSTREAM, "selected-node": "b"}],
        ids=["none", "damaged", "about another placement"],
    )
    def test_else_its_events(self, components, results):
        handled_elsewhere(sim := Sim(components=components), results)
        explained = explain(sim, "web")

        assert (explained["source"], explained["nodes"], explained["caveats"]) == ("events", [], [])
        assert "Scheduled from other: Assigned to a" in text_of(explained)


def test_every_explanation_has_the_documented_keys(sim):
    load(sim, [make_node("a")], [make_pod("web"), make_pod("huge", "9"), make_pod("given", nodeName="a")])
    sim.delete(NODES, "a")
    section = (ROOT / "docs/explanations.md").read_text().partition("## The JSON")[2].partition("\n## ")[0]
    documented = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))))

    for name in ("web", "huge", "given"):
        assert explain(sim, name).keys() == documented


@pytest.mark.parametrize("width", [80, 120])
def test_text_keeps_to_its_width_and_obeys_nothing(sim, width):
    nodes = [make_node(f"{'long-' * 11}{number}", str(number + 1)) for number in range(4)]
    hostile = {ORIGINAL_MESSAGE: "\x1b[2J[bold]red[/bold]\r\u202e"}
    load(sim, nodes, [annotated(make_pod("web", "2"), hostile)])
    text = text_of(explain(sim, "web"), width, timings=True)

    assert max(map(len, text.splitlines())) <= width
    assert r"\x1b[2J[bold]red[/bold]\r\u202e" in text
    assert "Locality" in text
