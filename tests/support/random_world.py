"""Random clusters that change, for properties of the scheduler's state."""

import copy
from random import Random

from kubesim.kube import writes
from kubesim.kube.names import ZONE
from kubesim.kube.resources import CLAIMS, CSI_CAPACITIES, CSI_NODES, NAMESPACES, NODES, PODS, SERVICES, VOLUMES
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import SKIP
from tests.support.judging import cycle_for, objections
from tests.support.sim import Sim
from tools.conformance.scheduling.cluster import CSI_DRIVER, KINDS
from tools.conformance.scheduling.families import interpod, mixed, preemption, spread, storage, volumes
from tools.conformance.scheduling.families.base import APPS, Case, make, name_of
from tools.conformance.scheduling.sequences.story import node_change


class World:
    """A random cluster that uses every filter, with probe pods that no scheduler takes."""

    def __init__(self, seed):
        self.case = case = Case(Random(seed), 0)
        mixed.populate(case)
        claims = [*volumes.limit_attachments(case), name_of(volumes.add_bound_pair(case)[1])]
        case.add(make("CSIDriver", CSI_DRIVER, spec={"storageCapacity": True}))
        for pod in case.pods:
            preemption.set_priority(case, pod, case.pick(0, 100, 200))
            pod["metadata"].pop("finalizers", None)
        uses = (storage.use_crowded_pool, storage.use_reported_capacity, volumes.use_single_pod_claim)
        for number, probe in enumerate(case.new_probes(6)):
            mixed.decorate(case, probe, strictness=0.7)
            spread.add_constraints(case, probe)
            interpod.add_terms(case, probe, required=0.4, preferred=0.3)
            probe["spec"]["schedulerName"] = "nobody"
            probe["metadata"].pop("namespace", None)
            if number < len(uses):
                uses[number](case, probe)
            for name in case.some(claims, 0, 2):
                volumes.mount_claim(probe, name)
        del probe["spec"]["topologySpreadConstraints"]  # It gets the defaults.
        self.sim = Sim(components=("scheduler",))
        for obj in sorted(case.objects, key=lambda obj: list(KINDS).index(obj["kind"])):
            self.sim.create(obj)
            if obj["kind"] == "PersistentVolume":
                self.sim.patch(VOLUMES, name_of(obj), {"status": {"phase": "Available"}}, "status")
        self.probes = [self.sim.create(each) for each in case.probes]

    def change(self, number):
        case, sim = self.case, self.sim
        pick = case.pick
        labels = {"app": pick(*APPS, None), "revision": pick("v1", "v2")}
        drivers = [{"name": CSI_DRIVER, "nodeID": "id", "allocatable": {"count": pick(1, 2, 3)}}]
        resource, changes = pick(
            (NODES, node_change(case)),
            (NODES, None),
            (PODS, {"metadata": {"labels": labels}}),
            (PODS, None),
            (NAMESPACES, {"metadata": {"labels": {"env": pick("prod", "dev")}}}),
            (SERVICES, {"spec": {"selector": {"app": pick(*APPS)}}}),
            (VOLUMES, {"metadata": {"labels": {ZONE: pick("zone-a", None)}}}),
            (VOLUMES, {"spec": {"claimRef": pick(None, {"namespace": "default", "name": "waiting-9"})}}),
            (VOLUMES, {"spec": {"capacity": {"storage": pick("1Gi", "20Gi")}}}),
            (VOLUMES, {"metadata": {"finalizers": None}}),
            (CLAIMS, {"metadata": {"finalizers": None}}),
            (CSI_CAPACITIES, {"capacity": pick("1Gi", "50Gi")}),
            (CSI_NODES, None),
        )
        if targets := [each for each in sim.list(resource) if not name_of(each).startswith("probe")]:
            target = pick(*targets)
            if changes:
                sim.perform(writes.patch(resource, target, changes))
            if not changes or "finalizers" in changes.get("metadata", ()):
                sim.perform(writes.delete(resource, target, grace_seconds=pick(0, 0, 30)))
        node = pick(*case.nodes)
        if not sim.get(NODES, name_of(node)):
            sim.create(node)
        if not sim.get(CSI_NODES, name_of(node)):
            sim.create(make("CSINode", name_of(node), spec={"drivers": drivers}))
        pod = copy.deepcopy(pick(*case.pods, *case.probes))
        pod["metadata"]["name"], pod["spec"]["nodeName"] = f"late-{number}", name_of(pick(*case.nodes))
        sim.create(pod)


def judgement(scheduler, probe):
    cycle, nodes = cycle_for(scheduler, probe), NodeView(scheduler.table)
    scores = {
        plugin.name: dict(zip(scheduler.table.names, plugin.score(cycle, nodes).tolist(), strict=True))
        for plugin in cycle.profile.at["score"]
        if plugin.pre_score(cycle, nodes) is not SKIP
    }
    return objections(cycle, nodes), scores
