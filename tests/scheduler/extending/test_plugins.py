import ast
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from kubesim import plugins
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import condition_of
from kubesim.plugins import (
    CONFIG_MAPS,
    NODES,
    PODS,
    SKIP,
    NodePlugin,
    OnlyNodes,
    Plugin,
    Refusal,
    Rejection,
    Wait,
    node_numbers,
    pod_totals,
    writes,
)
from kubesim.scheduler.options import SchedulerOptions
from kubesim.scheduler.scheduler import scheduler_factory
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.configs import config, named, reconfigure, result_of, sim_with, with_plugins
from tests.support.live import ROOT, Live

EXAMPLE = ROOT / "examples/node_number"


def enabling(name, args=None, **points):
    sets = {"multiPoint": {"enabled": named(name)}, **points}
    return config(profiles=[{"plugins": sets, "pluginConfig": [{"name": name, "args": args}]}])


def config_map(**data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "policy"}, "data": data}


def test_the_example_runs_under_up(tmp_path):
    flags = "--plugin", EXAMPLE / "node_number.py", "--scheduler-config", EXAMPLE / "config.yaml"
    with Live(tmp_path, "--no-controllers", *flags) as live:
        for number in range(4):
            live.call("POST", "/api/v1/nodes", make_node(f"node-{number}"))
        for number in range(4):
            live.call("POST", "/api/v1/namespaces/default/pods", make_pod(f"pod-{number}"))
        live.settle()
        pods = live.call("GET", "/api/v1/pods")["items"]
    assert [pod["spec"]["nodeName"] for pod in pods] == [f"node-{number}" for number in range(4)]


def test_the_example_takes_its_argument_and_shows_in_the_results():
    sim = sim_with(enabling("NodeNumber", {"reverse": True}), plugin_files=(EXAMPLE / "node_number.py",))
    sim.create(make_node("n1"), make_node("n2"), make_pod("p1"))
    sim.settle()
    assert [each["NodeNumber"] for each in result_of(sim, "p1", "score-result").values()] == ["0", "100"]
    with pytest.raises(ApiError, match=r'args.revers: Forbidden: unknown field; did you mean "reverse"'):
        reconfigure(sim, enabling("NodeNumber", {"revers": True}))
    with pytest.raises(ApiError, match=r'args.reverse: Invalid value: "yes": must be true or false'):
        reconfigure(sim, enabling("NodeNumber", {"reverse": "yes"}))


def test_the_manual_shows_the_example_and_names_the_whole_interface():
    manual = (ROOT / "docs/plugins.md").read_text()
    assert (EXAMPLE / "node_number.py").read_text() in manual
    assert [name for name in plugins.__all__ if not re.search(rf"`{name}\b", manual)] == []


def test_the_shipped_plugins_import_only_the_public_module():
    for path in (ROOT / "scheduler/shipped").glob("[!_]*.py"):
        imports = [each.module for each in ast.walk(ast.parse(path.read_text())) if isinstance(each, ast.ImportFrom)]
        assert [each for each in imports if each.startswith("kubesim")] == ["kubesim.plugins"]


@pytest.mark.parametrize(("mode", "scores"), [("Least", ["100", "66", "0"]), ("Most", ["0", "33", "100"])])
def test_node_resources_allocatable(mode, scores):
    sim = sim_with(enabling("NodeResourcesAllocatable", {"mode": mode, "resources": [{"name": "cpu", "weight": 1}]}))
    sim.create(make_node("a", "2"), make_node("b", "4"), make_node("c", "8"), make_pod("p"))
    sim.settle()
    assert [each["NodeResourcesAllocatable"] for each in result_of(sim, "p", "finalscore-result").values()] == scores
    with pytest.raises(ApiError, match=r"pluginConfig\[0\].args: .*resources\[0\] must be a name and a positive"):
        reconfigure(sim, enabling("NodeResourcesAllocatable", {"resources": named("cpu")}))


