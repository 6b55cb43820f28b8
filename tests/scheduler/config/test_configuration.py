import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import deep_copy
from kubesim.kube.resources import PODS
from kubesim.scheduler.options import SchedulerOptions
from kubesim.scheduler.scheduler import scheduler_factory
from kubesim.simulation.configuration import store_configuration
from tests.support.builders import make_node, make_pod
from tests.support.configs import config, named, reconfigure, result_of, sim_with, with_args, with_plugins
from tests.support.live import ROOT
from tests.support.sim import Sim

PACKING = with_args("NodeResourcesFit", scoringStrategy={"type": "MostAllocated"})
DEFAULT = yaml.safe_load((ROOT / "tools/conformance/scheduling/default-config.yaml").read_text())


def running(sim):
    return sim.ask("scheduler", "configuration")


def one_busy_node_and_one_idle(sim):
    sim.create(make_node("busy"), make_node("idle"), make_pod("old", "2", "8Gi", nodeName="busy"))


def test_the_default_is_kube_schedulers(sim):
    assert running(sim) == DEFAULT


def test_a_change_takes_effect_and_a_reset_undoes_it(sim):
    reconfigure(sim, PACKING)
    one_busy_node_and_one_idle(sim)
    sim.create(make_pod("p", "1", "4Gi"))
    sim.settle()
    assert sim.node_of("p") == "busy"
    sim.server.reset()
    assert running(sim) == DEFAULT


def test_a_misspelt_plugin_is_refused_by_name_and_the_next_pod_is_scheduled(sim):
    with pytest.raises(ApiError) as refusal:
        reconfigure(sim, with_plugins(filter={"enabled": named("NodeResourceFit")}))
    assert refusal.value.message == (
        "the scheduler configuration is invalid: profiles[0].plugins.filter.enabled[0].name: "
        'Invalid value: "NodeResourceFit": no plugin has this name; did you mean "NodeResourcesFit"?'
    )
    sim.create(make_node("a"), make_pod("p"))
    sim.settle()
    assert sim.node_of("p") == "a"


@pytest.mark.parametrize(
    ("configuration", "hint"),
    [
        (config(percentageOfNodeToScore=5), 'did you mean "percentageOfNodesToScore"?'),
        (with_plugins(prefilter={}), 'did you mean "preFilter"?'),
        (with_args("NodeResourcesFit", scoringStrategy={"type": "MostAlocated"}), 'did you mean "MostAllocated"?'),
        (with_plugins(score={"enabled": named("NodeResourcesMostAllocated")}), "scoringStrategy MostAllocated"),
        (with_plugins(score={"enabled": named("Mine")}), "--plugin FILE"),
        (config(profiles=[{"schedulerName": str(n)} for n in range(300)]), "at most 256 items"),
    ],
)
def test_a_refusal_points_the_way(sim, configuration, hint):
    with pytest.raises(ApiError) as refusal:
        reconfigure(sim, configuration)
    assert hint in refusal.value.message


@pytest.mark.parametrize(
    ("configuration", "warning"),
    [
        (with_plugins(score={"disabled": named("ImageLocalty")}), 'did you mean "ImageLocality"?'),
        (with_args("NodeResourceFit", scoringStrategy={}), 'did you mean "NodeResourcesFit"?'),
        (with_args("Coscheduling"), "the profile does not enable it"),
        (with_plugins(multiPoint={"enabled": named("EBSLimits")}), "has dropped it for NodeVolumeLimits"),
        (with_plugins("v1beta2", multiPoint={"disabled": named("*")}), "does nothing in v1beta2"),
        (with_plugins(preFilter={"disabled": named("NodePorts")}), "kube-scheduler would fail pods"),
    ],
)
def test_what_is_accepted_but_does_nothing_gets_a_warning(sim, configuration, warning):
    [only] = reconfigure(sim, configuration)["warnings"]
    assert warning in only


def test_each_profile_schedules_its_own_pods_including_those_already_pending(sim):
    one_busy_node_and_one_idle(sim)
    sim.create(make_pod("packed", "1", "4Gi", schedulerName="packer"))
    sim.settle()
    assert sim.node_of("packed") is None
    profiles = [{"schedulerName": "default-scheduler"}, {"schedulerName": "packer", **PACKING["profiles"][0]}]
    reconfigure(sim, config(profiles=profiles))
    sim.create(make_pod("spread", "1", "4Gi"))
    sim.settle()
    assert (sim.node_of("packed"), sim.node_of("spread")) == ("busy", "idle")


