import json
import os
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.errors import UserError
from kubesim.kube.names import ZONE
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.reports import duration_text
from kubesim.simulation.scenarios.fields import seconds_in
from kubesim.simulation.scenarios.scenario import read_scenario
from kubesim.simulation.sources.items import Item
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.live import kubesim
from tests.support.scenarios import CONFIGURATION, PACKING, answer, create, deployment, dumped, scenario, write

NODES = [make_node("a"), make_node("b")]
POD = make_pod("p", "1")


@pytest.fixture
def run(tmp_path):
    def run(*documents, flags=(), status=0):
        return answer("run", "-f", write(tmp_path / "in.json", *documents), *flags, status=status)

    return run


def places(result):
    return {pod["name"]: pod["node"] for pod in result["pods"]}


def budget(app, **spec):
    spec = {"selector": {"matchLabels": {"app": app}}, **spec}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app}, "spec": spec}


def test_plain_files_are_settled_and_a_pending_pod_is_no_failure(run):
    big, small = run(NODES[0], make_pod("small", "1"), make_pod("big", "9"))["pods"]
    assert (small["node"], small["phase"], small["message"]) == ("a", "Running", None)
    assert (big["node"], big["phase"]) == (None, "Pending")
    assert "1 Insufficient cpu" in big["message"]


def test_rescheduling_goes_by_priority_and_carries_the_caveats(run):
    pods = [make_pod(name, "3", nodeName="a", priority=rank) for name, rank in (("low", 1), ("high", 2))]
    result = run(NODES[0], *map(dumped, pods), flags=["--reschedule"])
    assert places(result) == {"high": "a", "low": None}
    assert result["summary"]["displaced"] == 1
    assert any("PodDisruptionBudget" in each for each in result["caveats"])


def test_pods_queue_behind_each_other_and_their_waits_are_measured(run):
    tasks = create(make_pod("task", "4"), count=3, every="1m", runFor="10m")
    summary = run(NODES[0], scenario(tasks, duration="1h"))["summary"]
    assert summary["phases"] == {"Succeeded": 3}
    assert summary["waitSeconds"] == {"p50": 540, "p90": 1080, "p99": 1080, "max": 1080}
    assert (summary["peakPending"], summary["meanNodesUsed"], summary["simulatedSeconds"]) == (2, 0.5, 3600)


def test_random_arrivals_keep_their_rate_and_follow_the_seed(run):
    arrivals = scenario(create(make_pod("p", schedulerName="none"), rate="2/m", **{"for": "2h"}))
    first, second = (run(arrivals, flags=["--seed", seed]) for seed in (1, 2))
    assert all(190 < each["summary"]["pending"] < 290 for each in (first, second))
    assert first["timeline"]["at"] != second["timeline"]["at"]
    assert all(earlier < later < 7200 for earlier, later in pairwise(first["timeline"]["at"]))


def test_copies_are_numbered_on_and_dealt_their_labels(run):
    nodes = create(make_node("n"), count=2, labels={ZONE: ["x", "y"]})
    pod = make_pod("p", nodeSelector={ZONE: "y", "kubernetes.io/hostname": "n-4"})
    assert places(run(scenario(nodes, nodes, create(pod)))) == {"p": "n-4"}


def test_a_step_may_name_a_late_copy_and_read_a_file_beside_it(run, tmp_path):
    write(tmp_path / "node.json", make_node("n"))
    steps = {"create": {"file": "node.json", "count": 120}}, {"delete": {"kind": "node", "name": "n-120"}}
    assert run(scenario(*steps))["summary"]["nodes"] == 119


def test_expectations_set_the_exit_status(run):
    steps = (
        {"expect": {"running": 2}},
        {"at": "1m", "scale": {"kind": "deploy", "name": "web", "replicas": 9}},
        {"expect": {"selector": "app=web", "running": {"min": 8}, "pending": 0, "nodesUsed": 2}},
    )
    result = run(
        *NODES, deployment("web", 2), scenario(*steps, expect=[{"longestWait": "1m"}], duration="5m"), status=1
    )
    found = [(each["value"], each["met"]) for each in result["expectations"]]
    assert found == [(2, True), (8, True), (1, False), (2, True), (240, False)]


def test_an_expectation_that_matches_no_pod_is_pointed_out(run):
    result = run(*NODES, POD, scenario({"expect": {"selector": "app=typo", "pending": 0}}))
    assert "step 1: no pod matched" in result["caveats"][0]


