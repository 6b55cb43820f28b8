"""Warnings about pods, templates and claims that are valid, but probably not what their author meant."""

from collections.abc import Iterator

from kubesim.apiserver.validation.checks import at, entries, repeated
from kubesim.apiserver.validation.placement import PREFERRED, REQUIRED
from kubesim.apiserver.validation.security import containers_of
from kubesim.apiserver.validation.volumes import CLASS_ANNOTATION
from kubesim.kube import syntax
from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.quantity import parse_quantity

Warnings = Iterator[str]

TEMPLATE_PATHS = {
    "PodTemplate": "template",
    "CronJob": "spec.jobTemplate.spec.template",
    **dict.fromkeys(
        ("ReplicationController", "ReplicaSet", "Deployment", "DaemonSet", "StatefulSet", "Job"), "spec.template"
    ),
}
_OLD_LABELS = {
    **{
        f"beta.kubernetes.io/{name}": f'deprecated since v1.14; use "kubernetes.io/{name}" instead'
        for name in ("arch", "os")
    },
    "failure-domain.beta.kubernetes.io/region": 'deprecated since v1.17; use "topology.kubernetes.io/region" instead',
    "failure-domain.beta.kubernetes.io/zone": 'deprecated since v1.17; use "topology.kubernetes.io/zone" instead',
    "beta.kubernetes.io/instance-type": 'deprecated since v1.17; use "node.kubernetes.io/instance-type" instead',
    "node-role.kubernetes.io/master": 'use "node-role.kubernetes.io/control-plane" instead',
}
_OLD_ANNOTATIONS = {
    "scheduler.alpha.kubernetes.io/critical-pod": 'non-functional in v1.16+; use the "priorityClassName" field instead',
    "seccomp.security.alpha.kubernetes.io/pod": 'non-functional in v1.27+; use the "seccompProfile" field instead',
}
_NO_SELECTOR = "labelSelector: a null labelSelector results in matching no pod"


def _affinity_warnings(affinity: Object, path: str) -> Warnings:
    nodes, place = affinity.get("nodeAffinity", {}), f"{path}.nodeAffinity"
    terms = entries(nodes.get(REQUIRED, {}), f"{place}.{REQUIRED}", "nodeSelectorTerms")
    terms += ((item["preference"], f"{where}.preference") for item, where in entries(nodes, place, PREFERRED))
    for term, term_path in terms:
        for requirement, where in entries(term, term_path, "matchExpressions"):
            if advice := _OLD_LABELS.get(requirement["key"]):
                yield f"{where}.key: {requirement['key']} is {advice}"
    for kind in ("podAffinity", "podAntiAffinity"):
        pods, place = affinity.get(kind, {}), f"{path}.{kind}"
        terms = entries(pods, place, REQUIRED)
        terms += (
            (item["podAffinityTerm"], f"{where}.podAffinityTerm") for item, where in entries(pods, place, PREFERRED)
        )
        yield from (f"{where}.{_NO_SELECTOR}" for term, where in terms if "labelSelector" not in term)


def _fraction_warnings(resources: Object, path: str, *names: str) -> Warnings:
    for side in ("limits", "requests"):
        for name in names if side in resources else ():
            if (text := resources[side].get(name)) and parse_quantity(text).milli % 1000:
                yield f'{path}.{side}[{name}]: fractional byte value "{text}" is invalid, must be an integer'


def claim_warnings(claim: Object) -> Warnings:
    if CLASS_ANNOTATION in annotations_of(claim):
        advice = 'deprecated since v1.8; use "storageClassName" attribute instead'
        yield f"metadata.annotations[{CLASS_ANNOTATION}]: {advice}"
    yield from _fraction_warnings(claim["spec"]["resources"], "spec.resources", "storage")


def name_warnings(obj: Object, use: str) -> Warnings:
    name = obj["metadata"].get("name", "")
    if "." in name or len(name) > 63:
        advice = (
            f"which can result in surprising behavior; a DNS label is recommended: [{' '.join(syntax.dns_label(name))}]"
        )
        yield f"metadata.name: this is used in {use}, {advice}"


def _container_warnings(container: Object, path: str) -> Warnings:
    yield from _fraction_warnings(container["resources"], f"{path}.resources", "memory", "ephemeral-storage")
    variables = container.get("env", ())
    if len({variable["name"] for variable in variables}) == len(variables):
        return
    defined: set[str] = set()
    for variable, place in entries(container, path, "env"):
        if (name := variable["name"]) in defined and f"$({name})" not in variable.get("value", ""):
            yield f"{place}: hides previous definition of {quoted(name)}, which may be dropped when using apply"
        defined.add(name)


def template_warnings(template: Object, root: str) -> Warnings:
    """`root` is "" for a pod."""
    spec, path = template["spec"], at(root, "spec")
    for key in spec.get("nodeSelector", ()):
        if key in _OLD_LABELS:
            yield f"{path}.nodeSelector[{key}]: {_OLD_LABELS[key]}"
    if "affinity" in spec:
        yield from _affinity_warnings(spec["affinity"], f"{path}.affinity")
    for constraint, place in entries(spec, path, "topologySpreadConstraints"):
        if advice := _OLD_LABELS.get(constraint["topologyKey"]):
            yield f"{place}.topologyKey: {constraint['topologyKey']} is {advice}"
        if "labelSelector" not in constraint:
            yield f"{place}.{_NO_SELECTOR}"
    for key in template["metadata"].get("annotations", ()):
        if key in _OLD_ANNOTATIONS:
            yield f"{at(root, 'metadata')}.annotations[{key}]: {_OLD_ANNOTATIONS[key]}"
    if "imagePullSecrets" in spec or "hostAliases" in spec:
        yield from _listing_warnings(spec, path)
    containers = containers_of(spec, path)
    for container, place in containers:
        yield from _container_warnings(container, place)
    yield from _port_name_warnings(containers)


def _listing_warnings(spec: Object, path: str) -> Warnings:
    for secret, place in entries(spec, path, "imagePullSecrets"):
        if not secret:
            yield f'{place}.name: invalid empty name ""'
    for name, key in (("imagePullSecrets", "name"), ("hostAliases", "ip")):
        seen: set[str] = set()
        for item, place in entries(spec, path, name):
            if repeated(seen, item.get(key, ""), place):
                yield f"{place}.{key}: duplicate {key} {quoted(item.get(key, ''))}"


def _port_name_warnings(containers: list[tuple[Object, str]]) -> Warnings:
    places: dict[str, str] = {}
    for container, container_path in containers:
        for port, place in entries(container, container_path, "ports"):
            if "name" in port and (first := places.setdefault(port["name"], place)) != place:
                yield (
                    f"{place}: duplicate port name {quoted(port['name'])} with {first}, "
                    f"services and probes that select ports by name will use {first}"
                )


def workload_warnings(kind: str, new: Object, old: Object | None) -> Warnings:
    if old is None and kind in ("Deployment", "ReplicaSet", "ReplicationController", "Job", "CronJob"):
        yield from name_warnings(new, "Pod names and hostnames")
    root = TEMPLATE_PATHS.get(kind)
    if root and (template := dig(new, *root.split("."))) and template != dig(old, *root.split(".")):
        yield from template_warnings(template, root)
