"""The real kube-scheduler says what a configuration becomes, and whether it is refused."""

import json
import socket
import subprocess
from random import Random

import pytest
import yaml

from kubesim.kube.errors import UserError
from kubesim.kube.objects import deep_copy
from kubesim.scheduler.authoring.loading import plugin_classes
from kubesim.scheduler.config.completion import complete
from kubesim.scheduler.config.plugin_sets import DEFAULT_PLUGINS, DROPPED, running_order, score_weights
from kubesim.scheduler.profile import EXTENSION_POINTS
from tests.support.configs import config, named, with_args, with_plugins
from tests.support.programs import program

CLASSES, _ = plugin_classes((), ())
FIT, BALANCE, SPREAD = "NodeResourcesFit", "NodeResourcesBalancedAllocation", "PodTopologySpread"
ZONES = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
NEWER = ("SchedulingGates", "DynamicResources", "VolumeBinding")  # in 1.34 at points where 1.25 lacks them
GPU = {"name": "example.com/gpu", "ignoredByScheduler": True}
URL = "http://127.0.0.1:1"  # never called: only the configuration is read


@pytest.fixture
def reference(tmp_path):
    def run(configuration, *, old=False):
        """The completed configuration, or None if it is refused; and the log."""
        given, written = tmp_path / "given.json", tmp_path / "written.yaml"
        given.write_text(json.dumps(configuration))
        with socket.socket() as nobody:
            nobody.bind(("127.0.0.1", 0))
            flags = f"--config={given}", f"--write-config-to={written}", "--secure-port=0", "-v=2"
            master = f"--master=http://127.0.0.1:{nobody.getsockname()[1]}"
            done = subprocess.run([program("kube-scheduler", old=old), *flags, master], capture_output=True, text=True)
        return yaml.safe_load(written.read_text()) if done.returncode == 0 else None, done.stderr

    return run


def ratio(*points):
    shape = [{"utilization": utilization, "score": score} for utilization, score in points]
    return with_args(
        FIT, scoringStrategy={"type": "RequestedToCapacityRatio", "requestedToCapacityRatio": {"shape": shape}}
    )


def required(**expression):
    terms = {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}
    return with_args("NodeAffinity", addedAffinity={"requiredDuringSchedulingIgnoredDuringExecution": terms})


@pytest.mark.parametrize(
    "configuration",
    [
        config(),
        config(profiles=[], parallelism=None, enableProfiling=False, delayCacheUntilActive=True),
        config(percentageOfNodesToScore=30, podMaxBackoffSeconds=60, leaderElection={"leaderElect": False}),
        config(profiles=[{"schedulerName": "a", "percentageOfNodesToScore": 0}, {"schedulerName": "b"}]),
        config(extenders=[{"urlPrefix": URL, "filterVerb": "f", "ignorable": False, "managedResources": [GPU]}]),
        with_args(FIT, scoringStrategy={"type": "MostAllocated", "resources": [{"name": "cpu", "weight": 0}]}),
        with_args(FIT, ignoredResources=["a.b/c"], ignoredResourceGroups=["a.b"]),
        ratio((0, 10), (100, 0)),
        with_args(BALANCE, resources=named("cpu", "a.b/c")),
        with_args("DefaultPreemption", minCandidateNodesAbsolute=0),
        with_args("InterPodAffinity", hardPodAffinityWeight=0),
        with_args(SPREAD, defaultingType="List", defaultConstraints=[ZONES]),
        with_args("NodePorts", anything=1),
        with_args("Unknown", anything=1),
        required(key="size", operator="Gt", values=["3"]),
        with_plugins(score={"disabled": named("Unknown")}),
        with_plugins(multiPoint={"disabled": named("NodeName", FIT, SPREAD), "enabled": named(FIT, "NodePorts")}),
        with_plugins(multiPoint={"enabled": [{"name": "ImageLocality", "weight": -1}]}),
    ],
)
def test_a_configuration_is_completed_as_kube_scheduler_does(reference, configuration):
    expected, log = reference(configuration)
    assert expected, log
    ours = complete(configuration, CLASSES).document
    assert ours == expected
    assert complete(deep_copy(ours), CLASSES).document == ours


