import socket

import pytest
from distributed import LocalCluster

from kubesim.kube.errors import UserError
from kubesim.simulation.comparing import workers
from kubesim.simulation.comparing.verdicts import judge
from tests.support.builders import make_node, make_pod
from tests.support.live import ROOT
from tests.support.scenarios import CONFIGURATION, PACKING, answer, create, deployment, dumped, invoke, scenario, write

TYPE = "node.kubernetes.io/instance-type"
NODES = [make_node(f"n{number}", zone=zone, labels={TYPE: "m5"}) for number, zone in enumerate("xxyy")]


def dump(*sizes):
    """One pod on each node in turn, and a DaemonSet's pod on all."""
    agents = [make_pod(f"agent-{number}", nodeName=f"n{number}") for number in range(4)]
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "ds", "controller": True}
    for agent in agents:
        agent["metadata"]["ownerReferences"] = [owner]
    pods = [make_pod(f"p{number}", cpu, nodeName=f"n{number % 4}") for number, cpu in enumerate(sizes)]
    return [*NODES, *map(dumped, agents + pods)]


@pytest.fixture
def arguments(tmp_path):
    def arguments(documents, configuration=PACKING):
        files = write(tmp_path / "in.json", *documents), write(tmp_path / "mine.json", configuration)
        return ["compare", "-f", files[0], "--scheduler-config", files[1], "--seeds", 2]

    return arguments


def test_packing_saves_nodes_against_today(arguments):
    result = answer(*arguments(dump("1", "1", "1", "500m")), "--reschedule")
    defaults, mine = result["configurations"]
    assert (result["today"]["nodesUsedByType"], result["today"]["zoneSkew"]) == ({"m5": 4}, 0)
    assert (defaults["name"], defaults["nodesSaved"], mine["nodesSaved"]) == ("defaults", None, 3)
    assert mine["summary"]["zoneSkew"] == {"mean": 4, "min": 4, "max": 4}
    cpu = mine["runs"][0]["summary"]["resources"]["cpu"]
    assert cpu == {"allocated": 21.9, "allocatedOnUsedNodes": 87.5, "stranded": 3.1}


def test_a_dump_with_new_workloads_is_not_judged_against_today(arguments):
    result = answer(*arguments([*dump("1"), deployment("web", 3)]))
    assert (result["baseline"], result["today"]["nodesUsed"]) == ("defaults", 1)
    assert "against 4 for defaults" in result["configurations"][1]["verdict"]


def test_no_saving_is_claimed_when_a_pod_is_left_pending(arguments):
    mine = answer(*arguments(dump("1", "1", "1", "5")), "--reschedule")["configurations"][1]
    assert (mine["summary"]["nodesUsed"]["max"], mine["nodesSaved"]) == (1, None)
    assert "but it leaves more pods Pending (1 against 0): no saving" in mine["verdict"]


@pytest.mark.parametrize(
    ("worse", "over_time"),
    [
        ({"displaced": 1}, False),
        ({"placed": 4}, False),
        ({"nodesUsed": 3}, False),
        ({"peakPending": 1}, True),
        ({"waitSeconds": {"max": 1}}, True),
        ({"preemptions": 1}, True),
    ],
)
def test_one_worse_seed_forfeits_the_saving(worse, over_time):
    base = {"nodesUsed": 3, "peakNodesUsed": 3, "placed": 5, "waitSeconds": {"max": 0}}
    base |= dict.fromkeys(("pending", "displaced", "peakPending", "preemptions"), 0)
    good = {**base, "nodesUsed": 2, "peakNodesUsed": 2}
    assert judge("a", [good, good], "b", [base, base], over_time=over_time).nodes_saved == 1
    assert judge("a", [good, good | worse], "b", [base, base], over_time=over_time).nodes_saved is None


def test_it_warns_when_there_was_nothing_to_place(arguments):
    result = invoke(*arguments(dump("1")), "-o", "csv")
    assert "pass --reschedule" in result.stderr
    runs = [row.split(",")[:3] for row in result.stdout.splitlines()[1:]]
    assert runs == [["today", "", "1"], *([name, seed, "1"] for name in ("defaults", "mine") for seed in "01")]


def test_an_unmet_expectation_sets_the_status_and_run_repeats_a_trial(arguments, tmp_path):
    story = scenario(create(make_pod("p", "1"), count=4, rate="1/m"), expect=[{"nodesUsed": 1}])
    defaults, mine = answer(*arguments([*NODES, story]), status=1)["configurations"]
    assert (defaults["passed"], mine["passed"]) == (False, True)
    alone = answer("run", "-f", tmp_path / "in.json", "--scheduler-config", tmp_path / "mine.json", "--seed", 1)
    assert mine["runs"][1]["summary"].items() <= alone["summary"].items()


def test_a_failure_in_a_worker_names_its_run(arguments):
    with pytest.raises(UserError, match=r"under \w+ with seed \d: .*step 1: by then there is no Pod named absent"):
        answer(*arguments([scenario({"delete": {"kind": "Pod", "name": "absent"}})]))


def test_dask_workers_give_the_same_answer_without_the_plugins_file(arguments, tmp_path, monkeypatch):
    plugin = tmp_path / "plugin.py"
    plugin.write_bytes((ROOT / "examples/node_number/node_number.py").read_bytes())
    enabled = {"multiPoint": {"enabled": [{"name": "NodeNumber", "weight": 100}]}}
    pods = [make_pod(f"{name}2", "1") for name in "abc"]
    command = [*arguments([*NODES, *pods], {**CONFIGURATION, "profiles": [{"plugins": enabled}]}), "--plugin", plugin]
    local = answer(*command)
    assert [each["summary"]["nodesUsed"]["mean"] for each in local["configurations"]] == [3, 1]

    def once_the_file_is_gone(*given, on_dask=workers.on_dask):
        plugin.unlink()
        return on_dask(*given)

    monkeypatch.setattr(workers, "on_dask", once_the_file_is_gone)
    # Dask serves a few HTTP routes even with no dashboard, and they must stay on loopback too.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    where = {"host": "127.0.0.1", "scheduler_port": 0, "worker_dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, scheduler_kwargs=quiet, **where
    ) as dask:
        assert answer(*command, "--dask", dask.scheduler_address) == local


def test_an_absent_dask_scheduler_is_reported(arguments, monkeypatch):
    monkeypatch.setattr(workers, "DASK_PATIENCE_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="cannot reach a Dask scheduler"):
            answer(*arguments(NODES), "--dask", f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_pending_pod_in_a_dump_does_not_hide_that_it_was_not_rescheduled(arguments):
    given = arguments([*dump("1", "1"), dumped(make_pod("huge", "99"))])
    assert "--reschedule" in invoke(*given).stdout.split("no saving")[0]
    assert "--reschedule" not in invoke(*given, "--reschedule").stdout
