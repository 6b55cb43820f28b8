"""Ingresses and network policies."""

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    each,
    each_spelt,
    entries,
    forbidden,
    invalid,
    named,
    one_of,
    port_number,
    prefixed_path_errors,
    present,
    required,
    spelt,
    unchanged,
    unsupported,
    within,
)
from kubesim.apiserver.validation.probes import port_errors
from kubesim.apiserver.validation.selectors import label_selector_errors
from kubesim.apiserver.validation.services import balancer_status_errors
from kubesim.kube import syntax
from kubesim.kube.objects import Object

_PATH_TYPES = ("Exact", "ImplementationSpecific", "Prefix")


def _host(text: str, /) -> tuple[str, ...]:
    return spelling.wildcard_subdomain(text) if "*" in text else syntax.dns_subdomain(text)


def _backend_errors(backend: Object, path: str) -> Errors:
    if "resource" in backend and "service" in backend:
        yield invalid(path, "", "cannot set both resource and service backends")
    elif "resource" in backend:
        yield from named(backend["resource"], f"{path}.resource", "kind", syntax.path_segment)
        yield from named(backend["resource"], f"{path}.resource", "name", syntax.path_segment)
    elif "service" not in backend:
        yield invalid(path, "", "resource or service backend is required")
    else:
        port = backend["service"]["port"]
        yield from named(backend["service"], f"{path}.service", "name", syntax.dns_1035_label)
        if len(port) > 1:
            yield invalid(path, "", "cannot set both port name & port number")
        elif not port:
            yield required(path, "port name or number is required")
        else:
            yield from spelt(port, f"{path}.service.port", "name", spelling.port_name)
            yield from port_number(port, f"{path}.service.port", "number")


def _route_errors(route: Object, path: str) -> Errors:
    kind, text = route.get("pathType"), route.get("path", "")
    if kind is None:
        yield required(f"{path}.pathType", "pathType must be specified")
        return
    yield from one_of(route, path, "pathType", _PATH_TYPES)
    is_strict = kind in ("Exact", "Prefix")
    if kind in _PATH_TYPES and (is_strict or text) and not text.startswith("/"):
        yield invalid(f"{path}.path", text, "must be an absolute path")
    if is_strict:
        problems = [f"must not contain '{part}'" for part in ("//", "/./", "/../", "%2f", "%2F") if part in text]
        problems += (f"cannot end with '{end}'" for end in ("/..", "/.") if text.endswith(end))
        yield from (invalid(f"{path}.path", text, problem) for problem in problems)
    yield from _backend_errors(route["backend"], f"{path}.backend")


def _ingress_errors(ingress: Object) -> Errors:
    spec = ingress["spec"]
    if "rules" not in spec and "defaultBackend" not in spec:
        yield invalid("spec", None, "either `defaultBackend` or `rules` must be specified")
    yield from within(spec, "spec", "defaultBackend", _backend_errors)
    for rule, path in entries(spec, "spec", "rules"):
        if spelling.parse_address(rule.get("host", "")):
            yield invalid(f"{path}.host", rule["host"], "must be a DNS name, not an IP address")
        yield from spelt(rule, path, "host", _host)
        if "http" in rule:
            yield from present(rule["http"], f"{path}.http", "paths")
            yield from each(rule["http"], f"{path}.http", "paths", _route_errors)
    for certificate, path in entries(spec, "spec", "tls"):
        yield from each_spelt(certificate, path, "hosts", _host)
        yield from spelt(certificate, path, "secretName", syntax.dns_subdomain)
    yield from spelt(spec, "spec", "ingressClassName", syntax.dns_subdomain)


def _policy_port_errors(port: Object, path: str) -> Errors:
    yield from one_of(port, path, "protocol", ("TCP", "UDP", "SCTP"))
    yield from port_errors(port, path)
    if (end := port.get("endPort")) is None:
        return
    if "port" not in port:
        yield invalid(f"{path}.endPort", end, "may not be specified when `port` is not specified")
    elif isinstance(port["port"], str):
        yield invalid(f"{path}.endPort", end, "may not be specified when `port` is non-numeric")
    else:
        if end < port["port"]:
            yield invalid(f"{path}.endPort", port["port"], "must be greater than or equal to `port`")
        yield from port_number(port, path, "endPort")


def _block_errors(block: Object, path: str) -> Errors:
    yield from named(block, path, "cidr", spelling.network)
    if (whole := spelling.parse_network(block["cidr"])) is None:
        return
    for text, place in entries(block, path, "except"):
        if (part := spelling.parse_network(text)) is None:
            yield from spelling_errors(place, text, spelling.network)
        elif part.network_address not in whole or part.prefixlen <= whole.prefixlen:
            yield invalid(place, text, "must be a strict subset of `cidr`")


def _peer_errors(peer: Object, path: str) -> Errors:
    for name in ("podSelector", "namespaceSelector"):
        yield from within(peer, path, name, label_selector_errors)
    yield from within(peer, path, "ipBlock", _block_errors)
    if not peer:
        yield required(path, "must specify a peer")
    elif "ipBlock" in peer and len(peer) > 1:
        yield forbidden(path, "may not specify both ipBlock and another peer")


def _policy_errors(policy: Object) -> Errors:
    spec = policy["spec"]
    yield from label_selector_errors(spec["podSelector"], "spec.podSelector")
    for direction, peers in (("ingress", "from"), ("egress", "to")):
        for rule, path in entries(spec, "spec", direction):
            yield from each(rule, path, "ports", _policy_port_errors)
            yield from each(rule, path, peers, _peer_errors)
    if len(spec["policyTypes"]) > 2:
        yield invalid("spec.policyTypes", spec["policyTypes"], "may not specify more than two policyTypes")
        return
    for kind, place in entries(spec, "spec", "policyTypes"):
        if kind not in ("Ingress", "Egress"):
            yield unsupported(place, kind, ("Ingress", "Egress"))


RULES = {
    "ingresses.networking.k8s.io": Rules(_ingress_errors, status=lambda new, _: balancer_status_errors(new["status"])),
    "ingressclasses.networking.k8s.io": Rules(
        lambda obj: prefixed_path_errors(obj["spec"].get("controller", ""), "spec.controller"),
        lambda new, old: unchanged(new["spec"], old["spec"], "spec", "controller"),
    ),
    "networkpolicies.networking.k8s.io": Rules(_policy_errors),
}
