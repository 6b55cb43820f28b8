"""The arithmetic of a Deployment: the sizes that its ReplicaSets should take next."""

from collections.abc import Iterator
from dataclasses import dataclass

from kubesim.controllers.workloads.workload import oldest_first, share_of, status_of
from kubesim.kube.names import REVISION
from kubesim.kube.objects import Object, annotations_of
from kubesim.kube.selectors import as_int64

REVISION_HISTORY = "deployment.kubernetes.io/revision-history"
DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas"
MAX_REPLICAS = "deployment.kubernetes.io/max-replicas"

Resize = tuple[Object, int]


def noted_number(obj: Object, annotation: str) -> int | None:
    return as_int64(annotations_of(obj).get(annotation, ""))


def revision_of(obj: Object) -> int:
    return noted_number(obj, REVISION) or 0


def size_of(workload: Object) -> int:
    size: int = workload["spec"].get("replicas", 1)
    return size


def _available(replica_set: Object) -> int:
    """Just after a scale-down, the status still counts pods that are about to go."""
    available: int = status_of(replica_set).get("availableReplicas", 0)
    return min(available, size_of(replica_set))


@dataclass(frozen=True)
class Rollout:
    deployment: Object
    new: Object | None  # the ReplicaSet with the Deployment's template
    old: list[Object]  # oldest first

    @property
    def replica_sets(self) -> list[Object]:
        return [*self.old, self.new] if self.new else self.old

    @property
    def wanted(self) -> int:
        return size_of(self.deployment)

    @property
    def is_rolling(self) -> bool:
        return bool(self.deployment["spec"].get("strategy", {}).get("type") != "Recreate")

    @property
    def max_surge(self) -> int:
        return self._bound("maxSurge", round_up=True)

    @property
    def max_unavailable(self) -> int:
        bound = self._bound("maxUnavailable", round_up=False)
        return min(bound or int(self.is_rolling and not self.max_surge), self.wanted)

    @property
    def size_annotations(self) -> dict[str, str]:
        return {DESIRED_REPLICAS: str(self.wanted), MAX_REPLICAS: str(self.wanted + self.max_surge)}

    @property
    def was_scaled(self) -> bool:
        return any(noted_number(each, DESIRED_REPLICAS) not in (None, self.wanted) for each in self._active())

    def total(self, field: str) -> int:
        return sum(status_of(each).get(field, 0) for each in self.replica_sets)

    def size_for_new(self) -> int:
        current = size_of(self.new) if self.new else 0
        if not self.is_rolling or current >= self.wanted:
            return self.wanted
        # Pods that an old ReplicaSet has yet to delete count too, or the surge could be passed for a moment.
        taken = current + sum(max(size_of(each), status_of(each).get("replicas", 0)) for each in self.old)
        return min(current + max(self.wanted + self.max_surge - taken, 0), self.wanted)

    def rolling_step(self, new: Object) -> Iterator[Resize]:
        if (size := self.size_for_new()) != size_of(new):
            yield new, size
            return
        floor = self.wanted - self.max_unavailable
        may_go = sum(map(size_of, self.old)) + _available(new) - floor
        if may_go <= 0:
            return
        healthy_may_go = max(sum(map(_available, self.replica_sets)) - floor, 0)
        for each in self.old:
            unhealthy = min(size_of(each) - _available(each), may_go)
            healthy = min(size_of(each) - unhealthy, healthy_may_go)
            may_go, healthy_may_go = may_go - unhealthy, healthy_may_go - healthy
            if unhealthy + healthy:
                yield each, size_of(each) - unhealthy - healthy

    def scaling_step(self) -> Iterator[Resize]:
        """Follows a change of `replicas`. In the middle of a rollout, each ReplicaSet takes its share of it."""
        active = self._active()
        if len(active) <= 1:
            yield from ((each, self.wanted) for each in active or self.replica_sets[-1:])
        elif self.new and self._is_saturated(self.new):
            yield from ((each, 0) for each in active if each is not self.new)
        elif self.is_rolling:
            yield from self._in_proportion(active)

    def _in_proportion(self, active: list[Object]) -> Iterator[Resize]:
        allowed = self.wanted + self.max_surge if self.wanted else 0
        left = change = allowed - sum(map(size_of, active))
        active = sorted(sorted(active, key=oldest_first, reverse=change > 0), key=size_of, reverse=True)
        sizes = []
        for each in active:
            before = noted_number(each, MAX_REPLICAS) or status_of(self.deployment).get("replicas")
            share = int(size_of(each) * allowed / before + 0.5) - size_of(each) if before and left else 0
            share = min(share, left) if change > 0 else max(share, left)
            sizes.append(size_of(each) + share)
            left -= share
        sizes[0] = max(sizes[0] + left, 0)
        yield from zip(active, sizes, strict=True)

    def _is_saturated(self, new: Object) -> bool:
        return size_of(new) == _available(new) == noted_number(new, DESIRED_REPLICAS) == self.wanted

    def _active(self) -> list[Object]:
        return [each for each in self.replica_sets if size_of(each)]

    def _bound(self, field: str, *, round_up: bool) -> int:
        amount = self.deployment["spec"].get("strategy", {}).get("rollingUpdate", {}).get(field, "25%")
        return share_of(amount, self.wanted, round_up=round_up) if self.is_rolling else 0
