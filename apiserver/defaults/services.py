"""Defaults of Services and the kinds around them."""

from kubesim.apiserver.defaults.filling import Defaulter, fill, filling, nulling
from kubesim.kube.objects import Object

AFFINITY_SECONDS = 10800


def has_node_ports(spec: Object) -> bool:
    return spec["type"] in ("NodePort", "LoadBalancer")


def is_external(spec: Object) -> bool:
    return has_node_ports(spec) or (spec["type"] == "ClusterIP" and "externalIPs" in spec)


def _service(service: Object) -> None:
    spec = service["spec"]
    fill(spec, type="ClusterIP", sessionAffinity="None")
    if spec["sessionAffinity"] == "None":
        spec.pop("sessionAffinityConfig", None)
    elif spec["sessionAffinity"] == "ClientIP":
        fill(spec.setdefault("sessionAffinityConfig", {}).setdefault("clientIP", {}), timeoutSeconds=AFFINITY_SECONDS)
    if is_external(spec):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if spec["type"] != "ExternalName":
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if spec["type"] == "LoadBalancer":
        spec.setdefault("allocateLoadBalancerNodePorts", True)
    default_address_modes(service)


def default_address_modes(service: Object) -> None:
    for ingress in service["status"]["loadBalancer"].get("ingress", ()):
        if "ip" in ingress and service["spec"]["type"] == "LoadBalancer":
            ingress.setdefault("ipMode", "VIP")


def _service_port(port: Object) -> None:
    port.setdefault("protocol", "TCP")
    port["targetPort"] = port["targetPort"] or port["port"]


def _network_policy(spec: Object) -> None:
    spec.setdefault("policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"])


def _slice_port(port: Object) -> None:
    port.setdefault("name", "")
    port.setdefault("protocol", "TCP")


DEFAULTS: dict[str, Defaulter] = {
    "core.v1.Service": _service,
    "core.v1.ServicePort": _service_port,
    "core.v1.EndpointPort": filling(protocol="TCP"),
    "discovery.v1.EndpointSlice": nulling("endpoints", "ports"),
    "discovery.v1.EndpointPort": _slice_port,
    "networking.v1.NetworkPolicySpec": _network_policy,
    "networking.v1.NetworkPolicyPort": filling(protocol="TCP"),
    "networking.v1.IngressClassParametersReference": filling(scope="Cluster"),
}
