"""A strategy for each kind that has rules of its own."""

from collections.abc import Iterator

from kubesim.apiserver.registry import Registry
from kubesim.apiserver.resources import autoscalers, events, jobs, services, simple, volumes, workloads
from kubesim.apiserver.resources.builtin import BuiltinStrategy, GenerationalStrategy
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

# By plural, or by API version and plural where versions differ.
STRATEGIES: dict[str, type[Strategy]] = {
    "pods": PodStrategy,
    "nodes": NodeStrategy,
    "namespaces": NamespaceStrategy,
    "priorityclasses": PriorityClassStrategy,
    "services": services.ServiceStrategy,
    "events": events.EventStrategy,
    "events.k8s.io/v1/events": events.NewEventStrategy,
    "horizontalpodautoscalers": autoscalers.AutoscalerStrategy,
    "autoscaling/v1/horizontalpodautoscalers": autoscalers.FirstAutoscalerStrategy,
    "replicationcontrollers": workloads.ReplicationControllerStrategy,
    "daemonsets": workloads.DaemonSetStrategy,
    "deployments": workloads.DeploymentStrategy,
    "statefulsets": workloads.StatefulSetStrategy,
    "poddisruptionbudgets": workloads.DisruptionBudgetStrategy,
    "jobs": jobs.JobStrategy,
    "persistentvolumes": volumes.VolumeStrategy,
    "persistentvolumeclaims": volumes.ClaimStrategy,
    "csistoragecapacities": volumes.CapacityStrategy,
    "serviceaccounts": simple.ServiceAccountStrategy,
    "secrets": simple.SecretStrategy,
    "podtemplates": simple.PodTemplateStrategy,
    "endpointslices": simple.EndpointSliceStrategy,
    "leases": simple.LeaseStrategy,
    "runtimeclasses": simple.RuntimeClassStrategy,
    "apiservices": simple.ApiServiceStrategy,
    "ipaddresses": simple.AddressStrategy,
    "certificatesigningrequests": simple.SigningRequestStrategy,
    "deviceclasses": simple.DeviceClassStrategy,
    "resourceslices": simple.ResourceSliceStrategy,
    **dict.fromkeys(
        ("replicasets", "cronjobs", "ingresses", "ingressclasses", "networkpolicies"), GenerationalStrategy
    ),
    "csidrivers": volumes.DriverStrategy,
    "csinodes": volumes.VersionedStrategy,
    "volumeattachments": volumes.AttachmentStrategy,
    **dict.fromkeys(
        (
            "resourcequotas",
            "storageclasses",
            "volumeattributesclasses",
            "resourceclaims",
            "resourceclaimtemplates",
        ),
        simple.ReturnedStrategy,
    ),
    "endpoints": simple.EndpointsStrategy,
    "limitranges": simple.UpsertedStrategy,
    **dict.fromkeys(("roles", "rolebindings", "clusterroles", "clusterrolebindings"), simple.AccessStrategy),
    **dict.fromkeys(("mutatingwebhookconfigurations", "validatingwebhookconfigurations"), simple.WebhookStrategy),
    **dict.fromkeys(
        ("validatingadmissionpolicies", "validatingadmissionpolicybindings"), simple.AdmissionPolicyStrategy
    ),
}

# What a new cluster holds.
BUILTIN_OBJECTS: list[tuple[Resource, Object]] = [
    *((NAMESPACES, {"metadata": {"name": n}}) for n in ("default", "kube-node-lease", "kube-public", "kube-system")),
    *((PRIORITY_CLASSES, each) for each in SYSTEM_CLASSES.values()),
]


def builtin_strategies(registry: Registry) -> Iterator[Strategy]:
    for resource in builtin_resources():
        if resource.group not in UNSERVED_GROUPS and resource.plural != "componentstatuses":
            general = STRATEGIES.get(resource.plural, BuiltinStrategy)
            yield STRATEGIES.get(f"{resource.api_version}/{resource.plural}", general)(resource, registry)
