"""Changes in the cluster that might let a rejected pod be scheduled."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.scheduler.node_info import NodeInfo


class Trigger(Enum):
    NODE_ADDED = auto()  # retries every rejected pod
    NODE_REMOVED = auto()
    NODE_LABELS = auto()
    NODE_TAINTS = auto()  # a cordon too
    NODE_ALLOCATABLE = auto()
    POD_PLACED = auto()
    POD_CHANGED = auto()  # a placed pod's labels or spec, or the start of its deletion
    POD_REMOVED = auto()  # a placed or nominated pod no longer takes room


class Change(NamedTuple):
    what: Trigger | Resource  # a Resource for any change to one of the other kinds that plugins watch
    old: Object | None
    new: Object | None


def node_triggers(old: NodeInfo | None, new: NodeInfo) -> Iterator[Trigger]:
    if old is None:
        yield Trigger.NODE_ADDED
        return
    if old.labels != new.labels:
        yield Trigger.NODE_LABELS
    if (old.taints, old.unschedulable) != (new.taints, new.unschedulable):
        yield Trigger.NODE_TAINTS
    if old.allocatable != new.allocatable:
        yield Trigger.NODE_ALLOCATABLE
