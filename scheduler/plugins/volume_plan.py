"""How a pod's claims would be served on every node, and where they cannot be."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kubesim.kube.names import NO_PROVISIONER
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import CSI_DRIVERS, STORAGE_CLASSES, VOLUMES
from kubesim.kube.selectors import Requirement
from kubesim.kube.volumes import class_of, is_fully_bound, request_of
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.plugins.node_matching import nodes_named
from kubesim.scheduler.plugins.volume_pools import nodes_meeting_any, nodes_out_of, reach_of
from kubesim.scheduler.plugins.volume_promises import Storage

UNREACHABLE = "node(s) didn't match PersistentVolume's node affinity"
NO_VOLUME = "node(s) didn't find available persistent volumes to bind"
NO_SPACE = "node(s) did not have enough free storage"
VOLUME_GONE = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"


class Obstacle(NamedTuple):
    reason: str
    rows: Mask
    detail: str


class _Match(NamedTuple):
    claim: Object
    found: Mask  # the rows on which an existing volume serves it; on the others it is provisioned
    volume_on: Callable[[int], Object]


class VolumePlan:
    """Among bound claims, and again among unbound ones, a node's first obstacle is the only one that counts."""

    def __init__(self, storage: Storage, claims: Sequence[Object]) -> None:
        self._storage, self._table, self._cache = storage, storage.table, storage.cache
        self._everywhere = np.ones(len(self._table), np.bool_)
        self._matches: list[_Match] = []
        self._chosen: dict[str, list[Ints]] = {}  # by class: what earlier claims took from its pool
        bound = [each for each in claims if is_fully_bound(each)]
        unbound = [each for each in claims if not is_fully_bound(each)]
        self.obstacles = [*_first_only(map(self._reach, bound)), *_first_only(self._serve(unbound))]

    def choices(self, row: int) -> Iterator[tuple[Object, Object | None]]:
        """Each unbound claim and its volume on this row, or None where one is to be provisioned."""
        return ((each.claim, each.volume_on(row) if each.found[row] else None) for each in self._matches)

    def _reach(self, claim: Object) -> Obstacle:
        subject = f"{_title(claim)} is bound to volume {claim['spec']['volumeName']}"
        if (volume := self._cache.get(VOLUMES, claim["spec"]["volumeName"])) is None:
            return Obstacle(VOLUME_GONE, self._everywhere, f"{subject}, which does not exist")
        reach = reach_of(volume)
        return Obstacle(
            UNREACHABLE, self._table.remember(nodes_out_of, reach), f"{subject}, which needs {_either(reach)}"
        )

    def _serve(self, claims: Sequence[Object]) -> Iterator[Obstacle]:
        open_claims = []
        for claim in claims:
            if (node := self._storage.selected_node(claim)) is None:
                open_claims.append(claim)
                continue
            self._matches.append(_Match(claim, ~self._everywhere, lambda _: {}))
            elsewhere = ~nodes_named(self._table, (node,))
            yield Obstacle(NO_VOLUME, elsewhere, f"{_title(claim)} is being provisioned for node {node}")
        self._matches += map(self._match, sorted(open_claims, key=request_of))
        for match in self._matches:
            if not match.found.all():
                for obstacle in self._provision(match.claim):
                    yield obstacle._replace(rows=obstacle.rows & ~match.found)

    def _match(self, claim: Object) -> _Match:
        if reserved := self._storage.reserved_volume(claim):
            return _Match(claim, nodes_meeting_any(self._table, reach_of(reserved)), lambda _: reserved)
        pool, earlier = self._storage.pool(class_of(claim)), self._chosen.setdefault(class_of(claim), [])
        earlier.append(numbers := pool.smallest_for(claim, earlier))
        return _Match(claim, numbers < len(pool.volumes), lambda row: pool.volumes[numbers[row]])

    def _provision(self, claim: Object) -> Iterator[Obstacle]:
        class_name, size = class_of(claim), dig(claim, "spec", "resources", "requests", "storage")
        storage_class = self._cache.get(STORAGE_CLASSES, class_name) or {}
        subject = f"no free volume here suits {_title(claim)} ({size}), and class {class_name}"
        if (provisioner := storage_class.get("provisioner", NO_PROVISIONER)) == NO_PROVISIONER:
            yield Obstacle(NO_VOLUME, self._everywhere, f"{subject} has no provisioner")
            return
        if terms := storage_class.get("allowedTopologies"):
            allowed = [
                [Requirement(each["key"], "In", tuple(each.get("values") or ())) for each in expressions]
                for term in terms
                if (expressions := term.get("matchLabelExpressions"))
            ]
            outside = ~nodes_meeting_any(self._table, allowed)
            yield Obstacle(NO_VOLUME, outside, f"{subject} provisions only for {_either(allowed)}")
        if size and dig(self._cache.get(CSI_DRIVERS, provisioner), "spec", "storageCapacity"):
            roomy = self._storage.capacities(class_name).largest() >= request_of(claim)
            yield Obstacle(NO_SPACE, ~roomy, f"{subject} has no CSIStorageCapacity that large for this node")


def _first_only(obstacles: Iterable[Obstacle]) -> Iterator[Obstacle]:
    blocked: Mask | None = None
    for obstacle in obstacles:
        yield obstacle if blocked is None else obstacle._replace(rows=obstacle.rows & ~blocked)
        blocked = obstacle.rows if blocked is None else blocked | obstacle.rows


def _title(claim: Object) -> str:
    return f"claim {claim['metadata']['name']}"


def _either(alternatives: Iterable[Iterable[Requirement]]) -> str:
    return " or ".join(",".join(map(str, each)) for each in alternatives) or "a term that is not empty"
