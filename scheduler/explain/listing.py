"""Turns a table's arrays into the JSON of an explanation: the best nodes, the nearest misses, and the reasons."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from kubesim.kube.objects import Object
from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.cycle import PRE_FILTER
from kubesim.scheduler.explain.history import Table
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.plugin import Rejection
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Requested
from kubesim.scheduler.verdicts import Objection

ITEMISED_NODES = 5000  # Specifics are worked out for this many of each reason's nearest nodes.
# A node that the pod does not select is further off than any that it does, however few filters it fails.
SELECTING = ("NodeAffinity", PRE_FILTER)
# Orders the nodes that fail equally often.
REMOTENESS = {"NodeUnschedulable": 0.5, "NodeResourcesFit": 0.6, "TaintToleration": 1.5}
USUAL_REMOTENESS = 2.0


def shortfalls(pod: PodInfo, nodes: NodeTable) -> NDArray[np.float64]:
    """For each node, the shares of the pod's requests that it lacks, added up."""
    lacking = np.zeros(len(nodes))
    for resource, amount in pod.requests.items():
        if amount:
            free = nodes.allocatable(resource) - nodes.placed.totals(Requested(resource))
            lacking += np.maximum(1 - free / amount, 0)
    return lacking


class Listing:
    def __init__(self, table: Table, chosen: str = "", lacking: NDArray[np.float64] | None = None) -> None:
        self.table, self._chosen = table, chosen
        size = len(table.node_names)
        self.objections = _without_echoes(table)
        self._examined = np.zeros(size, np.bool_)
        self._examined[table.examined] = True
        self._position = np.full(size, -1)
        self._position[table.feasible] = np.arange(len(table.feasible))
        faults, distance = zeros(size), np.zeros(size) if lacking is None else lacking
        unselected = np.zeros(size, np.bool_)
        for plugin, rejection in self.objections:
            faults += rejection.nodes
            unselected |= rejection.nodes & (plugin in SELECTING)
            distance = distance + rejection.nodes * REMOTENESS.get(plugin, USUAL_REMOTENESS)
        names = np.array(table.node_names, np.str_)
        lengths = np.char.str_len(names)  # so that node-9 comes before node-10
        nearest = np.lexsort((names, lengths, distance, faults, unselected))
        self.misses: Ints = nearest[(self._examined & (self._position < 0))[nearest]]
        totals = table.totals if len(table.totals) else zeros(len(table.feasible))
        scored = names[table.feasible]
        self.ranking: Ints = table.feasible[np.lexsort((scored, lengths[table.feasible], scored != chosen, -totals))]

    def fields(self, limit: int) -> Object:
        table = self.table
        return {
            "counts": {
                "nodes": len(table.node_names),
                "examined": len(table.examined),
                "feasible": len(table.feasible),
            },
            "filters": list(dict.fromkeys((*table.filters, *(plugin for plugin, _ in self.objections)))),
            "scorers": [{"plugin": each.plugin, "weight": each.weight} for each in table.scores],
            "nodes": [self.node(row) for row in self._listed(limit)],
            "reasons": self._reasons(limit),
            "timings": self._timings(),
        }

    def _listed(self, limit: int) -> list[int]:
        rows: list[int] = [*self.ranking[:limit].tolist(), *self.misses[:limit].tolist()]
        if self._chosen in self.table.node_names and (row := self.table.node_names.index(self._chosen)) not in rows:
            rows.insert(min(limit, len(self.ranking)), row)
        return rows

    def node(self, row: int) -> Object:
        table, position = self.table, self._position[row]
        entry: Object = {
            "name": table.node_names[row],
            "verdict": "feasible" if position >= 0 else "rejected" if self._examined[row] else "not examined",
            "rank": None,
            "total": None,
            "scores": {},
            "failures": [
                {"plugin": plugin, "reason": rejection.reason, "detail": _detail(rejection, row)}
                for plugin, rejection in self.objections
                if rejection.nodes[row]
            ],
        }
        if position >= 0 and len(table.totals):
            entry["total"] = total = int(table.totals[position])
            entry["rank"] = int(np.count_nonzero(table.totals > total)) + 1
            for plugin, weight, raw, normalized in table.scores:
                score = int(normalized[position])
                entry["scores"][plugin] = {"raw": int(raw[position]), "normalized": score, "weighted": score * weight}
        return entry

    def _reasons(self, limit: int) -> list[Object]:
        """In the order in which the nearest misses meet them."""
        rejections: dict[tuple[str, str], list[Rejection]] = {}
        for plugin, rejection in self.objections:
            rejections.setdefault((plugin, rejection.reason), []).append(rejection)
        groups = []
        for (plugin, reason), alike in rejections.items():
            places = np.flatnonzero(np.logical_or.reduce([each.nodes for each in alike])[self.misses])
            specifics: dict[str | None, list[str]] = {}
            for row in self.misses[places[: max(limit, ITEMISED_NODES)]].tolist():
                detail = _detail(next(each for each in alike if each.nodes[row]), row)
                specifics.setdefault(detail, []).append(self.table.node_names[row])
            listed = [
                {"detail": text, "count": len(names), "nodes": names[:limit]} for text, names in specifics.items()
            ]
            if len(places):
                group = {"plugin": plugin, "reason": reason, "count": len(places), "specifics": listed[:limit]}
                groups.append((int(places[0]), group))
        return [group for _, group in sorted(groups, key=lambda pair: pair[0])]

    def _timings(self) -> list[Object]:
        calls: Counter[tuple[str, str]] = Counter()
        seconds: dict[tuple[str, str], float] = {}
        for (point, plugin, _), elapsed in self.table.timings:
            calls[point, plugin] += 1
            seconds[point, plugin] = seconds.get((point, plugin), 0) + elapsed
        return [
            {"extensionPoint": point, "plugin": plugin, "calls": count, "seconds": round(seconds[point, plugin], 9)}
            for (point, plugin), count in calls.items()
        ]


def _without_echoes(table: Table) -> list[Objection]:
    """That PreFilter ruled a node out says nothing new where a filter gives the cause."""
    kept = []
    for plugin, rejection in table.objections:
        nodes = rejection.nodes
        for other, cause in table.objections if plugin == PRE_FILTER else ():
            if other != PRE_FILTER and other in rejection.reason:
                nodes = nodes & ~cause.nodes
        if nodes.any():
            kept.append(Objection(plugin, rejection._replace(nodes=nodes)))
    return kept


def _detail(rejection: Rejection, row: int) -> str | None:
    try:
        return str(rejection.detail(row)) if rejection.detail else None
    except Exception as error:  # A user's plugin must not cost the rest of the explanation.
        return f"the plugin failed to give specifics: {type(error).__name__}: {error}"
