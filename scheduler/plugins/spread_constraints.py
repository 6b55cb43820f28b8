"""A pod's topology spread constraints: its own, or the defaults over the pods of its Services and its owner."""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from kubesim.kube import names
from kubesim.kube.cache import Cache
from kubesim.kube.objects import Object, controller_of
from kubesim.kube.resources import REPLICA_SETS, REPLICATION_CONTROLLERS, SERVICES, STATEFUL_SETS
from kubesim.kube.selectors import NOTHING, Selector, selector_from, selector_from_labels
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.shapes import json_key
from kubesim.scheduler.tallies import Matching

HARD, SOFT = "DoNotSchedule", "ScheduleAnyway"
SYSTEM_DEFAULTS: Sequence[Object] = (
    {"topologyKey": names.HOSTNAME, "whenUnsatisfiable": SOFT, "maxSkew": 3},
    {"topologyKey": names.ZONE, "whenUnsatisfiable": SOFT, "maxSkew": 5},
)
OWNERS = {(each.api_version, each.kind): each for each in (REPLICATION_CONTROLLERS, REPLICA_SETS, STATEFUL_SETS)}


class Constraint(NamedTuple):
    key: str
    max_skew: int
    min_domains: int
    honors_affinity: bool
    honors_taints: bool
    selected: Matching
    counted: Matching  # kube-scheduler counts no pod for an empty selector, and never a terminating one


def own_constraints(pod: PodInfo) -> dict[str, list[Constraint]]:
    """By what to do when they cannot be met."""
    constraints: dict[str, list[Constraint]] = {HARD: [], SOFT: []}
    for each in pod.spec["topologySpreadConstraints"]:
        constraint = _constraint(each, _narrowed_selector(each, pod), pod.namespace)
        constraints.setdefault(each["whenUnsatisfiable"], []).append(constraint)
    return constraints


def default_constraints(pod: PodInfo, defaults: str, cache: Cache) -> list[Constraint]:
    """`defaults` are a list in JSON."""
    labels, owners = _sibling_selectors(pod, cache)
    return _over_siblings(defaults, pod.namespace, json_key((labels, owners))) if labels or owners else []


@lru_cache(maxsize=512)
def _over_siblings(defaults: str, namespace: str, selectors: str) -> list[Constraint]:
    labels, owners = orjson.loads(selectors)
    if not (requirements := {*selector_from_labels(labels).requirements, *selector_from(owners).requirements}):
        return []
    return [_constraint(each, Selector(tuple(sorted(requirements))), namespace) for each in orjson.loads(defaults)]


def _constraint(source: Object, selector: Selector, namespace: str) -> Constraint:
    return Constraint(
        source["topologyKey"],
        source["maxSkew"],
        source.get("minDomains") or 1,
        source.get("nodeAffinityPolicy", "Honor") == "Honor",
        source.get("nodeTaintsPolicy") == "Honor",
        Matching(selector, frozenset((namespace,))),
        Matching(selector if selector.requirements else NOTHING, frozenset((namespace,)), False),
    )


def _narrowed_selector(source: Object, pod: PodInfo) -> Selector:
    selector = selector_from(source.get("labelSelector"))
    shared = {key: pod.labels[key] for key in source.get("matchLabelKeys", ()) if key in pod.labels}
    if not shared or selector is NOTHING:
        return selector
    return Selector(tuple(sorted({*selector.requirements, *selector_from_labels(shared).requirements})))


def _by_one_selected_label(service: Object) -> Iterable[Hashable]:
    selector = service["spec"].get("selector")
    return ((service["metadata"]["namespace"], min(selector.items())),) if selector else ()


def _sibling_selectors(pod: PodInfo, cache: Cache) -> tuple[dict[str, str], Object]:
    """The labels that its Services and its ReplicationController select, and another owner's LabelSelector."""
    labels: dict[str, str] = {}
    for label in pod.labels.items() if cache.all(SERVICES) else ():
        for service in cache.find(SERVICES, _by_one_selected_label, (pod.namespace, label)):
            if service["spec"]["selector"].items() <= pod.labels.items():
                labels.update(service["spec"]["selector"])
    reference = controller_of(pod.obj) if "ownerReferences" in pod.obj["metadata"] else None
    resource = reference and OWNERS.get((reference["apiVersion"], reference["kind"]))
    if reference and resource and (owner := cache.get(resource, reference["name"], pod.namespace)):
        if resource == REPLICATION_CONTROLLERS:
            labels.update(owner["spec"].get("selector", {}))
        else:
            return labels, owner["spec"].get("selector", {})
    return labels, {}
