"""A pod's spec, as pods and templates share it."""

from collections.abc import Callable, Iterable

from kubesim.apiserver.metadata import annotation_errors, label_errors, spelling_errors
from kubesim.apiserver.validation import placement, security, spelling
from kubesim.apiserver.validation.checks import (
    INT32_MAX,
    Check,
    Errors,
    absent,
    between,
    chosen,
    duplicate,
    each,
    each_spelt,
    entries,
    invalid,
    named,
    one_of,
    repeated,
    required,
    spelt,
    within,
    without,
)
from kubesim.apiserver.validation.containers import container_list_errors
from kubesim.apiserver.validation.quantities import overhead_errors, pod_level_errors
from kubesim.apiserver.validation.volume_sources import source_errors
from kubesim.apiserver.validation.volumes import claim_spec_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.names import MIRROR_POD
from kubesim.kube.objects import Object
from kubesim.kube.selectors import as_int64

PREEMPTION_POLICIES = ("PreemptLowerPriority", "Never")

_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_RESTART_POLICIES = ("Always", "OnFailure", "Never")
_DNS_POLICIES = ("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None")


def template_metadata_errors(metadata: Object, path: str) -> Errors:
    yield from label_errors(f"{path}.labels", metadata.get("labels", {}))
    yield from annotation_errors(f"{path}.annotations", metadata.get("annotations", {}))


def _volume_errors(volume: Object, path: str, sound: Object) -> Errors:
    yield from source_errors(volume, path)
    yield from within(volume, path, "ephemeral", _ephemeral_volume_errors)
    yield from named(volume, path, "name", syntax.dns_label)
    if volume["name"] in sound:
        yield duplicate(f"{path}.name", volume["name"])


def _ephemeral_volume_errors(source: Object, path: str) -> Errors:
    path = f"{path}.volumeClaimTemplate"
    if (template := source.get("volumeClaimTemplate")) is None:
        yield required(path)
        return
    metadata = template["metadata"]
    yield from template_metadata_errors(metadata, f"{path}.metadata")
    others = without(metadata, "labels", "annotations")
    yield from absent(metadata, f"{path}.metadata", *others, detail="cannot be set")
    yield from claim_spec_errors(template["spec"], f"{path}.spec")