def test_patch_delete_and_configure_take_effect_in_order(run):
    steps = (
        {"configure": {"object": PACKING}},
        create(make_pod("p", "500m", labels={"app": "p"}), count=6),
        {"expect": {"nodesUsed": 1}},
        {"delete": {"kind": "Pod", "selector": "app=p", "count": 4}},
        create(make_pod("picky", nodeSelector={"disk": "ssd"})),
        {"after": "1m", "expect": {"pods": 3, "pending": 1}},
        {"patch": {"kind": "Node", "name": "b", "patch": {"metadata": {"labels": {"disk": "ssd"}}}}},
    )
    assert places(run(*NODES, scenario(*steps)))["picky"] == "b"


def test_what_controllers_removed_can_be_created_again(run):
    web = deployment("web", 1)
    web["metadata"]["namespace"] = "shop"
    gone = {"delete": {"kind": "Namespace", "name": "shop"}}, {"delete": {"kind": "Node", "name": "a"}}
    story = scenario(create(web), create(POD), *gone, {"at": "5m", **create(NODES[1])}, create(web), create(POD))
    assert list(places(run(NODES[0], story)).values()) == ["b", "b"]


def test_preemptions_are_counted(run):
    urgent = create(make_pod("urgent", "2", priorityClassName="high"))
    story = scenario(urgent, expect=[{"selector": "app=web", "preemptions": 2, "pending": 2}])
    assert run(NODES[0], make_priority_class("high", 9), deployment("web", 4), story)["summary"]["preemptions"] == 2


def test_a_drain_goes_at_the_pace_of_its_budget(run):
    web = deployment("web", 3)
    web["spec"]["template"]["metadata"]["annotations"] = {"kubesim.io/start-delay": "18s"}
    story = scenario(create(NODES[1]), {"at": "1m", "drain": {"name": "a"}})
    result = run(NODES[0], web, budget("web", maxUnavailable=1), story)
    assert set(places(result).values()) == {"b"}
    assert result["steps"][1]["outcome"] == "drained Node a in 40s"


def test_a_blocked_drain_gives_up_and_says_why(run):
    story = scenario({"drain": {"name": "a", "timeout": "1m"}})
    result = run(NODES[0], deployment("web", 1), budget("web", maxUnavailable=0), story)
    assert list(places(result).values()) == ["a"]
    assert re.search("gave up draining Node a after 1m.*budget web needs 1 healthy", result["caveats"][0])


def test_a_drain_held_up_by_readiness_gates_says_so(run):
    web = deployment("web", 1, readinessGates=[{"conditionType": "example.com/registered"}])
    result = run(NODES[0], web, budget("web", minAvailable=1), scenario({"drain": {"name": "a", "timeout": 0}}))
    assert "readinessGates" in result["caveats"][0]


def test_a_failed_node_loses_its_pods_after_five_minutes(run):
    steps = (
        create(NODES[1]),
        {"fail": {"name": "a"}},
        {"at": "299s", "expect": {"ready": 0, "pods": 2}},
        {"at": "301s", "expect": {"ready": 2, "terminating": 2}},
        {"recover": {"name": "a"}},
    )
    assert list(places(run(NODES[0], deployment("web", 2), scenario(*steps))).values()) == ["b", "b"]


def test_a_quota_refuses_some_copies_and_the_run_goes_on(run):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "2"}}}
    result = run(*NODES, quota, scenario(create(POD, count=5)))
    assert len(result["pods"]) == 2
    assert "a quota refused 3" in result["caveats"][0]


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        ({"drian": {}}, "unknown field 'drian'; did you mean 'drain'"),
        ({"at": "5m"}, "give one of create, patch"),
        ({"at": "soon", "drain": {"name": "a"}}, "at: 'soon' is not a duration"),
        ({"at": "1s", "drain": {"name": "a"}}, "at: 1s is before the step above, at 1m"),
        ({"at": "400d", "drain": {"name": "a"}}, "up to 366 days"),
        ({"drain": {"name": "c"}}, "there is no Node named c"),
        ({"fail": {"selector": "a in ("}}, "fail: selector: "),
        ({"scale": {"kind": "Deploymnet", "name": "x", "replicas": 1}}, "did you mean 'deployment'"),
        ({"scale": {"kind": "Node", "name": "a", "replicas": 1}}, "a Node has no scale"),
        ({"patch": {"kind": "Node", "name": "a", "patch": {"spec": {"taint": []}}}}, "unknown field"),
        (create(make_pod("p", "lots")), "quantities must match"),
        (create(make_pod("p", priorityClassName="absent")), "no PriorityClass"),
        (create(NODES[0]), "already exists"),
        (create(POD, count=10**9), "count: 1000000000 is not a whole number from 0 to 1,000,000"),
        (create(deployment("web", 2000), count=1000), "more than 1,000,000 objects"),
        (create(POD, rate="1000/s", **{"for": "1d"}), "more than 1,000,000 objects"),
        (create(POD, every="1d", count=1000), "more than 366 days"),
        (create(POD, rate="1/s"), "rate needs count or for"),
        (create(POD, rate=5, count=1), "is not a rate"),
        ({"create": {"file": "absent.yaml"}}, "absent.yaml: No such file"),
        ({"configure": {"object": {**CONFIGURATION, "parallelism": -1}}}, "parallelism"),
        ({"configure": {"object": {**CONFIGURATION, "extenders": [{}]}}}, "--allow-extenders"),
        ({"expect": {"selector": "app=web"}}, "give at least one of"),
    ],
)
def test_a_mistake_is_reported_before_anything_runs(run, monkeypatch, step, problem):
    monkeypatch.delattr(LocalCluster, "advance")
    with pytest.raises(UserError, match=rf"in\.json:3: step 2: .*{re.escape(problem)}"):
        run(*NODES, scenario({"at": "1m", "expect": {"pods": 0}}, step))


