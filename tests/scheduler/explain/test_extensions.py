"""Profiles, extenders and users' plugins are explained like the defaults."""

from contextlib import closing

import numpy as np

from kubesim.plugins import Plugin, Rejection, Wait
from tests.support.builders import make_node, make_pod
from tests.support.configs import config, result_of, sim_with
from tests.support.explanations import carry_out, explain, load, text_of
from tests.support.extender import FakeExtender


def test_scores_are_weighted_as_in_the_pods_own_profile():
    heavy = {"schedulerName": "heavy", "plugins": {"score": {"enabled": [{"name": "NodeResourcesFit", "weight": 7}]}}}
    sim = sim_with(config(profiles=[{"schedulerName": "default-scheduler"}, heavy]))
    load(sim, [make_node("a"), make_node("b", "8")], [make_pod("web", "2", schedulerName="heavy")])
    explained = explain(sim, "web")
    score = explained["nodes"][0]["scores"]["NodeResourcesFit"]

    assert score["weighted"] == 7 * score["normalized"] > 0
    assert explained["summary"].startswith("The profile heavy placed")


def test_an_extenders_verdicts_are_shown_without_asking_it_again():
    def licensed(request):
        allowed = ["a", "b"] if request["Pod"]["metadata"]["name"] == "web" else []
        return {
            "NodeNames": allowed,
            "FailedNodes": {n: "no licence" for n in request["NodeNames"] if n not in allowed},
        }

    with closing(FakeExtender(filter=licensed, prioritize=lambda _: [{"Host": "b", "Score": 5}])) as extender:
        sim = sim_with(config(extenders=[extender.entry()]))
        load(sim, map(make_node, "abc"), [make_pod("web"), make_pod("refused")])
        asked = len(extender.requests)
        placed, refused = explain(sim, "web"), explain(sim, "refused", node="a")

        assert len(extender.requests) == asked
    assert extender.url in placed["decision"]["plugin"]
    assert [(each["reason"], each["count"]) for each in placed["reasons"]] == [("no licence", 1)]
    assert [(each["reason"], each["count"]) for each in refused["reasons"]] == [("no licence", 3)]
    assert (refused["source"], refused["suggestions"]) == ("record", [])
    assert result_of(sim, "web", "extender-prioritize-result").keys() == {extender.url}
    assert "no licence" in text_of(refused)


class Solitary(Plugin):
    name = "Solitary"

    def filter(self, cycle, nodes):
        self.handle.random.random()
        crowded = np.array([bool(nodes.pods(position)) for position in range(len(nodes))])
        yield Rejection("not alone", crowded, True, lambda position: 1 / 0)


def test_a_users_filter_gets_a_suggestion_and_keeps_its_random_state():
    sim = sim_with(None, Solitary)
    load(sim, [make_node("a"), make_pod("old")], [make_pod("new")])
    random = sim.clients["scheduler"].component.setup.profiles["default-scheduler"].plugins["Solitary"].handle.random
    before, explained = random.getstate(), explain(sim, "new")

    assert random.getstate() == before
    assert "ZeroDivisionError" in explained["nodes"][0]["failures"][0]["detail"]
    carry_out(sim, explained["suggestions"][0])
    assert sim.node_of("new") == "a"


class Broken(Plugin):
    name = "Broken"

    def filter(self, cycle, nodes):
        raise KeyError("rack")


def test_a_plugin_that_raises_is_named():
    sim = sim_with(None, Broken)
    load(sim, [make_node("a")], [make_pod("web")])
    explained = explain(sim, "web")

    assert """Filter plugin "Broken": KeyError: 'rack'""" in explained["summary"]
    assert explained["attempts"][-1]["result"] == "error"
    assert 'plugin="Broken",status="Error"' in sim.ask("scheduler", "metrics")["text"]


class Patient(Plugin):
    name = "Patient"

    def permit(self, cycle, node):
        return Wait(90, finishing=False)


def test_a_pod_that_waits_at_permit():
    sim = sim_with(None, Patient)
    load(sim, [make_node("a")], [make_pod("web")])
    explained = explain(sim, "web")

    assert (explained["state"], explained["node"]) == ("binding", None)
    assert explained["summary"] == "The pod is on its way to a, and waits for Patient."
    sim.advance(91)
    assert result_of(sim, "web", "permit-result-timeout") == {"Patient": "1m30s"}
    assert "timeout" in explain(sim, "web")["attempts"][0]["message"]
