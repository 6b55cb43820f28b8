"""A strategy for each kind that has rules of its own."""

from collections.abc import Iterator

from kubesim.apiserver.registry import Registry
from kubesim.apiserver.resources import jobs, workloads
from kubesim.apiserver.resources.events import EventStrategy
from kubesim.apiserver.resources.namespaces import NamespaceStrategy
from kubesim.apiserver.resources.nodes import NodeStrategy
from kubesim.apiserver.resources.pods import PodStrategy
from kubesim.apiserver.resources.priority_classes import SYSTEM_CLASSES, PriorityClassStrategy
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object
from kubesim.kube.resources import NAMESPACES, PRIORITY_CLASSES, Resource
from kubesim.kube.schema import builtin_resources

# CustomResourceDefinitions are added with the machinery that serves them.
UNSERVED_GROUPS = ("apiextensions.k8s.io", "flowcontrol.apiserver.k8s.io")

STRATEGIES: dict[str, type[Strategy]] = {
    "events": EventStrategy,
    "replicationcontrollers": workloads.ReplicationControllerStrategy,
    "daemonsets.apps": workloads.DaemonSetStrategy,
    "deployments.apps": workloads.DeploymentStrategy,
    "replicasets.apps": workloads.WorkloadStrategy,
    "statefulsets.apps": workloads.StatefulSetStrategy,
    "cronjobs.batch": jobs.CronJobStrategy,
    "jobs.batch": jobs.JobStrategy,
    "poddisruptionbudgets.policy": workloads.DisruptionBudgetStrategy,
    "namespaces": NamespaceStrategy,
    "nodes": NodeStrategy,
    "pods": PodStrategy,
    "priorityclasses.scheduling.k8s.io": PriorityClassStrategy,
}

# What a new cluster holds.
BUILTIN_OBJECTS: list[tuple[Resource, Object]] = [
    *((NAMESPACES, {"metadata": {"name": n}}) for n in ("default", "kube-node-lease", "kube-public", "kube-system")),
    *((PRIORITY_CLASSES, each) for each in SYSTEM_CLASSES.values()),
]


def builtin_strategies(registry: Registry) -> Iterator[Strategy]:
    for resource in builtin_resources():
        if resource.group not in UNSERVED_GROUPS and resource.plural != "componentstatuses":
            yield STRATEGIES.get(resource.name, Strategy)(resource, registry)
