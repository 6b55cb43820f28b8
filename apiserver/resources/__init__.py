"""A strategy for each kind that has rules of its own."""

from collections.abc import Iterator

from kubesim.apiserver.registry import Registry
from kubesim.apiserver.resources.events import EventStrategy
from kubesim.apiserver.resources.namespaces import NamespaceStrategy
from kubesim.apiserver.resources.nodes import NodeStrategy
from kubesim.apiserver.resources.pods import PodStrategy
from kubesim.apiserver.resources.priority_classes import PriorityClassStrategy
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.schema import builtin_resources

SERVED_VERSIONS = ("v1", "scheduling.k8s.io/v1", "storage.k8s.io/v1", "node.k8s.io/v1", "apps/v1", "policy/v1")

STRATEGIES: dict[str, type[Strategy]] = {
    "events": EventStrategy,
    "namespaces": NamespaceStrategy,
    "nodes": NodeStrategy,
    "pods": PodStrategy,
    "priorityclasses.scheduling.k8s.io": PriorityClassStrategy,
}


def builtin_strategies(registry: Registry) -> Iterator[Strategy]:
    for resource in builtin_resources():
        if resource.api_version in SERVED_VERSIONS and resource.plural != "componentstatuses":
            yield STRATEGIES.get(resource.name, Strategy)(resource, registry)
