"""Tallies: per-node sums over pods, which the scheduler keeps up to date as pods come and go.

A plugin never loops over running pods. It describes a sum as a hashable Tally, and asks a NodeView for its totals.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass

from kubesim.kube.selectors import Selector
from kubesim.scheduler.pod_info import PodInfo

Tagger = Callable[[PodInfo], Iterable[Hashable]]  # yields each tag once
Tag = tuple[Tagger, Hashable]


class Tally(ABC):
    """Subclasses are frozen dataclasses, so that equal tallies share one column."""

    identity: Hashable  # equal for equal tallies, and much quicker to look up than a dataclass

    @abstractmethod
    def weigh(self, pod: PodInfo) -> int:
        """What this pod adds. It may depend only on the PodInfo's fixed parts."""

    def tag(self) -> Tag | None:
        """A tag that every pod of non-zero weight has. With one, other pods cost this tally nothing."""
        return None

    def __post_init__(self) -> None:
        object.__setattr__(self, "identity", (type(self), *vars(self).values()))


def label_tags(pod: PodInfo) -> Iterable[Hashable]:
    return pod.labels.items()


def _namespaced_tags(pod: PodInfo) -> Iterable[Hashable]:
    tags: list[Hashable] = [(pod.namespace, None)]
    for label in pod.labels.items():
        tags.append((pod.namespace, label))
    return tags


@dataclass(frozen=True)
class Matching(Tally):
    """The pods that a selector picks in some namespaces, or with None in all."""

    selector: Selector
    namespaces: frozenset[str] | None
    with_terminating: bool = True

    def covers(self, namespace: str, labels: Mapping[str, str]) -> bool:
        return (self.namespaces is None or namespace in self.namespaces) and self.selector.matches(labels)

    def weigh(self, pod: PodInfo) -> int:
        return (self.with_terminating or not pod.terminating) and self.covers(pod.namespace, pod.labels)

    def tag(self) -> Tag | None:
        label = self.selector.required_label()
        if self.namespaces is not None and len(self.namespaces) == 1:
            return _namespaced_tags, (*self.namespaces, label)
        return (label_tags, label) if label else None


@dataclass(frozen=True)
class PodCount(Tally):
    def weigh(self, pod: PodInfo) -> int:
        return 1


@dataclass(frozen=True)
class Requested(Tally):
    resource: str

    def weigh(self, pod: PodInfo) -> int:
        return pod.requests.get(self.resource, 0)


@dataclass(frozen=True)
class ScoredRequests(Tally):
    """Like Requested, but a container without a CPU or memory request counts as asking for a little."""

    resource: str

    def weigh(self, pod: PodInfo) -> int:
        return pod.scored_requests.get(self.resource, 0)


@dataclass(frozen=True)
class BelowPriority(Tally):
    """The part of another tally that comes from pods of lower priority."""

    whole: Tally
    priority: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "identity", (type(self), self.whole.identity, self.priority))

    def weigh(self, pod: PodInfo) -> int:
        return self.whole.weigh(pod) if pod.priority < self.priority else 0

    def tag(self) -> Tag | None:
        return self.whole.tag()


class FromPriority(BelowPriority):
    """The rest of it."""

    def weigh(self, pod: PodInfo) -> int:
        return self.whole.weigh(pod) if pod.priority >= self.priority else 0


POD_COUNT = PodCount()