STEPS = "pre_enqueue sort_key pre_filter filter pre_score score normalize_score reserve permit pre_bind bind post_bind"
ONLY_OURS = {"queueSort": {"disabled": named("PrioritySort")}, "bind": {"disabled": named("DefaultBinder")}}


def test_a_plugin_can_extend_every_point():
    calls = []
    results = {
        "sort_key": lambda *_: (0, "a"),
        "filter": lambda cycle, nodes: [Rejection("too big", np.full(len(nodes), cycle.pod.name == "big"))],
        "score": lambda _, nodes: [500, 1000],
        "normalize_score": lambda _, nodes, scores: plugins.scale_to_best(scores),
        "bind": lambda cycle, node: writes.bind(cycle.pod.obj, node),
    }

    def method(name):
        return lambda _, *arguments: calls.append(name) or results.get(name, lambda *_: None)(*arguments)

    everywhere = type("Everywhere", (Plugin,), {name: method(name) for name in (*STEPS.split(), "post_filter")})
    sim = sim_with(enabling("Everywhere", **ONLY_OURS), everywhere)
    sim.create(make_node("a"), make_node("b"), make_pod("p"))
    sim.settle()
    assert (sim.node_of("p"), calls) == ("b", STEPS.split())
    sim.create(make_pod("big"))
    sim.settle()
    assert calls[-2:] == ["filter", "post_filter"]
    assert sim.message_of("big").startswith("0/2 nodes are available: 2 too big.")


class OnePodEach(NodePlugin):
    def filter_node(self, cycle, node):
        return Refusal("taken", resolvable=True) if node.pods else None


class OnePodEachInBulk(Plugin):
    def filter(self, cycle, nodes):
        yield Rejection("taken", pod_totals(nodes, self.one) > 0, resolvable=True)

    def one(self, pod):
        return 1


@pytest.mark.parametrize("plugin", [OnePodEach, OnePodEachInBulk])
def test_a_filter_takes_part_in_preemption(plugin):
    sim = sim_with(None, plugin)
    sim.create(make_node("a"), make_priority_class("high", 10), make_pod("first"), make_pod("second"))
    sim.settle()
    assert sim.message_of("second").startswith("0/1 nodes are available: 1 taken.")
    sim.create(make_pod("urgent", priorityClassName="high"))
    sim.settle()
    assert (sim.get(PODS, "first"), sim.node_of("urgent")) == (None, "a")


class Directed(Plugin):
    watches = retry_on = (CONFIG_MAPS,)
    node = None

    def observe(self, change):
        self.node = change.new and change.new["data"]["node"]

    def pre_filter(self, cycle):
        return OnlyNodes([self.node]) if self.node else Refusal("no policy")


def test_a_plugin_watches_another_kind_and_is_told_of_what_exists_when_it_starts():
    sim = sim_with(None, Directed)
    sim.create(make_node("a"), make_node("b"), make_pod("p"))
    sim.settle()
    sim.create(config_map(node="b"))
    sim.settle()
    reconfigure(sim, {**enabling("Directed"), "parallelism": 1})
    sim.create(make_pod("q"))
    sim.settle()
    assert (sim.node_of("p"), sim.node_of("q")) == ("b", "b")


def failure_of(sim, pod="p"):
    sim.settle()
    condition = condition_of(sim.get(PODS, pod), "PodScheduled")
    assert condition["reason"] == "SchedulerError"
    return condition["message"]


def test_a_failure_to_observe_fails_attempts_until_the_object_is_mended():
    sim = sim_with(None, Directed)
    sim.create(make_node("a"), config_map(other="a"), make_pod("p"))
    place = f"{__file__}:{Directed.observe.__code__.co_firstlineno + 1}"
    assert failure_of(sim) == (
        f"running Observe plugin \"Directed\": KeyError: 'node' ({place}), on ConfigMap default/policy"
    )
    sim.patch(CONFIG_MAPS, "policy", {"data": {"node": "a"}})
    sim.advance(10)
    assert sim.node_of("p") == "a"


