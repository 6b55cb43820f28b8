"""The columns of services, endpoints and networking.k8s.io."""

from kubesim.apiserver.tables.columns import (
    AGE,
    NAME,
    NONE,
    UNSET,
    Column,
    abridged,
    column,
    field,
    labels_text,
    listed,
    selector_text,
)
from kubesim.kube.objects import Object, dig


def _balancer_addresses(obj: Object) -> list[str]:
    points = dig(obj, "status", "loadBalancer", "ingress") or ()
    return sorted({each.get("ip") or each.get("hostname", "") for each in points} - {""})


def _external_address(service: Object) -> str:
    spec = service["spec"]
    if spec.get("type") == "ExternalName":
        return str(spec.get("externalName", ""))
    if spec.get("type") == "LoadBalancer":
        return listed([*_balancer_addresses(service), *spec.get("externalIPs", ())], "<pending>")
    return listed(spec.get("externalIPs"))


def _service_ports(service: Object) -> str:
    return listed(
        f"{port['port']}{f':{outside}' if (outside := port.get('nodePort')) else ''}/{port.get('protocol', '')}"
        for port in service["spec"].get("ports", ())
    )


def _endpoints(endpoints: Object) -> str:
    found: list[str] = []
    for subset in endpoints.get("subsets", ()):
        addresses = [each["ip"] for each in subset.get("addresses", ())]
        hosts = [f"[{each}]" if ":" in each else each for each in addresses]
        found += [f"{host}:{port['port']}" for port in subset.get("ports", ()) for host in hosts] or addresses
    return abridged(found, "" if endpoints.get("subsets") else NONE)


def _slice_ports(endpoints: Object) -> str:
    return abridged([str(port.get("port", port.get("name", "*"))) for port in endpoints.get("ports") or ()], UNSET)


def _slice_addresses(endpoints: Object) -> str:
    return abridged(
        [address for each in endpoints.get("endpoints") or () for address in each["addresses"] or ()], UNSET
    )


def _hosts(ingress: Object) -> str:
    rules = ingress["spec"].get("rules", ())
    named = [position for position, rule in enumerate(rules) if "host" in rule][:3]
    more = f" + {len(rules) - 3} more..." if len(named) == 3 and named[-1] < len(rules) - 1 else ""
    return listed((rules[position]["host"] for position in named), "*") + more


def _parameters(ingress_class: Object) -> str:
    if (source := ingress_class["spec"].get("parameters")) is None:
        return NONE
    return f"{'.'.join(filter(None, (source['kind'], source.get('apiGroup'))))}/{source['name']}"


def _parent(address: Object) -> str:
    parent = address["spec"].get("parentRef") or {}
    resource = ".".join(filter(None, (parent.get("resource"), parent.get("group")))).lower()
    return "/".join(filter(None, (resource, parent.get("namespace"), parent.get("name")))) or NONE


TABLES: dict[str, list[Column]] = {
    "Service": [
        NAME,
        field("Type", "spec.type"),
        field("Cluster-IP", "spec.clusterIP", NONE),
        column("External-IP", _external_address),
        column("Port(s)", _service_ports),
        AGE,
        column("Selector", lambda service: labels_text(service["spec"].get("selector")), wide=True),
    ],
    "Endpoints": [NAME, column("Endpoints", _endpoints), AGE],
    "EndpointSlice": [
        NAME,
        field("AddressType", "addressType"),
        column("Ports", _slice_ports),
        column("Endpoints", _slice_addresses),
        AGE,
    ],
    "Ingress": [
        NAME,
        field("Class", "spec.ingressClassName", NONE),
        column("Hosts", _hosts),
        column("Address", lambda ingress: listed(_balancer_addresses(ingress), "")),
        column("Ports", lambda ingress: "80, 443" if ingress["spec"].get("tls") else "80"),
        AGE,
    ],
    "IngressClass": [
        NAME,
        field("Controller", "spec.controller"),
        column("Parameters", _parameters),
        AGE,
    ],
    "NetworkPolicy": [NAME, column("Pod-Selector", lambda obj: selector_text(obj["spec"].get("podSelector"))), AGE],
    "IPAddress": [NAME, column("ParentRef", _parent)],
    "ServiceCIDR": [NAME, column("CIDRs", lambda obj: listed(obj["spec"].get("cidrs"), "")), AGE],
}