ARGS = "profiles[0].pluginConfig[0].args"
TERM = f"{ARGS}.addedAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0]"


@pytest.mark.parametrize(
    ("configuration", "field"),
    [
        (config("v1beta1"), "apiVersion"),
        (config(kind="Policy"), "kind"),
        (config(parallelism=0), "parallelism"),
        (config(parallelism="3"), "parallelism"),
        (config(parallelism=2**31), "parallelism"),
        (config(percentageOfNodesToScore=101), "percentageOfNodesToScore"),
        (config(podInitialBackoffSeconds=0), "podInitialBackoffSeconds"),
        (config(podInitialBackoffSeconds=11), "podMaxBackoffSeconds"),
        (config(profile=[]), "profile"),
        (config(healthzBindAddress=""), "healthzBindAddress"),
        (config(profiles=[{}, {"schedulerName": "b"}]), "profiles[0].schedulerName"),
        (config(profiles=[{"schedulerName": "a"}] * 2), "profiles[1].schedulerName"),
        (config(profiles=[{"pluginConfig": named(FIT, FIT)}]), "profiles[0].pluginConfig[1]"),
        (
            config(
                profiles=[
                    {"schedulerName": "a"},
                    {"schedulerName": "b", "plugins": {"queueSort": {"enabled": named("PrioritySort")}}},
                ]
            ),
            "profiles[1].plugins.queueSort",
        ),
        (config(extenders=[{"urlPrefix": URL, "prioritizeVerb": "p"}]), "extenders[0].weight"),
        (config(extenders=[{"urlPrefix": URL, "bindVerb": "b"}] * 2), "extenders"),
        (config(extenders=[{"urlPrefix": URL, "httpTimeout": 30}]), "extenders[0].httpTimeout"),
        (config(extenders=[{"managedResources": named("cpu")}]), "extenders[0].managedResources[0].name"),
        (config(extenders=[{"managedResources": [GPU]}] * 2), "extenders[1].managedResources[0].name"),
        (with_plugins(filter={"enabled": named("NodeResourceFit")}), "profiles[0].plugins.filter.enabled[0].name"),
        (with_plugins(filter={"enabled": named("ImageLocality")}), "profiles[0].plugins.filter.enabled[0].name"),
        (with_plugins(score={"enabled": named(FIT, FIT)}), "profiles[0].plugins.score.enabled[1].name"),
        (with_plugins(multiPoint={"enabled": named(FIT, FIT)}), "profiles[0].plugins.multiPoint.enabled[1].name"),
        (with_plugins(score={"enabled": [{"name": FIT, "weight": -5}]}), "profiles[0].plugins.score"),
        (with_plugins(queueSort={"disabled": named("*")}), "profiles[0].plugins.queueSort"),
        (with_plugins(bind={"disabled": named("*")}), "profiles[0].plugins.bind"),
        (with_args(FIT, strategy={}), f"{ARGS}.strategy"),
        (with_args(FIT, kind="Other"), f"{ARGS}.kind"),
        (with_args(FIT, scoringStrategy={}), f"{ARGS}.scoringStrategy.type"),
        (with_args(FIT, ignoredResourceGroups=["a/b"]), f"{ARGS}.ignoredResourceGroups[0]"),
        (ratio(), f"{ARGS}.scoringStrategy.requestedToCapacityRatio.shape"),
        (ratio((5, 1), (5, 2)), f"{ARGS}.scoringStrategy.requestedToCapacityRatio.shape[1].utilization"),
        (ratio((5, 11)), f"{ARGS}.scoringStrategy.requestedToCapacityRatio.shape[0].score"),
        (with_args(BALANCE, resources=[{"name": "cpu", "weight": 2}]), f"{ARGS}.resources[0].weight"),
        (with_args("DefaultPreemption", minCandidateNodesAbsolute=-1), f"{ARGS}.minCandidateNodesAbsolute"),
        (with_args("InterPodAffinity", hardPodAffinityWeight=101), f"{ARGS}.hardPodAffinityWeight"),
        (with_args("VolumeBinding", shape=[{"utilization": 1}]), f"{ARGS}.shape"),
        (with_args("DynamicResources", filterTimeout="-1s"), f"{ARGS}.filterTimeout"),
        (with_args(SPREAD, defaultConstraints=[ZONES]), f"{ARGS}.defaultingType"),
        (with_args(SPREAD, defaultingType="List", defaultConstraints=[ZONES] * 2), f"{ARGS}.defaultConstraints[1]"),
        (required(key="a", operator="In"), f"{TERM}.values"),
        (required(key="a", operator="Gt", values=["x"]), f"{TERM}.values[0]"),
    ],
)
def test_what_kube_scheduler_refuses_is_refused_by_its_field(reference, configuration, field):
    assert reference(configuration)[0] is None
    with pytest.raises(UserError) as refusal:
        complete(configuration, CLASSES)
    assert [each.field for each in refusal.value.problems] == [field]