def _resource_claim_errors(spec: Object, path: str) -> Errors:
    names: set[str] = set()
    for claim, place in entries(spec, path, "resourceClaims"):
        yield from named(claim, place, "name", syntax.dns_label) or repeated(names, claim["name"], f"{place}.name")
        sources = [name for name in ("resourceClaimName", "resourceClaimTemplateName") if name in claim]
        if not sources:
            yield invalid(place, claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
        elif len(sources) > 1:
            yield invalid(
                place, claim, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"
            )
        for name in sources:
            yield from spelt(claim, place, name, syntax.dns_subdomain)


def _dns_errors(spec: Object, spec_path: str) -> Errors:
    config, path = spec["dnsConfig"], f"{spec_path}.dnsConfig"
    servers, searches = config.get("nameservers", []), config.get("searches", [])
    if spec["dnsPolicy"] == "None" and not servers:
        yield required(f"{path}.nameservers", "must provide at least one DNS nameserver when `dnsPolicy` is None")
        return
    if len(servers) > 3:
        yield invalid(f"{path}.nameservers", servers, "must not have more than 3 nameservers")
    yield from each_spelt(config, path, "nameservers", spelling.address)
    if len(searches) > 32:
        yield invalid(f"{path}.searches", searches, "must not have more than 32 search paths")
    if len(" ".join(searches)) > 2048:
        why = "must not have more than 2048 characters (including spaces) in the search list"
        yield invalid(f"{path}.searches", searches, why)
    for search, place in entries(config, path, "searches"):
        if search != ".":
            yield from spelling_errors(place, search.removesuffix("."), spelling.search_domain)
    for option, place in entries(config, path, "options"):
        if "name" not in option:
            yield required(place, "must not be empty")


def _readiness_gate_errors(gate: Object, path: str) -> Iterable[FieldError]:
    return spelt(gate, path, "conditionType", syntax.qualified_name)


def _scheduling_gate_errors(spec: Object, path: str) -> Errors:
    names: set[str] = set()
    for gate, place in entries(spec, path, "schedulingGates"):
        yield from spelling_errors(place, gate["name"], syntax.qualified_name)
        yield from repeated(names, gate["name"], place)


def _alias_errors(alias: Object, path: str) -> Errors:
    yield from spelt(alias, path, "ip", spelling.address)
    yield from each_spelt(alias, path, "hostnames", syntax.dns_subdomain)


def _shared_process_errors(spec: Object, path: str) -> Errors:
    if spec["shareProcessNamespace"] and "hostPID" in spec:
        why = "ShareProcessNamespace and HostPID cannot both be enabled"
        yield invalid(f"{path}.securityContext.shareProcessNamespace", True, why)


def _host_network_errors(spec: Object, path: str, *, of_pod: bool) -> Errors:
    for container, container_path in entries(spec, path, "containers"):
        for port, place in entries(container, container_path, "ports"):
            if (host_port := port.get("hostPort", 0)) != port["containerPort"] and (of_pod or host_port):
                yield invalid(f"{place}.hostPort", host_port, "must match `containerPort` when `hostNetwork` is true")


SpecCheck = Callable[[Object, str], Iterable[FieldError]]


def _part(name: str, check: Check) -> tuple[str, SpecCheck]:
    return name, lambda spec, path: check(spec[name], f"{path}.{name}")


def _text(name: str, rule: syntax.Rule) -> tuple[str, SpecCheck]:
    return name, lambda spec, path: spelt(spec, path, name, rule)


# Each runs only if its field is there.
_OPTIONAL: tuple[tuple[str, SpecCheck], ...] = (
    _part("nodeSelector", lambda labels, path: label_errors(path, labels)),
    ("shareProcessNamespace", _shared_process_errors),
    _part("affinity", placement.affinity_errors),
    ("dnsConfig", _dns_errors),
    ("readinessGates", lambda spec, path: each(spec, path, "readinessGates", _readiness_gate_errors)),
    ("schedulingGates", _scheduling_gate_errors),
    _part("topologySpreadConstraints", placement.spread_errors),
    ("hostUsers", security.user_namespace_errors),
    _text("serviceAccountName", syntax.dns_subdomain),
    _text("nodeName", syntax.dns_subdomain),
    ("activeDeadlineSeconds", lambda spec, path: between(spec, path, "activeDeadlineSeconds", 1, INT32_MAX)),
    _text("hostname", syntax.dns_label),
    _text("subdomain", syntax.dns_label),
    _part("tolerations", placement.toleration_errors),
    ("hostAliases", lambda spec, path: each(spec, path, "hostAliases", _alias_errors)),
    _text("priorityClassName", syntax.dns_subdomain),
    _text("runtimeClassName", syntax.dns_subdomain),
    ("preemptionPolicy", lambda spec, path: chosen(spec, path, "preemptionPolicy", PREEMPTION_POLICIES)),
    _part("overhead", overhead_errors),
    ("os", security.operating_system_errors),
)


def spec_errors(spec: Object, path: str, *, of_pod: bool = False) -> Errors:
    volumes: Object = {}  # Mounting a faulty one is a fault too.
    for volume, place in entries(spec, path, "volumes"):
        if problems := list(_volume_errors(volume, place, volumes)):
            yield from problems
        else:
            volumes[volume["name"]] = volume
    if "resourceClaims" in spec:
        yield from _resource_claim_errors(spec, path)
    yield from container_list_errors(spec, path, volumes)
    if "resources" in spec:
        yield from pod_level_errors(spec, path)
    if "hostNetwork" in spec:
        yield from _host_network_errors(spec, path, of_pod=of_pod)
    yield from one_of(spec, path, "restartPolicy", _RESTART_POLICIES)
    yield from one_of(spec, path, "dnsPolicy", _DNS_POLICIES)
    if spec["dnsPolicy"] == "None" and "dnsConfig" not in spec:
        yield required(f"{path}.dnsConfig", "must provide `dnsConfig` when `dnsPolicy` is None")
    if spec["securityContext"]:
        yield from security.pod_context_errors(spec, path)
    if spec["securityContext"] or any("securityContext" in container for container in spec["containers"] or ()):
        yield from security.host_process_errors(spec, path)
    for name, check in _OPTIONAL:
        if name in spec:
            yield from check(spec, path)


def pod_annotation_errors(annotations: Object, path: str, spec: Object) -> Errors:
    if MIRROR_POD in annotations and "nodeName" not in spec:
        why = "must set spec.nodeName if mirror pod annotation is set"
        yield invalid(f"{path}[{MIRROR_POD}]", annotations[MIRROR_POD], why)
    if (text := annotations.get(_DELETION_COST)) is not None:
        cost = as_int64(text)
        if cost is None or not -INT32_MAX - 1 <= cost <= INT32_MAX or (text[0] in "+0" and text != "0"):
            yield invalid(f"{path}[{_DELETION_COST}]", text, "must be a 32bit integer")


def template_errors(template: Object, path: str) -> Errors:
    yield from template_metadata_errors(template["metadata"], path)
    yield from pod_annotation_errors(
        template["metadata"].get("annotations", {}), f"{path}.annotations", template["spec"]
    )
    yield from spec_errors(template["spec"], f"{path}.spec")
    why = "ephemeral containers not allowed in pod template"
    yield from absent(template["spec"], f"{path}.spec", "ephemeralContainers", detail=why)