@pytest.mark.parametrize("slip", [{"kind": "scenario"}, {"kind": "Senario"}, {"apiVersion": "v1"}])
def test_a_misnamed_scenario_is_not_skipped(run, slip):
    with pytest.raises(UserError, match=rf"in\.json:1: {next(iter(slip))}: .* is not one of"):
        run(scenario({"expect": {"pods": 1}}) | slip)


_KEYS = st.sampled_from(["name", "kind", "count", "rate", "for", "every", "runFor", "labels", "pods", "min", "patch"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(["1/s", "5m"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=3,
)


@given(st.sampled_from(["create", "patch", "drain", "expect"]), st.dictionaries(_KEYS, _VALUES, max_size=3))
def test_any_step_is_read_or_refused_by_name(action, fields):
    step = {action: {"object": POD, **fields} if action == "create" else fields}
    try:
        assert len(read_scenario(Item(scenario(step), "s.yaml:1")).steps) == 1
    except UserError as error:
        assert str(error).startswith("s.yaml:1: step 1: ")


@given(st.integers(0, 366 * 86400 * 1000))
def test_a_printed_duration_reads_back(milliseconds):
    assert seconds_in(duration_text(milliseconds / 1000)) == pytest.approx(milliseconds / 1000, abs=1e-6, rel=0)


def test_results_are_byte_identical_under_any_hash_seed(tmp_path):
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "disk",
        "resources": {"requests": {"storage": "1Gi"}},
    }
    database = {**deployment("db", 4), "kind": "StatefulSet"}
    database["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    disks = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"}}
    disks.update(provisioner="example.com/disk", volumeBindingMode="WaitForFirstConsumer")
    story = scenario(
        create(make_node("n"), count=6, labels={ZONE: ["x", "y", "z"]}),
        create(make_pod("urgent", "3", priorityClassName="high"), count=8, rate="1/m", runFor=["1m", "5m"]),
        {"at": "3m", "drain": {"count": 1}},
        {"at": "4m", "fail": {"count": 1, "as": "notReady"}},
        {"at": "12m", "scale": {"kind": "Deployment", "name": "web", "replicas": 5}},
    )
    path = write(tmp_path / "in.json", disks, database, deployment("web", 18), make_priority_class("high", 9), story)
    first, *others = (
        kubesim("run", "-f", path, "-o", "json", env={**os.environ, "PYTHONHASHSEED": seed}).stdout for seed in "012"
    )
    result = json.loads(first)
    assert result["summary"]["preemptions"] and places(result)["db-0"]
    assert others == [first, first]


@pytest.mark.parametrize(
    ("steps", "warning"),
    [
        ([create(make_pod("p"), runFor="10m")], "before the runFor of 1 pod was over"),
        ([create(make_pod("p")), {"fail": {"count": 1}}], "1 pod on a failed node, not yet evicted"),
    ],
)
def test_a_scenario_that_ends_with_things_under_way_says_so(tmp_path, steps, warning):
    def caveats(**spec):
        return answer("run", "-f", write(tmp_path / "in.json", make_node("a"), scenario(*steps, **spec)))["caveats"]

    assert warning in caveats()[0]
    assert caveats(duration="1m") == []


def test_a_patch_whose_status_would_be_dropped_is_a_mistake(tmp_path):
    step = {"patch": {"kind": "Node", "name": "a", "patch": {"status": {"allocatable": {"cpu": "1"}}}}}
    with pytest.raises(UserError, match="step 1: the status of a Node changes only with `subresource: status`"):
        answer("run", "-f", write(tmp_path / "in.json", make_node("a"), scenario(step)))