def with_one_bad_pod(plugin, **points):
    sim = sim_with(enabling(plugin.name, **points), plugin)
    sim.create(make_node("a"), make_node("b"), make_pod("p"), make_pod("good"))
    message = failure_of(sim)
    assert sim.node_of("good")
    return message


def misbehaving_at(step, misbehave):
    def method(self, subject, *others):
        if getattr(subject, "pod", subject).name == "p":
            return misbehave()
        return {"score": [0, 0], "normalize_score": [0, 0], "sort_key": (0,), "bind": SKIP}.get(step)

    plugin = type("Faulty", (Plugin,), {"score": lambda *_: [0, 0], step: method})
    points = {"queueSort": ONLY_OURS["queueSort"]} if step == "sort_key" else {}
    return with_one_bad_pod(plugin, **points, **({"bind": {"enabled": named("Faulty")}} if step == "bind" else {}))


@pytest.mark.parametrize("step", STEPS.split()[:-1])
@pytest.mark.parametrize("fault", [lambda: {}["key"], lambda: sys.exit("key")])
def test_an_exception_fails_that_attempt_and_names_its_line(step, fault):
    message = misbehaving_at(step, fault)
    place = re.escape(f"({__file__}:{fault.__code__.co_firstlineno})")
    assert re.fullmatch(rf"running \w+ plugin \"Faulty\": (KeyError: 'key'|SystemExit: key) {place}", message)


@pytest.mark.parametrize(
    ("step", "result", "complaint"),
    [
        *((step, True, "it must return") for step in STEPS.split()[:-1]),
        ("sort_key", (None,), "a tuple of numbers and strings"),
        ("pre_filter", OnlyNodes("a"), "it must return"),
        ("pre_filter", Refusal(3), "it must return"),
        ("filter", [Rejection("x", [True])], "one True or False for each of the 2 nodes"),
        ("filter", [Rejection("x", [0, 1])], "one True or False for each of the 2 nodes"),
        ("score", [0.5, 1], "one whole number for each of the 2 nodes"),
        ("score", [float("nan"), 1], "one whole number for each of the 2 nodes"),
        ("score", [0, 101], "from 0 to 100 after normalize_score, and node b got 101"),
        ("permit", Wait(float("nan")), "it must return"),
        ("bind", None, "a Write or SKIP, not None"),
    ],
)
def test_a_wrong_result_fails_that_attempt(step, result, complaint):
    message = misbehaving_at(step, lambda: result)
    assert complaint in message
    assert re.search(rf'plugin "Faulty": .*\({re.escape(__file__)}:\d+\)$', message)


def test_a_node_plugins_wrong_result_names_its_own_method():
    class Chatty(NodePlugin):
        def filter_node(self, cycle, node):
            return "no" if cycle.pod.name == "p" else None

    line = Chatty.filter_node.__code__.co_firstlineno
    assert with_one_bad_pod(Chatty).endswith(f"a Refusal or None, not 'no' ({__file__}:{line})")


def test_an_exception_after_the_outcome_is_only_logged(caplog):
    sim = sim_with(None, type("Late", (Plugin,), {"post_bind": lambda *_: 1 / 0}))
    sim.create(make_node("a"), make_pod("p"))
    sim.settle()
    assert sim.node_of("p") == "a"
    assert 'running PostBind plugin "Late": ZeroDivisionError' in caplog.text


def rack_of(node):
    return int(node.labels["rack"])


class HighestRack(Plugin):
    def score(self, cycle, nodes):
        return node_numbers(nodes, rack_of)


def test_a_column_that_fails_on_a_new_node_fails_attempts_and_not_the_scheduler():
    sim = sim_with(None, HighestRack)
    sim.create(make_node("a", labels={"rack": "1"}), make_node("b", labels={"rack": "50"}), make_pod("first"))
    sim.settle()
    sim.create(make_node("c"), make_pod("p"))
    assert failure_of(sim).endswith(f"KeyError: 'rack' ({__file__}:{rack_of.__code__.co_firstlineno + 1})")
    sim.patch(NODES, "c", {"metadata": {"labels": {"rack": "99"}}})
    sim.advance(10)
    assert (sim.node_of("first"), sim.node_of("p")) == ("b", "c")


