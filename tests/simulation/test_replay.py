import pytest

from kubesim.kube.errors import UserError
from tests.support.builders import make_node, make_pod
from tests.support.live import Live, eventually, kubesim
from tests.support.scenarios import answer, dumped, scenario, write


def line(time, event, obj, created=None):
    obj = {**obj, "metadata": {**obj["metadata"], "creationTimestamp": created}} if created else obj
    return {"time": f"2025-03-01T{time}+09:00", "event": event, "resource": obj}


def node(name, cpu):
    obj = make_node(name, cpu)
    return dumped({**obj, "status": {"allocatable": obj["status"]["capacity"]}})


EARLIER = "2025-02-01T00:00:00Z"
# The real cluster put `new` on a node that it overfills, which our scheduler never would.
RECORDING = [
    line("10:00:00.000000001", "Add", node("small", "1"), EARLIER),
    line("10:00:00.1", "Add", node("large", "4"), EARLIER),
    line("10:00:00.2", "Update", node("small", "1"), EARLIER),
    line("10:00:02", "Add", dumped(make_pod("old", "3", nodeName="large")), EARLIER),
    line("10:00:02", "Add", dumped(make_pod("stays", "2", nodeName="small")), EARLIER),
    line("10:10:00", "Add", dumped(make_pod("new", "2"))),
    line("10:10:01", "Update", dumped(make_pod("new", "2", nodeName="small"))),
    # kube-scheduler-simulator records no more of a deletion than this.
    line(
        "11:00:00", "Delete", {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "old", "namespace": "default"}}
    ),
]


def test_run_plays_a_recording_by_its_timestamps(tmp_path):
    result = answer("run", "-f", write(tmp_path / "changes.jsonl", *RECORDING))
    placed = [(pod["name"], pod["node"], pod["originalNode"]) for pod in result["pods"]]
    assert placed == [("new", "large", "small"), ("stays", "small", None)]
    assert (result["summary"]["waitSeconds"]["max"], result["summary"]["simulatedSeconds"]) == (3000, 3600)
    assert any("preempt nobody" in each for each in result["caveats"])


def test_a_scenario_can_check_a_recording(tmp_path):
    checks = scenario({"at": "9m", "expect": {"pods": 2}}, {"at": "11m", "expect": {"pods": 3, "pending": 1}})
    assert answer("run", "-f", write(tmp_path / "changes.jsonl", *RECORDING, checks))["passed"]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"event": "Patch"}, "'Patch' is not one of Add"),
        ({"time": "noon"}, "time: 'noon' is not a time"),
        ({"time": "2035-01-01T00:00:00Z"}, "the recording lasts more than 366 days"),
        ({"resource": {"kind": "Pod"}}, "the resource needs apiVersion"),
    ],
)
def test_a_bad_line_is_named(tmp_path, change, problem):
    with pytest.raises(UserError, match=f"changes.jsonl:2: {problem}"):
        answer("run", "-f", write(tmp_path / "changes.jsonl", RECORDING[0], {**RECORDING[1], **change}))


def test_up_replays_at_the_chosen_speed_and_its_own_recording_plays_again(tmp_path):
    far_off = {**line("10:00:00", "Delete", node("small", "1")), "time": "2026-02-01T00:00:00Z"}
    with Live(tmp_path, "--replay", write(tmp_path / "changes.jsonl", *RECORDING, far_off), "--speed", 3600) as live:

        def places():
            pods = live.call("GET", "/api/v1/pods")["items"]
            return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in pods}

        eventually(lambda: places() == {"new": "large", "stays": "small"})
        done = kubesim("record", "--from-kubeconfig", live.kubeconfig, "--path", tmp_path / "again", "--duration", 0)
        assert done.returncode == 0, done.stderr
    again = answer("run", "-f", tmp_path / "again")
    assert ([pod["node"] for pod in again["pods"]], again["summary"]["nodes"]) == (["large", "small"], 2)


def test_up_refuses_to_replay_what_is_no_recording(tmp_path):
    done = kubesim("up", "--port=0", "--replay", write(tmp_path / "in.json", scenario()))
    assert done.returncode == 2
    assert "in.json:1: --replay takes a recording" in done.stderr
