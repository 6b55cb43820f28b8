"""Which nodes reach a volume, and the free volumes and spare capacity of a class matched against all nodes at once."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np

from kubesim.kube.node_selectors import node_terms
from kubesim.kube.objects import Object, dig, key_of
from kubesim.kube.pod_resources import amount_of
from kubesim.kube.selectors import Requirement, selector_from
from kubesim.kube.volumes import candidates, capacity_of, class_of
from kubesim.scheduler.arrays import Ints, Mask, zeros
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.plugins.node_matching import nodes_meeting
from kubesim.scheduler.shapes import json_key

MAX_CLAIM_SHAPES = 256

Reach = tuple[tuple[Requirement, ...], ...]  # a node must meet all of one of these


def nodes_meeting_any(table: NodeTable, alternatives: Iterable[Iterable[Requirement]]) -> Mask:
    matching = np.zeros(len(table), np.bool_)
    for requirements in alternatives:
        meeting = np.ones(len(table), np.bool_)
        for requirement in requirements:
            meeting &= nodes_meeting(table, requirement)
        matching |= meeting
    return matching


def reach_of(volume: Object) -> Reach:
    """The alternatives of its node affinity. As in Kubernetes, their matchFields do not count."""
    required = dig(volume, "spec", "nodeAffinity", "required")
    return ((),) if required is None else tuple(term.on_labels for term in node_terms(required) if not term.is_empty)


def nodes_out_of(table: NodeTable, reach: Reach) -> Mask:
    return ~nodes_meeting_any(table, reach)


def _rows_by_reach(table: NodeTable) -> dict[Reach, Ints]:
    return {}


def _pairs(table: NodeTable, places: Sequence[Reach]) -> tuple[Ints, Ints]:
    """Every pair of a place's number and a row that reaches it."""
    known = table.remember(_rows_by_reach)
    for place in places:
        if place not in known:
            known[place] = np.flatnonzero(nodes_meeting_any(table, place))
    rows = [known[place] for place in places]
    return np.repeat(np.arange(len(places)), [len(each) for each in rows]), np.concatenate([zeros(0), *rows])


def is_free(volume: Object) -> bool:
    return "claimRef" not in volume["spec"] and volume["status"].get("phase") == "Available"


def by_class_if_free(volume: Object) -> Iterable[Hashable]:
    return (class_of(volume),) if is_free(volume) else ()


class Pool:
    """Volumes can only be taken from it: it is built anew when one becomes free, or a node changes.

    Volumes are numbered from the smallest, and `len(volumes)` stands for none. Those of equal reach share a place.
    """

    def __init__(self, table: NodeTable, volumes: Iterable[Object]) -> None:
        self.volumes = sorted(volumes, key=lambda each: (capacity_of(each), each["metadata"]["name"]))
        self._size = len(table)
        self._numbers = {each["metadata"]["name"]: number for number, each in enumerate(self.volumes)}
        self._free = np.ones(len(self.volumes), np.bool_)
        self._suiting: dict[str, Mask] = {}
        places: dict[Reach, int] = {}
        self._places = np.array([places.setdefault(reach_of(each), len(places)) for each in self.volumes], np.int64)
        self._pair_places, self._pair_rows = _pairs(table, list(places))

    def take(self, name: str) -> None:
        if (number := self._numbers.get(name)) is not None:
            self._free[number] = False

    def smallest_for(self, claim: Object, excluded: Sequence[Ints]) -> Ints:
        """By row, the number of the best volume for the claim but those that earlier claims took on that row."""
        none = len(self.volumes)
        best, left = np.full(self._size, none), np.flatnonzero(self._free & self._suits(claim))
        for _ in range(len(excluded) + 1):  # Each earlier claim hides at most one volume of a place.
            first = np.full(none, none)
            np.minimum.at(first, self._places[left], left)
            offered = first[self._pair_places]
            for taken in excluded:
                offered[offered == taken[self._pair_rows]] = none
            np.minimum.at(best, self._pair_rows, offered)
            left = left[first[self._places[left]] != left]
        return best

    def _suits(self, claim: Object) -> Mask:
        if (shape := json_key(claim["spec"])) not in self._suiting:
            if len(self._suiting) >= MAX_CLAIM_SHAPES:
                self._suiting.clear()
            suits = self._suiting[shape] = np.zeros(len(self.volumes), np.bool_)
            suits[[self._numbers[each["metadata"]["name"]] for each in candidates(claim, self.volumes)]] = True
        return self._suiting[shape]


class Capacities:
    """The CSIStorageCapacity objects of one class."""

    def __init__(self, table: NodeTable, reports: Collection[Object]) -> None:
        self._size = len(table)
        self._numbers = {key_of(each): number for number, each in enumerate(reports)}
        self._limits = np.fromiter(map(_volume_limit, reports), np.int64, len(reports))
        places = [(selector_from(each.get("nodeTopology")).requirements,) for each in reports]
        self._pair_reports, self._pair_rows = _pairs(table, places)

    def update(self, report: Object) -> None:
        """For a new version with the same topology."""
        self._limits[self._numbers[key_of(report)]] = _volume_limit(report)

    def largest(self) -> Ints:
        """By row, the largest volume that can be provisioned, or -1."""
        largest = np.full(self._size, -1)
        np.maximum.at(largest, self._pair_rows, self._limits[self._pair_reports])
        return largest


def _volume_limit(report: Object) -> int:
    limit = report.get("maximumVolumeSize") or report.get("capacity")
    return amount_of("storage", limit) if limit else -1