class Picky(Plugin):
    def __init__(self, args, handle):
        self.limit = args["limit"]

    def pre_filter(self, cycle):
        return None


def test_an_exception_in_the_constructor_refuses_that_configuration():
    sim = sim_with(enabling("Picky", {"limit": 1}), Picky)
    with pytest.raises(ApiError) as refusal:
        reconfigure(sim, enabling("Picky"))
    place = f"{__file__}:{Picky.__init__.__code__.co_firstlineno + 1}"
    assert refusal.value.message.endswith(f"initializing plugin \"Picky\": KeyError: 'limit' ({place})")
    with pytest.raises(UserError, match=r"profiles\[0\].pluginConfig\[0\].args: .*KeyError: 'limit'"):
        sim_with(enabling("Picky"), Picky)


@pytest.mark.parametrize("attribute", ["name", "watches", "retry_on"])
def test_a_constructor_that_spoils_a_declaration_refuses_the_configuration(attribute):
    spoiler = type("Spoiler", (Picky,), {"__init__": lambda self, *_: setattr(self, attribute, "pods")})
    with pytest.raises(UserError, match=f"`{attribute}` must"):
        sim_with(None, spoiler)


HEAD = "from kubesim.plugins import PODS, Plugin\n"
BODY = "    def pre_filter(self, cycle): pass\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef broken(:\n", r"could not be loaded: SyntaxError: .*mine.py:2\)"),
        ("\n\nimport absent_module\n", r"could not be loaded: ModuleNotFoundError: .*mine.py:3\)"),
        ("raise SystemExit(0)", "could not be loaded: SystemExit"),
        (HEAD, "defines no plugin: it has no subclass of Plugin"),
        (HEAD + "class Mine(Plugin):\n    def prefilter(self): pass", "Mine overrides no extension point"),
        (HEAD + "class NodeName(Plugin):\n" + BODY, "the name NodeName is taken"),
        (HEAD + "class Mine(Plugin):\n    defaults = {'a': {1}}\n" + BODY, "`defaults` must be a dict of JSON"),
        (HEAD + "class Mine(Plugin):\n    watches = PODS\n" + BODY, "`watches` must be a tuple of Resources"),
    ],
)
def test_a_bad_plugin_file_is_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "mine.py").write_text(text)
    with pytest.raises(UserError, match=f"^{re.escape(str(path))}.*{message}"):
        scheduler_factory(SchedulerOptions(plugin_files=(path,)))


def test_an_installed_package_brings_its_plugins_and_a_broken_one_is_left_out(tmp_path, monkeypatch, caplog):
    (tmp_path / "refusing_plugins.py").write_text(
        "from kubesim.plugins import Plugin, Refusal\n"
        "class Refusing(Plugin):\n"
        "    def pre_filter(self, cycle): return Refusal('not today')\n"
    )
    (info := tmp_path / "refusing-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: refusing\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[kubesim.plugins]\ngood = refusing_plugins:Refusing\nbad = absent_module\n")
    monkeypatch.syspath_prepend(tmp_path)
    sim = sim_with(enabling("Refusing"))
    sim.create(make_node("a"), make_pod("p"))
    sim.settle()
    assert "not today" in sim.message_of("p")
    assert "left out: the entry point bad = absent_module: ModuleNotFoundError" in caplog.text


def test_a_configuration_cannot_load_code(sim, tmp_path, monkeypatch):
    (path := tmp_path / "unasked.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in (str(path), "unasked", "unasked:Plugin"):
        with pytest.raises(ApiError, match="no plugin has this name"):
            reconfigure(sim, with_plugins(multiPoint={"enabled": named(name)}))
    assert not Path(tmp_path / "ran").exists()
