"""Measures one placement of pods on nodes."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median_low

from kubesim.apiserver.store import Store
from kubesim.kube import names
from kubesim.kube.marks import ORIGINAL_NODE
from kubesim.kube.objects import Object, annotations_of, controller_of, is_finished, is_terminating, labels_of
from kubesim.kube.pod_resources import Amounts, amounts_of, is_extended, pod_requests
from kubesim.kube.resources import NODES, PODS
from kubesim.simulation.draining import belongs_to_node
from kubesim.simulation.scenarios.tracker import percent

UNLABELLED = "(none)"
_INSTANCE_TYPE = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
_ZONE = (names.ZONE, names.BETA_ZONE)


def is_waiting(pod: Object) -> bool:
    return not (pod["spec"].get("nodeName") or is_finished(pod) or is_terminating(pod))


def occupies_node(pod: Object) -> bool:
    """Whether its node counts as used for its sake."""
    return bool(pod["spec"].get("nodeName")) and not (is_finished(pod) or belongs_to_node(pod))


def node_now(pod: Object) -> str:
    return str(pod["spec"].get("nodeName", ""))


def node_today(pod: Object) -> str:
    """Of a pod that was just loaded: where the input had it, even if it was unbound to be placed afresh."""
    return node_now(pod) or annotations_of(pod).get(ORIGINAL_NODE, "")


def _label(node: Object, keys: tuple[str, ...]) -> str:
    return next((labels_of(node)[key] for key in keys if key in labels_of(node)), UNLABELLED)


class Census:
    def __init__(self, store: Store, node_of: Callable[[Object], str] = node_now) -> None:
        self._offered: dict[str, Amounts] = {}
        self._types: dict[str, str] = {}
        self._zones: dict[str, str] = {}
        for record in store.records(NODES.name):
            node, name = record.obj, record.key[1]
            self._offered[name] = amounts_of(node["status"].get("allocatable"))
            self._types[name], self._zones[name] = _label(node, _INSTANCE_TYPE), _label(node, _ZONE)
        self._requested: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._tenants: Counter[str] = Counter()
        self._owners: defaultdict[str, Counter[str]] = defaultdict(Counter)  # each one's pods by zone
        self._sizes: list[Amounts] = []
        self._counts: Counter[str] = Counter()
        for record in store.records(PODS.name):
            if not is_finished(pod := record.obj):
                self._count(pod, node_of(pod))

    def _count(self, pod: Object, node: str) -> None:
        requests, movable = pod_requests(pod), not belongs_to_node(pod)
        if movable:
            self._sizes.append(requests)
        if not is_terminating(pod):
            self._counts["placed" if node else "pending"] += 1
            if not node and node_today(pod):
                self._counts["displaced"] += 1
        if not node:
            return
        requested = self._requested[node]
        for resource, amount in (*requests.items(), ("pods", 1)):
            requested[resource] += amount
        if movable:
            self._tenants[node] += 1
            if owner := controller_of(pod):
                self._owners[owner["uid"]][self._zones.get(node, UNLABELLED)] += 1

    def as_json(self) -> Object:
        used = Counter(self._types.get(node, UNLABELLED) for node in self._tenants)
        return {
            **{key: self._counts[key] for key in ("placed", "pending", "displaced")},
            "nodes": len(self._offered),
            "nodesUsed": len(self._tenants),
            "nodesUsedByType": {each: used[each] for each in sorted({*self._types.values(), *used})},
            "resources": self._resources(),
            **self._zone_balance(),
        }

    def _resources(self) -> Object:
        """In percent. What is free on a node that cannot take a pod of the median size is stranded."""
        typical = {each: median_low([size.get(each, 0) for size in self._sizes] or [0]) for each in ("cpu", "memory")}
        offered, requested, offered_used, requested_used, stranded = (Counter[str]() for _ in range(5))
        for node, size in self._offered.items():
            asked = self._requested[node]
            free = {resource: max(0, amount - asked[resource]) for resource, amount in size.items()}
            offered.update(size)
            requested.update(asked)
            if node in self._tenants:
                offered_used.update(size)
                requested_used.update(asked)
            if any(free.get(resource, 0) < amount for resource, amount in {**typical, "pods": 1}.items()):
                stranded.update(free)
        return {
            each: {
                "allocated": percent(requested[each], offered[each]),
                "allocatedOnUsedNodes": percent(requested_used[each], offered_used[each]),
                "stranded": percent(stranded[each], offered[each]),
            }
            for each in ("cpu", "memory", *sorted(filter(is_extended, +offered)))
        }

    def _zone_balance(self) -> Object:
        by_zone = dict.fromkeys(sorted(set(self._zones.values()) - {UNLABELLED}), 0)
        for node, count in self._tenants.items():
            if (zone := self._zones.get(node, UNLABELLED)) in by_zone:
                by_zone[zone] += count
        confined = (len(each) == 1 and each.total() > 1 and UNLABELLED not in each for each in self._owners.values())
        return {
            "podsByZone": by_zone,
            "zoneSkew": max(by_zone.values(), default=0) - min(by_zone.values(), default=0),
            "workloadsInOneZone": sum(confined),
        }
