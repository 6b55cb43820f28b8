"""Services, Endpoints and EndpointSlices."""

from kubesim.apiserver.defaults.services import has_node_ports, is_external
from kubesim.apiserver.metadata import label_errors, spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    PROTOCOLS,
    Errors,
    Rules,
    absent,
    at_most,
    between,
    chosen,
    duplicate,
    each,
    each_spelt,
    entries,
    forbidden,
    invalid,
    named,
    one_of,
    port_number,
    present,
    repeated,
    required,
    spelt,
    unchanged,
    unsupported,
)
from kubesim.apiserver.validation.probes import port_errors
from kubesim.kube import syntax
from kubesim.kube.objects import Object

_TRAFFIC_POLICIES = ("Cluster", "Local")
_FAMILIES = ("IPv4", "IPv6")
_ONLY_BALANCERS = "may only be used when `type` is 'LoadBalancer'"


def is_headless(spec: Object) -> bool:
    return spec.get("clusterIPs") == ["None"]


def needs_health_check(spec: Object) -> bool:
    return bool(spec["type"] == "LoadBalancer" and spec.get("externalTrafficPolicy") == "Local")


def family_of(address: str) -> str | None:
    parsed = spelling.parse_address(address)
    return f"IPv{parsed.version}" if parsed else None


def address_errors(spec: Object) -> Errors:
    """Of the fields that the allocation of a cluster IP reads."""
    addresses, families = spec.get("clusterIPs", []), spec.get("ipFamilies", [])
    if "clusterIP" not in spec and addresses:
        yield invalid("spec.clusterIPs", addresses, "must be empty when `clusterIP` is not specified")
    elif addresses and addresses[0] != spec["clusterIP"]:
        yield invalid("spec.clusterIPs", addresses, "first value must match `clusterIP`")
    seen: set[str] = set()
    for family, place in entries(spec, "spec", "ipFamilies"):
        if family not in _FAMILIES:
            yield unsupported(place, family, _FAMILIES)
        yield from repeated(seen, family, place)
    yield from one_of(spec, "spec", "ipFamilyPolicy", ("PreferDualStack", "RequireDualStack", "SingleStack"))
    if addresses[:1] == ["None"]:
        if len(addresses) > 1:
            yield invalid("spec.clusterIPs", addresses, "'None' must be the first and only value")
        return
    yield from (malformed := list(each_spelt(spec, "spec", "clusterIPs", spelling.address)))
    if len(addresses) > 2:
        yield invalid("spec.clusterIPs", addresses, "may only hold up to 2 values")
    if malformed:
        return
    if len(addresses) > 1 and len(set(map(family_of, addresses))) < 2:
        yield invalid("spec.clusterIPs", addresses, "may specify no more than one IP for each IP family")
    for index, (address, family) in enumerate(zip(addresses, families, strict=False)):
        if family in _FAMILIES and family_of(address) != family:
            why = f"expected an {family} value as indicated by `ipFamilies[{index}]`"
            yield invalid(f"spec.clusterIPs[{index}]", address, why)


def _port_errors(spec: Object) -> Errors:
    names: set[str] = set()
    ports = entries(spec, "spec", "ports")
    for port, place in ports:
        if "name" in port:
            yield from spelt(port, place, "name", syntax.dns_label)
            yield from repeated(names, port["name"], f"{place}.name")
        elif len(ports) > 1:
            yield required(f"{place}.name")
        yield from port_number(port, place, "port")
        yield from one_of(port, place, "protocol", PROTOCOLS)
        yield from port_errors(port, place, "targetPort")
        yield from spelt(port, place, "appProtocol", syntax.qualified_name)
        if spec["type"] == "ClusterIP":
            yield from absent(port, place, "nodePort", detail="may not be used when `type` is 'ClusterIP'")
    for name, suffix in (("nodePort", ".nodePort"), ("port", "")):
        taken: set[tuple[str, int]] = set()
        for port, place in ports:
            if name in port and repeated(taken, (port["protocol"], port[name]), place):
                yield duplicate(place + suffix, port[name])