def test_a_rejected_pod_is_retried_under_a_new_configuration_and_left_when_its_profile_goes(sim):
    sim.create(make_node("a", unschedulable=True), make_pod("p"))
    sim.settle()
    lenient = {"plugins": {"filter": {"disabled": named("*")}}}
    reconfigure(sim, config(profiles=[{"schedulerName": "other", **lenient}]))
    sim.advance(1000)
    assert sim.node_of("p") is None
    reconfigure(sim, config(profiles=[lenient]))
    sim.settle()
    assert sim.node_of("p") == "a"


@pytest.mark.parametrize(("overall", "own", "scored"), [(0, None, 100), (80, None, 160), (80, 60, 120), (80, 0, 100)])
def test_a_profiles_percentage_of_nodes_wins_over_the_global_one(overall, own, scored):
    sim = sim_with(config(percentageOfNodesToScore=overall, profiles=[{"percentageOfNodesToScore": own}]))
    sim.create(*(make_node(f"n{n}") for n in range(200)), make_pod("p"))
    sim.settle()
    assert sim.clients["scheduler"].component.placer.next_start == scored


def test_weights_reach_the_scores():
    sim = sim_with(with_plugins(score={"disabled": named("*"), "enabled": [{"name": "TaintToleration", "weight": 7}]}))
    sim.create(make_node("a"), make_node("b"), make_pod("p"))
    sim.settle()
    assert result_of(sim, "p", "finalscore-result") == {node: {"TaintToleration": "700"} for node in "ab"}


def test_a_stored_configuration_that_this_scheduler_cannot_run_leaves_the_old_one(sim, caplog):
    store_configuration(sim.server.store, with_plugins(score={"enabled": named("Mine")}))
    sim.create(make_node("a"), make_pod("p"))
    sim.settle()
    assert (sim.get(PODS, "p")["spec"]["nodeName"], running(sim)) == ("a", DEFAULT)
    assert '"Mine"' in caplog.text


def places_in(value, path=()):
    yield path
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        yield from places_in(item, (*path, key))


RICH = deep_copy(DEFAULT) | {"extenders": [{"urlPrefix": "", "managedResources": named("a.b/c"), "tlsConfig": {}}]}
RICH["profiles"][0]["plugins"]["multiPoint"]["enabled"][:] = named("Coscheduling", "NodeResourcesAllocatable")
RICH["profiles"][0]["plugins"]["queueSort"] = {"disabled": named("PrioritySort")}
ODD = [None, True, -1, 0, 2**63, 1.5, "", "*", "x", "NodeName", [], [None], [[]], [{}], {}, {"name": None}]


@given(st.sampled_from(list(places_in(RICH))[1:]), st.sampled_from(ODD))
def test_any_value_anywhere_is_refused_by_field_or_schedules(path, value):
    holder = configuration = deep_copy(RICH)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    sim = Sim()
    try:
        completed = reconfigure(sim, configuration)["configuration"]
    except ApiError as refusal:
        assert refusal.code == 422
        assert all(each["field"] for each in refusal.details["causes"])
        return
    assert reconfigure(sim, completed)["configuration"] == completed
    sim.create(
        make_node("a"), make_node("b"), make_pod("p", "1", schedulerName=completed["profiles"][0]["schedulerName"])
    )
    sim.settle()
    assert sim.node_of("p")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(yaml.dump(PACKING).encode(), id="yaml"),
        pytest.param(json.dumps(PACKING, indent="\t").encode(), id="json with tabs"),
        pytest.param(yaml.dump(PACKING).replace("\n", "\r\n").encode("utf-8-sig"), id="from Notepad"),
        pytest.param(yaml.dump(PACKING).encode("utf-16"), id="from PowerShell"),
        pytest.param(yaml.dump_all([None, PACKING, config()]).encode(), id="the first of several documents"),
    ],
)
def test_a_file_is_read(tmp_path, text):
    (path := tmp_path / "config.yaml").write_bytes(text)
    assert running(sim_with(config_file=path)) == running(sim_with(PACKING))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it holds no KubeSchedulerConfiguration"),
        ("a: [", "line 2: "),
        ("profiles: []", "apiVersion: Required value"),
        (yaml.dump(config()) + "parallelism: 1\nparallelism: 2", 'line 4: the key "parallelism" is repeated'),
        (yaml.dump(config(parallelism=0)), "parallelism: Invalid value: 0"),
        ("#" * 4 * 2**20, "larger than 3 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, text, message):
    (path := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(UserError) as refusal:
        scheduler_factory(SchedulerOptions(config_file=path))
    assert str(refusal.value).startswith(f"{path}: {message}")
