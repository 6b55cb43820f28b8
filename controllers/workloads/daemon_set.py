"""DaemonSets: a pod on every node that suits. Only the nodes that changed, or whose pods did, are looked at again."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from kubesim.controllers.controller import Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.crew import AVAILABLE, READY
from kubesim.controllers.workloads.daemon_placement import Placement, target_node
from kubesim.controllers.workloads.groups import Groups
from kubesim.controllers.workloads.revisions import RevisedCrew, RevisedOwner
from kubesim.controllers.workloads.templates import REVISION_HASH
from kubesim.controllers.workloads.workload import ADMISSION_INPUTS, oldest_first, share_of
from kubesim.kube.objects import Key, Object, annotations_of, dig, is_finished, is_terminating, key_of, labels_of
from kubesim.kube.resources import CONTROLLER_REVISIONS, DAEMON_SETS, NODES, PODS, Resource
from kubesim.kube.writes import Write

TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
POD_GENERATION = "pod-template-generation"

UPDATED = "updated"  # a group of pods, and of nodes
# Groups of nodes: those that the status counts, then those that need something done.
WANTED, SCHEDULED, MISSCHEDULED = "wanted", "scheduled", "misscheduled"
EMPTY, CLUTTERED = "empty", "cluttered"
IN_FLUX = "in flux"  # takes up some of maxUnavailable or maxSurge
OLD_AND_DOWN, OLD_AND_UP = "old and down", "old and up"


class Post(NamedTuple):
    """A node's pods."""

    unwanted: list[Object]
    old: list[Object]


class DaemonCrew(RevisedCrew):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: Groups[Post] = Groups()
        self.changed_nodes: dict[str, None] = {}
        self.nodes_basis: Hashable = None


