"""A pod's topology spread constraints: its own, or the defaults over the pods of its Services and its owner."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from kubesim.kube import names
from kubesim.kube.cache import Cache
from kubesim.kube.objects import Object, controller_of
from kubesim.kube.resources import REPLICA_SETS, REPLICATION_CONTROLLERS, SERVICES, STATEFUL_SETS
from kubesim.kube.selectors import NOTHING, Requirement, Selector, selector_from, selector_from_labels
from kubesim.scheduler.pod_info import PodInfo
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

    @property
    def counted(self) -> Matching:
        """kube-scheduler counts no pod for an empty selector, and never a terminating one."""
        selector = self.selected.selector
        return Matching(selector if selector.requirements else NOTHING, self.selected.namespaces, False)


def own_constraints(pod: PodInfo, action: str) -> list[Constraint]:
    return [
        _constraint(each, _narrowed_selector(each, pod), pod)
        for each in pod.spec["topologySpreadConstraints"]
        if each["whenUnsatisfiable"] == action
    ]


def default_constraints(pod: PodInfo, defaults: Sequence[Object], cache: Cache) -> list[Constraint]:
    requirements = _sibling_requirements(pod, cache) if defaults else ()
    if not requirements:
        return []
    selector = Selector(tuple(sorted(set(requirements))))
    return [_constraint(each, selector, pod) for each in defaults]


def _constraint(source: Object, selector: Selector, pod: PodInfo) -> Constraint:
    return Constraint(
        source["topologyKey"],
        source["maxSkew"],
        source.get("minDomains") or 1,
        source.get("nodeAffinityPolicy", "Honor") == "Honor",
        source.get("nodeTaintsPolicy") == "Honor",
        Matching(selector, frozenset((pod.namespace,))),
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


def _sibling_requirements(pod: PodInfo, cache: Cache) -> Sequence[Requirement]:
    labels: dict[str, str] = {}
    for label in pod.labels.items():
        for service in cache.find(SERVICES, _by_one_selected_label, (pod.namespace, label)):
            if service["spec"]["selector"].items() <= pod.labels.items():
                labels.update(service["spec"]["selector"])
    expressions: Sequence[Requirement] = ()
    reference = controller_of(pod.obj)
    resource = reference and OWNERS.get((reference["apiVersion"], reference["kind"]))
    if reference and resource and (owner := cache.get(resource, reference["name"], pod.namespace)):
        if resource == REPLICATION_CONTROLLERS:
            labels.update(owner["spec"].get("selector", {}))
        elif "selector" in owner["spec"]:
            expressions = selector_from(owner["spec"]["selector"]).requirements
    return (*selector_from_labels(labels).requirements, *expressions) if labels else expressions
