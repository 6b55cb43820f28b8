import ast
import importlib
import math
import subprocess
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim import Cluster, UserError
from tests.support.builders import make_priority_class
from tests.support.live import ROOT

EXAMPLE = ROOT / "examples/openb"
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(EXAMPLE)
    sharing, traces, runner = map(importlib.import_module, ("gpu_sharing", "openb_trace", "run_openb"))

POD_HEADER = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n"
SHAPES = [(2000, 0, 0), (1000, 1, 230), (2000, 1, 470), (3000, 1, 810), (4000, 1, 1000), (8000, 2, 1000)]


@pytest.fixture
def folder(tmp_path):
    nodes = [f"n{number},{gpus * 6000},65536,{gpus},T4\n" for number, gpus in enumerate([1, 2, 4, 8] * 2)]
    pods = [f"p,{cpu},1024,{gpus},{part},\n" for cpu, gpus, part in Random(1).choices(SHAPES, k=30)]
    (tmp_path / traces.NODE_FILE).write_text("sn,cpu_milli,memory_mib,gpu,model\n" + "".join(nodes))
    (tmp_path / traces.POD_FILE).write_text(POD_HEADER + "".join(pods))
    return tmp_path


def sizes(*pairs):
    return [traces.Size(cpu * 1000, 1024 if gpu else 0, gpu) for cpu, gpu in pairs]


def placements(cluster):
    pods = sorted(cluster.pods(), key=lambda pod: int(pod.name.removeprefix("pod-")))
    return [(pod.node, pod.obj["metadata"].get("annotations", {}).get(sharing.DEVICES)) for pod in pods]


def placed(policy, nodes, pods, typical=(), seed=0):
    """Nodes and pods are pairs of CPUs and thousandths of a GPU."""
    config = runner.configuration(policy, sizes(*typical))
    cluster = Cluster(scheduler_config=config, plugins=[EXAMPLE / "gpu_sharing.py"], seed=seed)
    cluster.apply(runner.node_manifest(n, node._replace(memory_mib=65536)) for n, node in enumerate(sizes(*nodes)))
    cluster.settle()
    cluster.apply(runner.pod_manifest(number, pod) for number, pod in enumerate(sizes(*pods)))
    cluster.settle()
    return cluster


