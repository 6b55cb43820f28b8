"""What `run` and `compare` foresee, done step by step on the real control plane."""

import pytest

from kubesim.kube import writes
from kubesim.kube.objects import condition_of, is_terminating
from kubesim.kube.resources import NODES, PODS, PRIORITY_CLASSES
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.live import eventually
from tests.support.programs import program
from tests.support.scenarios import CONFIGURATION, PACKING, answer, create, scenario, write
from tools.conformance.workloads.record import RealCluster
from tools.controlplane import ControlPlane

# Sizes so unlike that no two nodes ever tie, which each test checks by trying several seeds.
CLUSTER = make_node("s", "3", "7Gi"), make_node("m", "7", "11Gi"), make_node("l", "12", "30Gi")
URGENT = make_priority_class("urgent", 10)
SEEDS = 4


def pod(name, cpu, memory="1Gi", **spec):
    return make_pod(name, cpu, memory, terminationGracePeriodSeconds=0, **spec)


class Reference(RealCluster):
    def configure(self, configuration):
        self._plane.start_scheduler(self._plane.kubeconfig, configuration)

    def places(self):
        """Each pod's node, or why it has none; None while the scheduler has more to do."""
        found = {}
        for each in self.list(PODS, "default"):
            node, tried = each["spec"].get("nodeName"), condition_of(each, "PodScheduled")
            if is_terminating(each) or not (node or (tried and "nominatedNodeName" not in each["status"])):
                return None
            found[each["metadata"]["name"]] = node or tried["message"]
        return found

    def add(self, obj):
        self.perform(writes.create(PODS, obj))
        eventually(self.places)

    def remove(self, name):
        self.perform(writes.Write("delete", PODS, "default", name, {}))


@pytest.fixture
def reference():
    program("kube-apiserver")
    with ControlPlane() as plane:
        cluster = Reference(plane)
        for each in CLUSTER:
            cluster.perform(writes.create(NODES, each))
        cluster.perform(writes.create(PRIORITY_CLASSES, URGENT))
        yield cluster


def test_a_scenario_ends_as_it_does_on_the_real_control_plane(reference, tmp_path):
    early = [pod("a", "5", "3Gi"), pod("b", "2", "4Gi"), pod("c", "600m"), pod("d", "2500m", "2Gi")]
    late = [pod("e", "700m"), pod("f", "8", priorityClassName="urgent"), pod("g", "600m"), pod("h", "11")]
    steps = [*map(create, early), {"delete": {"kind": "Pod", "name": "b"}}, {"configure": {"object": PACKING}}]
    steps += map(create, late)
    path = write(tmp_path / "day.json", *CLUSTER, URGENT, scenario(*({"after": "1m", **each} for each in steps)))
    runs = [answer("run", "-f", path, "--seed", seed) for seed in range(SEEDS)]
    foreseen, *others = ({each["name"]: each["node"] or each["message"] for each in run["pods"]} for run in runs)
    assert others == [foreseen] * len(others)
    assert runs[0]["summary"]["preemptions"] == 1

    reference.configure(CONFIGURATION)
    for each in early:
        reference.add(each)
    reference.remove("b")
    reference.configure(PACKING)
    for each in late:
        reference.add(each)
    assert reference.places() == foreseen


def test_a_comparison_counts_the_nodes_that_the_real_scheduler_uses(reference, tmp_path):
    pods = [pod("a", "4", "3Gi"), pod("b", "1500m", "2Gi"), pod("c", "300m"), pod("d", "1", "2Gi"), pod("e", "200m")]
    arguments = ["-f", write(tmp_path / "cluster.json", *CLUSTER, *pods), "--seeds", SEEDS, "--jobs=1"]
    for name, configuration in (("spread", CONFIGURATION), ("pack", PACKING)):
        arguments += ["--scheduler-config", write(tmp_path / f"{name}.json", configuration)]
    compared = answer("compare", *arguments)["configurations"]

    really_used = []
    for configuration in (CONFIGURATION, PACKING):
        reference.configure(configuration)
        for each in pods:
            reference.add(each)
        really_used.append(len(set(reference.places().values())))
        for each in pods:
            reference.remove(each["metadata"]["name"])
    assert really_used[0] != really_used[1]
    assert [each["summary"]["nodesUsed"] for each in compared] == [
        {"mean": used, "min": used, "max": used} for used in really_used
    ]
