"""Follows a run's pods and nodes as they change: who waited, who was preempted, and how full the cluster was."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Change, Store
from kubesim.kube.clock import Clock
from kubesim.kube.names import PREEMPTED
from kubesim.kube.objects import Key, Object, condition_of, dig, is_finished, is_terminating, labels_of
from kubesim.kube.pod_resources import amounts_of, pod_requests
from kubesim.kube.resources import NODES, PODS
from kubesim.simulation.draining import belongs_to_node


@dataclass(slots=True)
class Stay:
    """One pod's time in the cluster."""

    namespace: str
    labels: Mapping[str, str]
    queued_at: float | None = None  # None if it came with a node
    left_queue_at: float | None = None
    node: str = ""  # on which it holds resources now
    cpu: int = 0
    memory: int = 0
    movable: bool = False
    preempted: bool = False


class Sample(NamedTuple):
    at: float
    placed: int
    pending: int
    nodes: int
    nodes_used: int
    cpu: float  # percent of all nodes' that is requested
    memory: float


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 1) if whole else 0


def _was_preempted(pod: Object) -> bool:
    return bool(dig(condition_of(pod, "DisruptionTarget"), "reason") == PREEMPTED)


def _only_status_moved(pod: Object, previous: Record) -> bool:
    """And in no way that is tracked. A later generation may be a resize, or a deletion."""
    if pod["metadata"].get("generation") != 1 or is_terminating(pod) or is_finished(pod):
        return False
    return pod["spec"] is (old := previous.obj)["spec"] and not is_finished(old)


class Tracker:
    def __init__(self, store: Store, clock: Clock) -> None:
        self.stays: list[Stay] = []
        self.placed = self.pending = 0
        self._clock, self._start = clock, clock.now()
        self._present: dict[Key, Stay] = {}
        self._tenants: Counter[str] = Counter()  # movable pods, by node
        self._sizes: dict[str, tuple[int, int]] = {}
        self._cpu = self._memory = self._cpu_offered = self._memory_offered = 0
        self._samples: list[Sample] = []
        self._changed_at = 0.0
        for record in store.records(NODES.name):
            self._node_changed(record, False)
        for record in store.records(PODS.name):
            self._pod_changed(record, False)
        store.listeners.append(self._observe)

    @property
    def elapsed(self) -> float:
        return round(self._clock.now() - self._start, 3)

    def samples(self) -> list[Sample]:
        """The state at the end of each instant at which it changed, and now."""
        latest = self._sample()
        return [*self._samples, latest, *([latest._replace(at=self.elapsed)] if self.elapsed > latest.at else [])]

    def waits(self, stays: Iterable[Stay]) -> list[float]:
        """A pod that was never placed counts with the time until it went, or until now."""
        now = self.elapsed
        return [
            round((now if each.left_queue_at is None else each.left_queue_at) - each.queued_at, 3)
            for each in stays
            if each.queued_at is not None
        ]

    def _sample(self) -> Sample:
        shares = percent(self._cpu, self._cpu_offered), percent(self._memory, self._memory_offered)
        return Sample(self._changed_at, self.placed, self.pending, len(self._sizes), len(self._tenants), *shares)

    def _observe(self, changes: Sequence[Change]) -> None:
        if (now := self.elapsed) > self._changed_at:
            sample = self._sample()
            if not self._samples or self._samples[-1][1:] != sample[1:]:
                self._samples.append(sample)
            self._changed_at = now
        pods, nodes = PODS.name, NODES.name
        for storage, record, previous, deleted in changes:
            if storage == pods:
                if deleted or not (previous and _only_status_moved(record.obj, previous)):
                    self._pod_changed(record, deleted)
            elif storage == nodes:
                self._node_changed(record, deleted)

    def _node_changed(self, record: Record, deleted: bool) -> None:
        cpu, memory = self._sizes.pop(name := record.key[1], (0, 0))
        self._cpu_offered -= cpu
        self._memory_offered -= memory
        if not deleted:
            offered = amounts_of(record.obj["status"].get("allocatable"))
            cpu, memory = self._sizes[name] = offered.get("cpu", 0), offered.get("memory", 0)
            self._cpu_offered += cpu
            self._memory_offered += memory

    def _pod_changed(self, record: Record, deleted: bool) -> None:
        pod = record.obj
        over, node, leaving = deleted or is_finished(pod), pod["spec"].get("nodeName", ""), is_terminating(pod)
        if (stay := self._present.get(record.key)) is None:
            self._present[record.key] = stay = Stay(record.key[0], labels_of(pod))
            self.stays.append(stay)
            if not (node or over or leaving):
                stay.queued_at = self._changed_at
                self.pending += 1
        elif leaving or deleted:
            stay.preempted = _was_preempted(pod)
        if stay.queued_at is not None and stay.left_queue_at is None and (node or over or leaving):
            stay.left_queue_at = self._changed_at
            self.pending -= 1
        held = "" if over else node
        if held != stay.node or pod["metadata"].get("generation", 1) > 1:  # A later generation may be a resize.
            self._hold(stay, -1)
            requests = pod_requests(pod) if held else {}
            stay.node, stay.cpu, stay.memory = held, requests.get("cpu", 0), requests.get("memory", 0)
            stay.movable = not belongs_to_node(pod)
            self._hold(stay, 1)
        if deleted:
            del self._present[record.key]

    def _hold(self, stay: Stay, sign: int) -> None:
        if not stay.node:
            return
        self.placed += sign
        self._cpu += sign * stay.cpu
        self._memory += sign * stay.memory
        if stay.movable:
            self._tenants[stay.node] += sign
            if not self._tenants[stay.node]:
                del self._tenants[stay.node]
