"""Label selectors and node selectors."""

from kubesim.apiserver.metadata import label_errors
from kubesim.apiserver.validation.checks import (
    Errors,
    absent,
    each,
    each_spelt,
    entries,
    invalid,
    present,
    required,
    spelt,
)
from kubesim.kube import syntax
from kubesim.kube.objects import Object

_NEEDS_VALUES = "must be specified when `operator` is 'In' or 'NotIn'"
_TAKES_NO_VALUES = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"


def _operand_errors(requirement: Object, path: str) -> Errors:
    if requirement["operator"] in ("In", "NotIn"):
        yield from present(requirement, path, "values", detail=_NEEDS_VALUES)
    elif requirement["operator"] in ("Exists", "DoesNotExist"):
        yield from absent(requirement, path, "values", detail=_TAKES_NO_VALUES)
    else:
        yield invalid(f"{path}.operator", requirement["operator"], "not a valid selector operator")


def label_selector_errors(selector: Object, path: str) -> Errors:
    if "matchLabels" in selector:
        yield from label_errors(f"{path}.matchLabels", selector["matchLabels"])
    for requirement, place in entries(selector, path, "matchExpressions"):
        yield from _operand_errors(requirement, place)
        yield from spelt(requirement, place, "key", syntax.qualified_name)
        yield from each_spelt(requirement, place, "values", syntax.label_value)


def is_usable(selector: Object | None) -> bool:
    return not any(label_selector_errors(selector or {}, ""))


def node_term_errors(term: Object, path: str, *, checks_values: bool = True) -> Errors:
    for requirement, place in entries(term, path, "matchExpressions"):
        if requirement["operator"] not in ("Gt", "Lt"):
            yield from _operand_errors(requirement, place)
        elif len(requirement.get("values", ())) != 1:
            yield required(f"{place}.values", "must be specified single value when `operator` is 'Lt' or 'Gt'")
        yield from spelt(requirement, place, "key", syntax.qualified_name)
        if checks_values:
            yield from each_spelt(requirement, place, "values", syntax.label_value)
    yield from each(term, path, "matchFields", _node_field_errors)


def _node_field_errors(requirement: Object, path: str) -> Errors:
    if requirement["operator"] not in ("In", "NotIn"):
        yield invalid(f"{path}.operator", requirement["operator"], "not a valid selector operator")
    elif len(requirement.get("values", ())) != 1:
        why = "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"
        yield required(f"{path}.values", why)
    if requirement["key"] == "metadata.name":
        yield from each_spelt(requirement, path, "values", syntax.dns_subdomain)
    else:
        yield invalid(f"{path}.key", requirement["key"], "not a valid field selector key")


def node_selector_errors(selector: Object, path: str) -> Errors:
    yield from present(selector, path, "nodeSelectorTerms", detail="must have at least one node selector term")
    yield from each(selector, path, "nodeSelectorTerms", node_term_errors)