def _external_name_errors(spec: Object) -> Errors:
    yield from absent(
        spec, "spec", "clusterIPs", "ipFamilies", "ipFamilyPolicy", detail="may not be set for ExternalName services"
    )
    yield from named(
        {"externalName": spec.get("externalName", "").removesuffix(".")}, "spec", "externalName", syntax.dns_subdomain
    )


def _balancer_errors(spec: Object) -> Errors:
    if spec["type"] != "LoadBalancer":
        if "loadBalancerSourceRanges" in spec:
            yield forbidden("spec.LoadBalancerSourceRanges", _ONLY_BALANCERS)
        yield from absent(spec, "spec", "loadBalancerClass", "allocateLoadBalancerNodePorts", detail=_ONLY_BALANCERS)
    else:
        yield from spelt(spec, "spec", "loadBalancerClass", syntax.qualified_name)
    for index, block in enumerate(spec.get("loadBalancerSourceRanges", ())):
        yield from spelling_errors(f"spec.LoadBalancerSourceRanges[{index}]", block.strip(), spelling.network)
    if "healthCheckNodePort" in spec and not needs_health_check(spec):
        why = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
        yield invalid("spec.healthCheckNodePort", spec["healthCheckNodePort"], why)


def _service_errors(service: Object) -> Errors:
    spec = service["spec"]
    if "ports" not in spec and not is_headless(spec) and spec["type"] != "ExternalName":
        yield required("spec.ports")
    if has_node_ports(spec) and is_headless(spec):
        yield invalid("spec.clusterIPs[0]", "None", f"may not be set to 'None' for {spec['type']} services")
    yield from _external_name_errors(spec) if spec["type"] == "ExternalName" else address_errors(spec)
    yield from _port_errors(spec)
    yield from label_errors("spec.selector", spec.get("selector", {}))
    yield from one_of(spec, "spec", "sessionAffinity", ("ClientIP", "None"))
    if spec["sessionAffinity"] == "ClientIP":
        path, why = "spec.sessionAffinityConfig.clientIP", "must be greater than 0 and less than 86400"
        yield from between(spec["sessionAffinityConfig"]["clientIP"], path, "timeoutSeconds", 1, 86400, why)
    yield from each_spelt(spec, "spec", "externalIPs", spelling.endpoint_address)
    yield from one_of(spec, "spec", "type", ("ClusterIP", "ExternalName", "LoadBalancer", "NodePort"))
    if is_external(spec):
        yield from one_of(spec, "spec", "externalTrafficPolicy", _TRAFFIC_POLICIES)
    elif "externalTrafficPolicy" in spec:
        why = "may only be set for externally-accessible services"
        yield invalid("spec.externalTrafficPolicy", spec["externalTrafficPolicy"], why)
    yield from _balancer_errors(spec)
    yield from one_of(spec, "spec", "internalTrafficPolicy", _TRAFFIC_POLICIES)
    yield from one_of(spec, "spec", "trafficDistribution", ("PreferClose", "PreferSameZone", "PreferSameNode"))


def _service_change_errors(new: Object, old: Object) -> Errors:
    spec, before = new["spec"], old["spec"]
    if "ExternalName" not in (spec["type"], before["type"]):
        for name in ("clusterIPs",) if is_headless(spec) or is_headless(before) else ("clusterIPs", "ipFamilies"):
            if name in spec and name in before and spec[name][0] != before[name][0]:
                yield invalid(f"spec.{name}[0]", spec[name], "may not change once set")
    if spec["type"] == before["type"] == "LoadBalancer" and spec.get("loadBalancerClass") != before.get(
        "loadBalancerClass"
    ):
        yield invalid("spec.loadBalancerClass", spec.get("loadBalancerClass"), "may not change once set")
    if (number := spec.get("healthCheckNodePort")) and number == before.get("healthCheckNodePort"):
        for port, place in entries(spec, "spec", "ports"):
            if port.get("nodePort") == number:
                yield invalid(f"{place}.nodePort", number, "provided port is already allocated")
    is_checked = needs_health_check(spec) and needs_health_check(before)
    if is_checked and spec.get("healthCheckNodePort") != before.get("healthCheckNodePort"):
        yield forbidden("spec.healthCheckNodePort", "field is immutable")


