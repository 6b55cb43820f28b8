from collections.abc import Collection, Iterator
from functools import lru_cache

from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import Amounts, format_amount, is_extended, pod_requests
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import SteadyPlugin
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import Rejection
from kubesim.scheduler.plugins import resource_scoring
from kubesim.scheduler.plugins.kept_scores import kept_scores
from kubesim.scheduler.plugins.resource_scoring import capacity
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import POD_COUNT, Requested, Tally

_ORDER = {name: rank for rank, name in enumerate(resource_scoring.ALWAYS_SCORED)}


class NodeResourcesFit(SteadyPlugin):
    name = "NodeResourcesFit"
    asks_only_room = True
    retry_on = (Trigger.NODE_ALLOCATABLE, Trigger.POD_REMOVED, Trigger.POD_CHANGED)

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        scoring = args["scoringStrategy"]
        self._scored: list[Object] = scoring["resources"]
        self._demands = lru_cache(maxsize=64)(self._checked)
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

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return ("preFilter", "preScore")

    def pre_filter(self, cycle: Cycle) -> None:
        """Present because configurations may list the plugin at this point."""

    def _checked(self, *resources: str) -> list[Requested]:
        names = sorted(resources, key=lambda name: (_ORDER.get(name, len(_ORDER)), name))
        return [Requested(name) for name in names if not self._ignores(name)]

    def _ignores(self, resource: str) -> bool:
        return is_extended(resource) and (
            resource in self.args.get("ignoredResources", ())
            or resource.partition("/")[0] in self.args.get("ignoredResourceGroups", ())
        )

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        requests = cycle.pod.requests
        if (full := _lacking(nodes, "pods", POD_COUNT, 1)) is not None:
            limit = nodes.allocatable("pods")
            yield Rejection("Too many pods", full, True, lambda at: f"it is at its limit of {limit[at]} pods")
        for tally in self._demands(*requests):
            resource = tally.resource
            # An overcommitted resource must not reject a pod that asks for none of it.
            if (amount := requests[resource]) and (short := _lacking(nodes, resource, tally, amount)) is not None:
                resolvable = (
                    nodes.table.remember(capacity, resource)[1] >= amount or nodes.allocatable(resource) >= amount
                )
                yield Rejection(f"Insufficient {resource}", short, resolvable, _Shortfall(nodes, resource, amount))

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> None:
        """Present because configurations may list the plugin at this point."""

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        if not self._scored:
            raise ValueError("resources not found")
        pod = cycle.pod
        requests = pod.scored_requests
        if "resources" in pod.spec:  # In 1.34 this score overlooks the incoming pod's pod-level requests.
            requests = pod_requests(pod.obj, assume_missing=True, pod_level=False)
        return kept_scores(self._fullness, nodes, requests)

    def _fullness(self, nodes: NodeView, requests: Amounts) -> Ints:
        used = resource_scoring.usages(nodes, self._scored, requests, assume_missing=True)
        return self._strategy(used, len(nodes))


def _lacking(nodes: NodeView, resource: str, tally: Tally, amount: int) -> Mask | None:
    """None if the smallest node would have room even if it were the fullest: then no node needs comparing."""
    allocatable, least = nodes.table.remember(capacity, resource)
    if not nodes.adjustments and least - nodes.table.placed.peak(tally) >= amount:
        return None
    return nodes.take(allocatable) - nodes.totals(tally) < amount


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