class DaemonSetController(RevisedOwner[DaemonCrew]):
    name = source = "daemonset-controller"
    resource = DAEMON_SETS
    watches = (DAEMON_SETS, PODS, CONTROLLER_REVISIONS, NODES, *ADMISSION_INPUTS)
    crew_type = DaemonCrew
    hash_label = REVISION_HASH

    def concerned(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource != NODES:
            yield from super().concerned(resource, old, new)
        elif not (old and new and labels_of(old) == labels_of(new) and old["spec"] == new["spec"]):
            for key, crew in self.crews.items():
                crew.changed_nodes[key_of(new or old or {})[1]] = None
                yield key

    def running_hash(self, owner: Object, pods: list[Object]) -> str | None:
        current = [pod for pod in pods if _has_current_generation(owner, pod)]
        return labels_of(max(current or pods, key=oldest_first)).get(REVISION_HASH) if pods else None

    def pod_label(self, revision: Object) -> str:
        return labels_of(revision).get(REVISION_HASH) or key_of(revision)[1].rpartition("-")[2]

    def basis(self, owner: Object, crew: DaemonCrew) -> Hashable:
        return owner["metadata"].get("generation"), self.pod_label(crew.latest) if crew.latest else ""

    def tags(self, owner: Object, crew: DaemonCrew, pod: Object, standing: list[Hashable]) -> Iterable[Hashable]:
        digest = labels_of(pod).get(REVISION_HASH)
        is_updated = (crew.latest and digest == self.pod_label(crew.latest)) or _has_current_generation(owner, pod)
        on_node = [] if is_terminating(pod) and is_finished(pod) else [("node", target_node(pod))]
        return [*standing, *on_node, ("in use", digest), *([UPDATED] if is_updated else [])]

    def noticed(self, crew: DaemonCrew, before: Object | None, after: Object | None) -> None:
        for pod in (before, after):
            if pod and (node := target_node(pod)):
                crew.changed_nodes[node] = None

    def manage(self, owner: Object, crew: DaemonCrew) -> Iterator[Step]:
        placement, nodes = Placement(owner["spec"]["template"]["spec"]), crew.nodes
        if crew.nodes_basis != crew.basis:
            crew.nodes_basis = crew.basis
            crew.changed_nodes |= {name: None for _, name in self.cache.all(NODES)}
        for name in crew.changed_nodes:
            self._survey(crew, placement, name, surges=bool(_bound(owner, "maxSurge", 1)))
        crew.changed_nodes = {}
        if not is_terminating(owner):
            yield from self._tend(owner, crew, placement)
        yield from self.update_status(
            owner,
            observedGeneration=owner["metadata"].get("generation"),
            desiredNumberScheduled=nodes.count(WANTED),
            currentNumberScheduled=nodes.count(SCHEDULED),
            numberMisscheduled=nodes.count(MISSCHEDULED),
            numberReady=nodes.count(READY),
            updatedNumberScheduled=nodes.count(UPDATED),
            numberAvailable=nodes.count(AVAILABLE),
            numberUnavailable=nodes.count(WANTED) - nodes.count(AVAILABLE),
        )
        yield from self.prune_history(owner, crew, lambda digest: bool(crew.pods["in use", digest]))

    def _survey(self, crew: DaemonCrew, placement: Placement, name: str, *, surges: bool) -> None:
        node, groups = self.cache.get(NODES, name), crew.pods
        pods = sorted(groups["node", name].values(), key=lambda pod: ("nodeName" not in pod["spec"], oldest_first(pod)))
        wanted, may_stay = placement.judge(node) if node else (False, False)
        if not wanted and not pods:
            return crew.nodes.discard(name)

        def within(tag: Hashable, some: list[Object]) -> list[Object]:
            return [pod for pod in some if pod["metadata"]["name"] in groups[tag]]

        tags: list[Hashable] = [WANTED, SCHEDULED if pods else EMPTY] if wanted else [MISSCHEDULED] if node else []
        tags += [tag for tag in (READY, AVAILABLE, UPDATED) if wanted and within(tag, pods[:1])]
        present = [pod for pod in pods if not is_terminating(pod)]
        running = [pod for pod in present if not is_finished(pod)]
        new = within(UPDATED, running)
        old = [pod for pod in running if pod not in new]
        if not node:  # Pods that were bound to it are the pod collector's.
            kept = [pod for pod in present if "nodeName" in pod["spec"]]
        elif not may_stay:
            kept = []
        elif not surges:
            kept = running[:1]
        else:
            is_replaced = new and (within(AVAILABLE, new[:1]) or not within(READY, old[:1]))
            kept = new[:1] if is_replaced else [*new[:1], *old[:1]]
        unwanted = [pod for pod in present if pod not in kept and not is_mirrored(pod)]
        if unwanted:
            tags.append(CLUTTERED)
        elif may_stay and old and not new and (wanted or not surges):
            tags.append(OLD_AND_UP if within(AVAILABLE, old) else OLD_AND_DOWN)
        if may_stay and (old and new if surges else not within(AVAILABLE, running)):
            tags.append(IN_FLUX)
        crew.nodes.put(name, Post(unwanted, old), tags)

    def _tend(self, owner: Object, crew: DaemonCrew, placement: Placement) -> Iterator[Write]:
        nodes = crew.nodes
        to_fill: Iterable[str] = nodes[EMPTY]
        doomed: Iterable[Object] = (pod for post in nodes[CLUTTERED].values() for pod in post.unwanted)
        if dig(owner, "spec", "updateStrategy", "type") != "OnDelete":
            surge = _bound(owner, "maxSurge", nodes.count(WANTED))
            budget = surge or _bound(owner, "maxUnavailable", nodes.count(WANTED)) or 1
            budget -= nodes.count(IN_FLUX) + (nodes.count(OLD_AND_DOWN) if surge else 0)
            due = chain(nodes[OLD_AND_DOWN], islice(nodes[OLD_AND_UP], max(budget, 0)))
            if surge:
                to_fill = chain(to_fill, due)
            else:
                doomed = chain(doomed, (pod for name in due for pod in nodes.all[name].old))
        yield from self.create_pods(crew, (self._pod(owner, crew, placement, name) for name in to_fill))
        for write in self.delete_pods(crew, doomed):
            if (pod := crew.pods.all[write.name])["status"].get("phase") == "Failed":
                message = (
                    f"Found failed daemon pod {'/'.join(key_of(pod))} on node {target_node(pod)}, will try to kill it"
                )
                yield from self.report(owner, "FailedDaemonPod", message, warning=True)
            yield write

    def _pod(self, owner: Object, crew: DaemonCrew, placement: Placement, node: str) -> Object:
        labels = {REVISION_HASH: self.pod_label(crew.latest)} if crew.latest else {}
        if generation := annotations_of(owner).get(TEMPLATE_GENERATION):
            labels[POD_GENERATION] = generation
        return self.pod_from(owner, {**owner["spec"]["template"], "spec": placement.spec_for(node)}, labels)


def _has_current_generation(daemon_set: Object, pod: Object) -> bool:
    generation = annotations_of(daemon_set).get(TEMPLATE_GENERATION)
    return generation is not None and labels_of(pod).get(POD_GENERATION) == generation


def _bound(daemon_set: Object, field: str, desired: int) -> int:
    strategy = daemon_set["spec"].get("updateStrategy", {})
    amount = dig(strategy, "rollingUpdate", field) if strategy.get("type") != "OnDelete" else 0
    return share_of(amount or 0, desired, round_up=True)