def balancer_status_errors(status: Object) -> Errors:
    for ingress, place in entries(status["loadBalancer"], "status.loadBalancer", "ingress"):
        yield from spelt(ingress, place, "ip", spelling.address)
        if "ipMode" in ingress and "ip" not in ingress:
            yield forbidden(f"{place}.ipMode", "may not be specified when `ip` is not set")
        yield from one_of(ingress, place, "ipMode", ("Proxy", "VIP"))
        yield from spelt(ingress, place, "hostname", syntax.dns_subdomain)
        if spelling.parse_address(ingress.get("hostname", "")):
            yield invalid(f"{place}.hostname", ingress["hostname"], "must be a DNS name, not an IP address")


def _service_status_errors(new: Object, old: Object) -> Errors:
    if new["spec"]["type"] == "LoadBalancer":
        yield from balancer_status_errors(new["status"])
    elif "ingress" in new["status"]["loadBalancer"]:
        yield forbidden("status.loadBalancer.ingress", "may only be used when `spec.type` is 'LoadBalancer'")


def _endpoint_address_errors(address: Object, path: str) -> Errors:
    yield from spelt(address, path, "ip", spelling.endpoint_address)
    yield from spelt(address, path, "hostname", syntax.dns_label)
    yield from spelt(address, path, "nodeName", syntax.dns_subdomain)


def _endpoints_errors(endpoints: Object) -> Errors:
    for subset, path in entries(endpoints, "", "subsets"):
        if "addresses" not in subset and "notReadyAddresses" not in subset:
            yield required(path, "must specify `addresses` or `notReadyAddresses`")
        for name in ("addresses", "notReadyAddresses"):
            yield from each(subset, path, name, _endpoint_address_errors)
        for port, place in entries(subset, path, "ports"):
            yield from (named if len(subset["ports"]) > 1 else spelt)(port, place, "name", syntax.dns_label)
            yield from port_number(port, place, "port")
            yield from one_of(port, place, "protocol", PROTOCOLS)
            yield from spelt(port, place, "appProtocol", syntax.qualified_name)


def _slice_errors(endpoint_slice: Object) -> Errors:
    family = endpoint_slice["addressType"]
    yield from chosen(endpoint_slice, "", "addressType", ("FQDN", *_FAMILIES))
    yield from at_most(endpoint_slice, "", "endpoints", 1000)
    for endpoint, path in entries(endpoint_slice, "", "endpoints"):
        yield from present(endpoint, path, "addresses", detail="must contain at least 1 address")
        yield from at_most(endpoint, path, "addresses", 100)
        for address, place in entries(endpoint, path, "addresses") if family in _FAMILIES else ():
            yield from spelling_errors(place, address, spelling.endpoint_address)
            if family_of(address) not in (family, None):
                yield invalid(f"{path}.addresses", address, f"must be an {family} address")
        yield from spelt(endpoint, path, "nodeName", syntax.dns_subdomain)
        yield from spelt(endpoint, path, "hostname", syntax.dns_label)
    names: set[str] = set()
    for port, place in entries(endpoint_slice, "", "ports"):
        yield from spelt(port, place, "name", syntax.dns_label) if port["name"] else ()
        yield from repeated(names, port["name"], f"{place}.name")
        yield from one_of(port, place, "protocol", PROTOCOLS)
        yield from spelt(port, place, "appProtocol", syntax.qualified_name)


RULES = {
    "services": Rules(_service_errors, _service_change_errors, _service_status_errors),
    "endpoints": Rules(_endpoints_errors),
    "endpointslices.discovery.k8s.io": Rules(_slice_errors, lambda new, old: unchanged(new, old, "", "addressType")),
}
