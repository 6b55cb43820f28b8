"""Nodes, and the RuntimeClasses that select them."""

from kubesim.apiserver.metadata import label_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    chosen,
    duplicate,
    each_spelt,
    entries,
    forbidden,
    invalid,
    spelt,
    unchanged,
    without,
)
from kubesim.apiserver.validation.placement import TAINT_EFFECTS, toleration_errors
from kubesim.apiserver.validation.quantities import amount_errors, overhead_errors
from kubesim.kube import syntax
from kubesim.kube.objects import Object


def _taint_errors(spec: Object) -> Errors:
    seen: set[tuple[str, str]] = set()
    for taint, place in entries(spec, "metadata", "taints"):  # Kubernetes blames metadata.
        yield from spelt(taint, place, "key", syntax.qualified_name)
        if problems := syntax.label_value(taint.get("value", "")):
            yield invalid(f"{place}.value", taint["value"], ";".join(problems))
        yield from chosen(taint, place, "effect", TAINT_EFFECTS)
        if (taint["key"], taint["effect"]) in seen:
            twice = duplicate(place, taint)
            yield twice._replace(message=f"{twice.message}: taints must be unique by key and effect pair")
        seen.add((taint["key"], taint["effect"]))


def _resource_errors(status: Object) -> Errors:
    for part in ("capacity", "allocatable"):
        for name, text in status.get(part, {}).items():
            yield from amount_errors(name, text, f"status.{part}.{name}")


def _node_errors(node: Object) -> Errors:
    spec = node["spec"]
    yield from _taint_errors(spec)
    yield from _resource_errors(node["status"])
    yield from each_spelt(spec, "spec", "podCIDRs", spelling.network)
    blocks = spec.get("podCIDRs", [])
    if len(blocks) > len({":" in block for block in blocks}):
        yield invalid("spec.podCIDRs", blocks, "may specify no more than one CIDR for each IP family")


def _node_change_errors(new: Object, old: Object) -> Errors:
    for name, word in (("podCIDRs", "podCIDR"), ("providerID", "providerID")):
        if name in old["spec"] and new["spec"].get(name) != old["spec"][name]:
            yield forbidden(f"spec.{name}", f'node updates may not change {word} except from "" to valid')
    if new["spec"].get("externalID") != old["spec"].get("externalID"):
        yield forbidden("spec.externalID", "may not be updated")


def _node_status_errors(new: Object, old: Object) -> Errors:
    yield from _resource_errors(new["status"])
    addresses = new["status"].get("addresses", [])
    for index, address in enumerate(addresses):
        if address in addresses[:index]:
            yield duplicate(f"status.addresses[{index}]", address)


def _runtime_class_errors(runtime_class: Object) -> Errors:
    yield from overhead_errors(runtime_class.get("overhead", {}).get("podFixed", {}), "overhead")
    scheduling = runtime_class.get("scheduling", {})
    yield from label_errors("scheduling.nodeSelector", scheduling.get("nodeSelector", {}))
    yield from toleration_errors(scheduling.get("tolerations", []), "scheduling.tolerations.tolerations")
    seen = []
    for toleration, place in entries(scheduling, "scheduling", "tolerations"):
        if (key := without(toleration, "tolerationSeconds")) in seen:
            yield duplicate(place, toleration)
        seen.append(key)


RULES = {
    "nodes": Rules(_node_errors, _node_change_errors, _node_status_errors),
    "runtimeclasses.node.k8s.io": Rules(
        _runtime_class_errors,
        lambda new, old: unchanged(new, old, "", "handler"),
        creation=lambda obj: spelt(obj, "", "handler", syntax.dns_label),
    ),
}
