from collections.abc import Iterator

import numpy as np

from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import format_amount, is_extended, pod_requests
from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Plugin, Rejection
from kubesim.scheduler.plugins import resource_scoring
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import PodCount, Requested

_ORDER = {name: rank for rank, name in enumerate(resource_scoring.ALWAYS_SCORED)}


class NodeResourcesFit(Plugin):
    name = "NodeResourcesFit"
    retry_on = (Trigger.NODE_ALLOCATABLE, Trigger.POD_REMOVED, Trigger.POD_CHANGED)

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        scoring = args["scoringStrategy"]
        self._scored: list[Object] = scoring["resources"]
        self._strategy: resource_scoring.Strategy = resource_scoring.least_allocated
        if scoring["type"] == "MostAllocated":
            self._strategy = resource_scoring.most_allocated
        elif scoring["type"] == "RequestedToCapacityRatio":
            self._strategy = resource_scoring.requested_to_capacity_ratio(scoring["requestedToCapacityRatio"]["shape"])

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        if change.what is Trigger.POD_CHANGED and change.old and change.new:
            before, after = pod_requests(change.old), pod_requests(change.new)
            return any(after.get(resource, 0) < before.get(resource, 0) for resource in pod.requests)
        return True

    def pre_filter(self, cycle: Cycle) -> None:
        cycle.once(self._demands)

    def _demands(self, cycle: Cycle) -> list[tuple[str, int]]:
        # An overcommitted resource must not reject a pod that asks for none of it.
        asked = [(name, amount) for name, amount in cycle.pod.requests.items() if amount and not self._ignores(name)]
        return sorted(asked, key=lambda demand: (_ORDER.get(demand[0], len(_ORDER)), demand[0]))

    def _ignores(self, resource: str) -> bool:
        return is_extended(resource) and (
            resource in self.args.get("ignoredResources", ())
            or resource.partition("/")[0] in self.args.get("ignoredResourceGroups", ())
        )

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        limit = nodes.allocatable("pods")
        full = nodes.totals(PodCount()) >= limit
        yield Rejection("Too many pods", full, True, lambda position: f"it is at its limit of {limit[position]} pods")
        for resource, amount in cycle.once(self._demands):
            allocatable = nodes.allocatable(resource)
            short = allocatable - nodes.totals(Requested(resource)) < amount
            if np.count_nonzero(short):
                detail = _Shortfall(nodes, resource, amount)
                yield Rejection(f"Insufficient {resource}", short, allocatable >= amount, detail)

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> None:
        """Present because configurations may list the plugin at this point."""

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        if not self._scored:
            raise ValueError("resources not found")
        pod = cycle.pod
        requests = pod.scored_requests
        if "resources" in pod.spec:  # In 1.34 this score overlooks the incoming pod's pod-level requests.
            requests = pod_requests(pod.obj, assume_missing=True, pod_level=False)
        used = list(resource_scoring.usages(nodes, self._scored, requests, assume_missing=True))
        return self._strategy(used, len(nodes))


class _Shortfall:
    def __init__(self, nodes: NodeView, resource: str, amount: int) -> None:
        self._nodes, self._resource, self._amount = nodes, resource, amount

    def __call__(self, position: int) -> str:
        allocatable = int(self._nodes.allocatable(self._resource)[position])
        free = allocatable - int(self._nodes.totals(Requested(self._resource))[position])
        short, asked, left, whole = (
            format_amount(self._resource, each) for each in (self._amount - free, self._amount, free, allocatable)
        )
        return f"{short} {self._resource} short: the pod asks {asked}, and {left} of {whole} is free"
