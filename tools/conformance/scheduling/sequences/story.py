"""Makes sequences: a cluster, then pods that arrive and leave while nodes come, change and go."""

from __future__ import annotations

import copy
import random
from typing import NamedTuple

from tools.conformance.scheduling.cluster import KINDS, Json, namespace_of
from tools.conformance.scheduling.families import images, interpod, mixed, node_affinity, resources, spread, taints
from tools.conformance.scheduling.families.base import HOSTNAME, RACK, ZONE, Case, labels_of, name_of
from tools.conformance.scheduling.generate import taint_cordoned

UNEQUAL_ZONES = ["zone-a"] * 6 + ["zone-b"] * 3 + ["zone-c"]
# Only nodes without images come and go: kube-scheduler would go on using stale counts of the others' images.
SPARE_NODES = 16


class Plan(NamedTuple):
    nodes: int
    arrivals: int
    percentage: int = 0  # percentageOfNodesToScore; 0 is the adaptive default


PLANS = {
    "churn": Plan(30, 600),
    "300-nodes": Plan(300, 200),
    "300-nodes-60-percent": Plan(300, 100, 60),
    "1000-nodes": Plan(1000, 150),
}


def populate(case: Case, nodes: int) -> None:
    case.add_nodes(nodes, nodes)
    for node in case.nodes:
        labels_of(node)[ZONE] = case.pick(*UNEQUAL_ZONES)
    case.vary_topology()
    resources.equip_nodes(case)
    node_affinity.label_nodes(case)
    taints.taint_nodes(case, 0.25)
    taint_cordoned(case.nodes)
    images.stock_nodes(case)
    for node in case.some(case.nodes, SPARE_NODES, SPARE_NODES):
        node["status"].pop("images", None)
    spread.add_services(case)


def arrival(case: Case) -> Json:
    [pod] = case.new_probes(1)
    mixed.decorate(case, pod, strictness=0.5)
    terms = pod["spec"].get("affinity", {}).get("podAntiAffinity", {}).get(node_affinity.REQUIRED, ())
    for term in terms if case.chance(0.9) else ():  # A few bans on whole zones would keep every later pod out.
        term["topologyKey"] = HOSTNAME
    if case.chance(0.05):
        interpod.start_new_group(case, pod)
    return pod


def node_change(case: Case) -> Json:
    taint = {"key": case.pick(*taints.KEYS), "effect": case.pick(*taints.STAY_PUT_EFFECTS)}
    return case.pick(
        {"metadata": {"labels": {ZONE: case.pick(*UNEQUAL_ZONES, "zone-d", None)}}},
        {"metadata": {"labels": {RACK: case.pick("r1", "r5", None)}}},
        {"spec": {"taints": case.pick([taint], None), "unschedulable": None}},
        {"spec": {"unschedulable": True}},
    )


def reference_to(obj: Json) -> Json:
    return {"kind": obj["kind"], "metadata": {"name": name_of(obj), "namespace": namespace_of(obj)}}


def make_sequence(name: str, seed: int) -> Json:
    """Each step is `{arrive: pod}`, `{create: node}`, `{delete: reference}` or `{patch: reference, with: changes}`."""
    plan, case = PLANS[name], Case(random.Random(f"{seed}/{name}"), 0)
    populate(case, plan.nodes)
    nodes, pods, steps = case.nodes, [], []
    for number in range(plan.arrivals):
        pods.append(arrival(case))
        steps.append({"arrive": pods[-1]})
        if case.chance(0.15 if number < plan.arrivals / 4 else 0.8):
            steps.append({"delete": reference_to(pods.pop(case.rng.randrange(len(pods))))})
        if case.chance(0.06):
            steps.append({"patch": reference_to(case.pick(*nodes)), "with": node_change(case)})
        spare = [node for node in nodes if "images" not in node["status"]]
        if spare and case.chance(0.02):
            nodes.remove(node := case.pick(*spare))
            steps.append({"delete": reference_to(node)})
        if case.chance(0.02):
            nodes.append(node := copy.deepcopy(case.pick(*nodes)))
            node["status"].pop("images", None)
            node["metadata"]["name"] = labels_of(node)[HOSTNAME] = f"late-{number}"
            steps.append({"create": node})
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "parallelism": 1,
        "percentageOfNodesToScore": plan.percentage,
    }
    # By name, so that a scheduler meets the nodes in the same order whether it lists them or sees them arrive.
    objects = sorted(case.objects, key=lambda obj: (list(KINDS).index(obj["kind"]), name_of(obj)))
    return {"name": name, "seed": seed, "config": config, "objects": objects, "steps": steps}