def random_plugin_sets(random, points):
    def some(names):
        return random.sample(names, random.randint(0, min(3, len(names))))

    sets = {}
    for point in points:
        names = [name for name, its in DEFAULT_PLUGINS.items() if point in (*its, "multiPoint")]
        names = [name for name in names if name not in ("PrioritySort", "DefaultBinder")]
        everything = ["*"] if point != "multiPoint" and random.random() < 0.2 else []
        enabled = [{"name": name, "weight": random.choice((0, 1, 7))} for name in some(names)]
        sets[point] = {"enabled": enabled, "disabled": named(*everything, *some(names))}
    return sets


@pytest.mark.parametrize("seed", range(12))
def test_plugins_run_in_kube_schedulers_order_with_its_weights(reference, seed):
    points = "multiPoint", "preEnqueue", "preFilter", "filter", "postFilter", "preScore", "score", "reserve"
    configuration = with_plugins(**random_plugin_sets(Random(seed), points))
    line = next(each for each in reference(configuration)[1].splitlines() if "with those plugins" in each)
    theirs = {point.lower(): each["Enabled"] or [] for point, each in json.loads(line.split("Plugins=")[1]).items()}
    sets = complete(configuration, CLASSES).document["profiles"][0]["plugins"]
    for point in EXTENSION_POINTS:
        assert running_order(sets, point, CLASSES) == [each["Name"] for each in theirs[point.lower()]], point
    weights = score_weights(sets, CLASSES, "")
    assert [weights[each["Name"]] for each in theirs["score"]] == [each["Weight"] for each in theirs["score"]]


@pytest.mark.parametrize("seed", range(4))
def test_v1beta2_keeps_its_own_order_and_weights(reference, seed):
    sets = random_plugin_sets(Random(seed), ("multiPoint", "filter", "score"))
    for each in sets.values():
        each["enabled"] = [entry for entry in each["enabled"] if entry["name"] not in NEWER]
    configuration = with_plugins("v1beta2", **sets)
    theirs = reference(configuration, old=True)[0]["profiles"][0]["plugins"]
    ours = complete(configuration, CLASSES).document["profiles"][0]["plugins"]
    filters = [each["name"] for each in theirs["filter"].get("enabled", ()) if each["name"] not in DROPPED]
    assert [name for name in running_order(ours, "filter", CLASSES) if name not in NEWER] == [
        name for name in filters if name not in NEWER
    ]
    weights = score_weights(ours, CLASSES, "")
    assert {name: weights[name] for name in running_order(ours, "score", CLASSES) if name not in NEWER} == {
        each["name"]: each["weight"] or 1 for each in theirs["score"].get("enabled", ())
    }


def test_v1beta3_has_the_weights_of_v1_and_is_warned_of_dropped_plugins(reference):
    configuration = with_plugins("v1beta3", score={"enabled": named("SelectorSpread")})
    theirs = reference(configuration, old=True)[0]["profiles"][0]["plugins"]["multiPoint"]["enabled"]
    ours = complete(configuration, CLASSES)
    assert ours.document == complete(config(), CLASSES).document
    enabled = ours.document["profiles"][0]["plugins"]["multiPoint"]["enabled"]
    assert [each for each in enabled if each["weight"]] == [each for each in theirs if each["weight"]]
    assert ours.warnings == [
        "profiles[0].plugins.score.enabled[0]: SelectorSpread is left out: "
        "Kubernetes 1.34 has dropped it for PodTopologySpread"
    ]