@pytest.mark.parametrize("policy", runner.POLICIES)
def test_no_device_is_over_committed_and_no_pending_pod_would_fit(folder, policy):
    cluster, allocated = runner.fill(policy, *traces.read_trace(folder), seed=3)
    used, pending = Counter(), []
    for pod in cluster.pods():
        obj = pod.obj
        milli = int(obj["spec"]["containers"][0]["resources"]["limits"][sharing.GPU].replace("k", "000"))
        if pod.node is None:
            pending.append(pod)
        elif milli:
            devices = set(obj["metadata"]["annotations"][sharing.DEVICES].split(","))
            assert len(devices) == math.ceil(milli / 1000)
            used.update({(pod.node, int(device)): milli // len(devices) for device in devices})
    gpus = {each["metadata"]["name"]: int(each["status"]["capacity"][sharing.GPU][0]) for each in cluster.objects("no")}
    assert [key for key, milli in used.items() if milli > 1000 or key[1] >= gpus[key[0]]] == []
    assert allocated == pytest.approx(used.total() / 300)
    assert pending
    restarted = cluster.fork()  # Its plugin knows the devices from the annotations alone, and tries each pod again.
    restarted.settle()
    assert placements(restarted) == placements(cluster)


@pytest.mark.parametrize("policy", runner.POLICIES)
def test_a_part_must_fit_on_one_device_and_a_pod_that_leaves_frees_it(policy):
    cluster = placed(policy, [(8, 2000)], [(1, 600)] * 3, typical=[(1, 600)])
    first, second, third = placements(cluster)
    assert ({first, second}, third) == ({("node-0", "0"), ("node-0", "1")}, (None, None))
    assert "1 node(s) had too few GPUs with enough room" in cluster.pod("pod-2").message
    cluster.delete("pod", "pod-1")
    cluster.settle()
    assert placements(cluster) == [first, second]


def test_random_reaches_every_device_with_room_and_no_other():
    nodes, pods = [(8, 2000), (1, 2000), (64, 1000)], [(2, 500)]
    seen = {placements(placed("Random", nodes, pods, seed=seed))[0] for seed in range(16)}
    assert seen == {("node-0", "0"), ("node-0", "1"), ("node-2", "0")}


def test_best_fit_takes_the_tightest_node_and_device_and_the_lowest_rank_in_a_tie():
    cluster = placed(
        "BestFit", [(64, 4000), (32, 2000), (32, 2000)], [(4, 500), (4, 700), (4, 300), (4, 2000), (4, 1000)]
    )
    assert placements(cluster) == [
        ("node-1", "0"),
        ("node-1", "1"),
        ("node-1", "1"),
        ("node-2", "0,1"),
        ("node-0", "0"),
    ]
    # 100 * (1 - (60/128 + 3.5/8) / 2) and 100 * (1 - (28/128 + 1.5/8) / 2)
    scores = {name: node.scores["BestFit"].raw for name, node in cluster.explain("pod-0").nodes.items()}
    assert scores == {"node-0": 54, "node-1": 79, "node-2": 79}


def test_fgd_keeps_room_on_a_device_for_a_typical_pod():
    # The second pod would leave 400 on device 0, which no typical pod can use; on device 1 it leaves 700.
    cluster = placed("FGD", [(8, 2000)], [(1, 300), (1, 300), (1, 700), (1, 700)], typical=[(1, 700)])
    assert [devices for _, devices in placements(cluster)] == ["0", "1", "0", "1"]


def test_fgd_does_not_strand_gpus_without_cpu():
    cluster = placed("FGD", [(8, 2000), (16, 2000)], [(6, 0)], typical=[(4, 1000)])
    # Two GPUs become fragments on node-0, and none on node-1: 100 / (1 + e^2) and 100 / (1 + e^0).
    scores = {name: node.scores["FGD"].raw for name, node in cluster.explain("pod-0").nodes.items()}
    assert (scores, cluster.pod("pod-0").node) == ({"node-0": 11, "node-1": 50}, "node-1")


REQUESTS = st.tuples(st.integers(0, 8), st.sampled_from([0, 230, 470, 810, 1000, 2000, 4000]))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(REQUESTS, min_size=1, max_size=6), REQUESTS, st.lists(st.sampled_from([0, 300, 530, 1000]), max_size=4))
def test_fgds_tables_give_the_fragmentation_of_its_definition(typical, request, free):
    def fragments(cpu, free):
        def unusable(needs_cpu, needs_gpu):
            fitting = [room for room in free if room >= min(needs_gpu, 1000)]
            runs = needs_gpu and needs_cpu <= cpu and len(fitting) * 1000 >= needs_gpu
            return sum(free) - (sum(fitting) if runs else 0)

        return sum(unusable(*each) for each in typical) / len(typical)

    cpu, gpu = request
    free = [1000] * max(gpu // 1000, 1) + free
    if 0 < gpu < 1000:
        outcomes = [[*free[:at], room - gpu, *free[at + 1 :]] if room >= gpu else None for at, room in enumerate(free)]
    else:
        outcomes = [free[gpu // 1000 :]]
    growths = [None if each is None else fragments(10 - cpu, each) - fragments(10, free) for each in outcomes]
    plugin = sharing.FGD({"typicalPods": traces.typical_pods(sizes(*typical))}, None)
    pod = type("Pod", (), {"requests": {"cpu": cpu * 1000, sharing.GPU: gpu}})
    scores = plugin.scores_by_device(pod, np.array([10_000]), np.array([free]))[0].tolist()
    assert scores == [-1 if each is None else int(100 / (1 + math.exp(round(each, 6) / 1000))) for each in growths]


def test_preemption_frees_one_device():
    cluster = placed("BestFit", [(8, 2000)], [(1, 600), (1, 600)])
    urgent = runner.pod_manifest(2, *sizes((1, 700)))
    urgent["spec"]["priorityClassName"] = "high"
    cluster.apply(make_priority_class("high", 10), urgent)
    cluster.settle()
    assert sorted(placements(cluster)) == [("node-0", "0"), ("node-0", "1")]
    assert cluster.pod("pod-2").node == "node-0"


def test_the_workload_is_the_trace_and_then_copies_up_to_the_target():
    trace = sizes(*[(cpu, 500) for cpu in range(10)])
    pods = traces.workload(trace, 13_200, Random(0))
    assert (sorted(pods[:10]), len(pods), set(pods)) == (trace, 26, set(trace))
    assert pods[:10] != trace


def test_typical_pods_are_the_commonest_that_cover_95_percent():
    typical = traces.typical_pods(sizes(*[(3, 0)] * 4, *[(1, 500)] * 90, *[(2, 1000)] * 6))
    assert [tuple(each.values()) for each in typical] == [(1000, 500, 90), (2000, 1000, 6)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("p,many,1,1,500,", ":2: cpu_milli: expected a whole number"),
        ("p,1,1,2,500,", ":2: gpu_milli: a pod takes part of one GPU"),
        ("p,1,1,1,500,V100", ":2: gpu_spec"),
        ("p,1,1,0,0,", ": no line has a GPU"),
    ],
)
def test_a_trace_that_it_cannot_run_is_refused(folder, line, message):
    (folder / traces.POD_FILE).write_text(POD_HEADER + line)
    with pytest.raises(UserError, match=traces.POD_FILE + message):
        traces.read_trace(folder)


def test_a_trace_saved_by_a_spreadsheet_reads_the_same(folder):
    clean, file = traces.read_trace(folder), folder / traces.POD_FILE
    file.write_text(file.read_text().upper().replace(",", "; ") + ";;;\n", "utf-8-sig", newline="\r\n")
    assert traces.read_trace(folder) == clean


def test_the_command_prints_each_run_and_the_mean(folder):
    command = [sys.executable, EXAMPLE / "run_openb.py", folder, "--policies", "FGD", "--seeds", "1", "2"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    first, second = (runner.fill("FGD", *traces.read_trace(folder), seed)[1] for seed in (1, 2))
    figures = [line.split("%")[0].split()[-1] for line in lines]
    assert figures == [f"{each:.2f}" for each in (first, second, (first + second) / 2)]


def test_it_imports_only_the_public_modules():
    nodes = [node for path in EXAMPLE.glob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {each for each in modules if each.startswith("kubesim")} == {"kubesim", "kubesim.plugins"}
