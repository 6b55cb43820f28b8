"""LeastAllocated at the plugin's own level: no filtering, and no defaults for its arguments."""

import json

import pytest

from kubesim.scheduler.config.plugin_args import fit_problems
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugins.node_resources_fit import NodeResourcesFit
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Profile
from tests.support.live import ROOT

CASES = json.loads((ROOT / "tools/conformance/scheduling/least_allocated.json").read_text())["cases"]


def quantities(amounts):
    return {name: str(amount) for name, amount in amounts.items()}


def pod_of(name, containers):
    spec = {"containers": [{"name": "c", "resources": {"requests": quantities(each)}} for each in containers]}
    return PodInfo({"metadata": {"name": name, "namespace": "default", "uid": name}, "spec": spec, "status": {}})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_least_allocated(case):
    args, expected = {"scoringStrategy": {"type": "LeastAllocated", "resources": case["resources"]}}, case["expect"]
    fields = [each.field for each in fit_problems(args, "")]
    assert fields == ([expected["invalidField"]] if "invalidField" in expected else [])
    if fields:
        return
    table = NodeTable()
    for number, node in enumerate(case["nodes"]):
        status = {"allocatable": quantities(node["capacity"])}
        table.put(NodeInfo({"metadata": {"name": f"n{number}"}, "spec": {}, "status": status}))
        for index, containers in enumerate(node["pods"]):
            table.placed.add(pod_of(f"p{number}-{index}", containers), f"n{number}")
    cycle = Cycle(pod_of("p", case["containers"]), Profile("test", {}, {"filter": []}, {}), table, 0)
    plugin = NodeResourcesFit(args, None)
    if expected.get("scoreError"):
        with pytest.raises(ValueError, match="resources not found"):
            plugin.score(cycle, NodeView(table))
    else:
        assert plugin.score(cycle, NodeView(table)).tolist() == expected["scores"]
