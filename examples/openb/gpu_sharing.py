"""Three scheduler plugins that share GPUs device by device. They differ in the node and the device that they choose.

A pod requests `example.com/gpu-milli`: under 1000 for part of one device, or a multiple of 1000 for whole devices.
"""

from collections.abc import Iterator

import numpy as np

from kubesim.plugins import (
    MAX_NODE_SCORE,
    PODS,
    SKIP,
    Change,
    Cycle,
    Handle,
    Ints,
    Node,
    NodeView,
    Object,
    Plugin,
    PodInfo,
    Refusal,
    Rejection,
    Skip,
    Trigger,
    Write,
    node_named,
    node_numbers,
    node_rows,
    requested,
    writes,
)

GPU = "example.com/gpu-milli"
DEVICES = "example.com/gpu-devices"  # a pod's annotation, such as "0,1"
RANK = "example.com/rank"  # a node's label: of nodes with the same score, the lowest rank wins
WHOLE = 1000


def demand(milli: int) -> tuple[int, int]:
    """How many devices, and how much of each."""
    return -(-milli // WHOLE), min(milli, WHOLE)


def demand_of(pod: PodInfo) -> tuple[int, int]:
    return demand(pod.requests.get(GPU, 0))


def rank_of(node: Node) -> int:
    return int(node.labels.get(RANK, 0))


def free_cpu(nodes: NodeView) -> Ints:
    return nodes.allocatable("cpu") - requested(nodes, "cpu")


class _GpuSharing(Plugin):
    watches = (PODS,)
    retry_on = (Trigger.POD_REMOVED, Trigger.NODE_ALLOCATABLE)

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        self.reserved: dict[str, list[int]] = {}  # by UID, until the pod shows its annotation

    def choose_device(self, pod: PodInfo, node: Node, free: list[int], fitting: list[int]) -> int:
        """For a pod that takes part of one. Unless overridden, the fullest."""
        return min(fitting, key=free.__getitem__)

    def devices_of(self, pod: PodInfo) -> list[int]:
        noted = pod.obj["metadata"].get("annotations", {}).get(DEVICES)
        return self.reserved.get(pod.uid) or ([int(each) for each in noted.split(",")] if noted else [])

    def free_parts(self, node: Node, without: PodInfo | None = None) -> list[int]:
        free = [WHOLE] * (node.allocatable.get(GPU, 0) // WHOLE)
        holders = [(self.devices_of(pod), *demand_of(pod)) for pod in node.pods if pod is not without]
        # A pod that is only nominated, or that something else bound, has no devices: it counts on the emptiest.
        for devices, count, part in sorted(holders, key=lambda holder: not holder[0]):
            for device in devices or sorted(range(len(free)), key=lambda each: -free[each])[:count]:
                if device < len(free):
                    free[device] = max(free[device] - part, 0)
        return free

    def pre_filter(self, cycle: Cycle) -> Refusal | Skip | None:
        count, part = demand_of(cycle.pod)
        if count * part != cycle.pod.requests.get(GPU, 0):
            return Refusal(f"{GPU} above {WHOLE} must be a multiple of it")
        return None if count else SKIP

    def filter(self, cycle: Cycle, nodes: NodeView) -> Iterator[Rejection]:
        count, part = demand_of(cycle.pod)
        fitting = (node_rows(nodes, self.free_parts) >= part).sum(axis=1)
        yield Rejection("node(s) had too few GPUs with enough room", fitting < count, resolvable=True)

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        """Kubernetes draws among the best nodes. This leaves it only those of the lowest rank."""
        best, ranks = scores == scores.max(), node_numbers(nodes, rank_of)
        winners = best & (ranks == ranks[best].min())
        return np.where(winners, MAX_NODE_SCORE, scores.clip(0, MAX_NODE_SCORE - 1))

    def reserve(self, cycle: Cycle, node: str) -> None:
        count, part = demand_of(cycle.pod)
        if count:
            chosen = node_named(self.handle.nodes(), node)
            free = self.free_parts(chosen, without=cycle.pod)
            fitting = [device for device, room in enumerate(free) if room >= part]
            devices = fitting[:count] if part == WHOLE else [self.choose_device(cycle.pod, chosen, free, fitting)]
            self.reserved[cycle.pod.uid] = devices

    def unreserve(self, cycle: Cycle, node: str) -> None:
        self.reserved.pop(cycle.pod.uid, None)

    def bind(self, cycle: Cycle, node: str) -> Write | Skip:
        if devices := self.reserved.get(cycle.pod.uid):
            return writes.bind(cycle.pod.obj, node, annotations={DEVICES: ",".join(map(str, devices))})
        return SKIP

    def observe(self, change: Change) -> None:
        if change.old and (not change.new or change.new["spec"].get("nodeName")):
            self.reserved.pop(change.old["metadata"]["uid"], None)


class Random(_GpuSharing):
    """Any node that fits, and any device on it."""

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        return np.zeros(len(nodes), np.int64)

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        return scores  # All tie, whatever their rank, so the scheduler draws one.

    def choose_device(self, pod: PodInfo, node: Node, free: list[int], fitting: list[int]) -> int:
        return self.handle.random.choice(fitting)


class BestFit(_GpuSharing):
    """The node with the least left over, as the mean of CPU and GPU, each relative to the largest node."""

    defaults = {"largestCpuMilli": 128_000, "largestGpuMilli": 8_000}

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        asked = cycle.pod.requests
        cpu = (free_cpu(nodes) - asked.get("cpu", 0)) / self.args["largestCpuMilli"]
        gpu = (nodes.allocatable(GPU) - requested(nodes, GPU) - asked.get(GPU, 0)) / self.args["largestGpuMilli"]
        return np.asarray((1 - (cpu + gpu) / 2) * MAX_NODE_SCORE, np.int64)


class FGD(_GpuSharing):
    """Fragmentation gradient descent: the node and device where the GPU that typical pods cannot use grows least."""

    defaults = {"typicalPods": []}  # each with its cpuMilli, gpuMilli and count

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        typical = [(each["cpuMilli"], *demand(each["gpuMilli"]), each["count"]) for each in args["typicalPods"]]
        self.population = sum(weight for *_, weight in typical)
        if self.population <= 0:
            raise ValueError("typicalPods must list some pods")
        # What the typical pods could use of a node, summed over them, is looked up by how many of `cpu_steps` its
        # free CPU reaches: for one-device pods by each device's free part, and for the rest by its idle devices.
        self.cpu_steps = np.unique([cpu for cpu, *_ in typical])
        amounts = np.arange(WHOLE + 1)
        self.of_device, self.of_idle = np.zeros((2, len(self.cpu_steps) + 1, WHOLE + 1), np.int64)
        for cpu, count, part, weight in typical:
            enough_cpu = self.cpu_steps.searchsorted(cpu, "right")
            if count == 1:
                self.of_device[enough_cpu:, part:] += weight * amounts[part:]
            elif count:
                self.of_idle[enough_cpu:, count:] += weight * amounts[count:] * WHOLE

    def scores_by_device(self, pod: PodInfo, cpu: Ints, free: Ints) -> Ints:
        """For each node and device, or -1 where it has no room. A pod that shares no device gets one column."""
        count, part = demand_of(pod)
        step = self.cpu_steps.searchsorted(cpu, "right")[:, None]
        later = self.cpu_steps.searchsorted(cpu - pod.requests.get("cpu", 0), "right")[:, None]
        is_idle = free == WHOLE
        idle = is_idle.sum(axis=1, keepdims=True)
        before = self.of_device[step, free].sum(axis=1, keepdims=True) + self.of_idle[step, idle]
        each = self.of_device[later, free]
        after = each.sum(axis=1, keepdims=True)
        shares = 0 < part < WHOLE
        if shares:
            after = after - each + self.of_device[later, (free - part).clip(0)] + self.of_idle[later, idle - is_idle]
        else:
            after = after - count * self.of_device[later, WHOLE] + self.of_idle[later, idle - count]
        growth = ((before - after) / self.population - count * part) / WHOLE  # of the fragments, in GPUs
        scores = (MAX_NODE_SCORE / (1 + np.exp(growth))).astype(np.int64)
        return np.where(free >= part, scores, -1) if shares else scores

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        scores = self.scores_by_device(cycle.pod, free_cpu(nodes), node_rows(nodes, self.free_parts))
        return np.asarray(scores.max(axis=1))

    def choose_device(self, pod: PodInfo, node: Node, free: list[int], fitting: list[int]) -> int:
        cpu = node.allocatable["cpu"] - node.requested("cpu") + pod.requests.get("cpu", 0)
        return int(self.scores_by_device(pod, np.array([cpu]), np.array([free])).argmax())
