"""LimitRanges and ResourceQuotas."""

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation import quantities
from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    absent,
    amount,
    amounts,
    entries,
    invalid,
    present,
    repeated,
    required,
    spelt,
    unchanged,
    without,
)
from kubesim.kube import syntax
from kubesim.kube.objects import Object
from kubesim.kube.quantity import NANO

_LIMIT_TYPES = ("Pod", "Container", "PersistentVolumeClaim")
# The smaller, the larger, the one that is blamed, and their names in the message.
_ORDERINGS = (
    ("min", "max", "min", "min", "max"),
    ("min", "defaultRequest", "defaultRequest", "min", "default request"),
    ("defaultRequest", "max", "defaultRequest", "default request", "max"),
    ("defaultRequest", "default", "defaultRequest", "default request", "default limit"),
    ("min", "default", "default", "min", "default"),
    ("default", "max", "default", "default", "max"),
)
_ONLY_EXISTS = (
    "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, "
    "ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity"
)
_OPPOSITES = (("BestEffort", "NotBestEffort"), ("Terminating", "NotTerminating"))
_POD_RESOURCES = {"pods", *(f"{side}{name}" for side in ("", "limits.", "requests.") for name in ("cpu", "memory"))}
_SCOPES = {
    **dict.fromkeys(("Terminating", "NotTerminating", "NotBestEffort"), _POD_RESOURCES),
    **dict.fromkeys(("PriorityClass", "CrossNamespacePodAffinity"), _POD_RESOURCES),
    "BestEffort": {"pods"},
    "VolumeAttributesClass": {"persistentvolumeclaims", "requests.storage"},
}


def _limit_range_errors(limit_range: Object) -> Errors:
    kinds: set[str] = set()
    for limit, path in entries(limit_range["spec"], "spec", "limits"):
        kind = limit["type"]
        if problems := spelt(limit, path, "type", syntax.qualified_name):
            yield from problems
        elif "/" not in kind and kind not in _LIMIT_TYPES:
            yield invalid(f"{path}.type", kind, "must be a standard limit type or fully qualified")
        yield from repeated(kinds, kind, f"{path}.type")
        if kind == "Pod":
            yield from absent(
                limit, path, "default", "defaultRequest", detail="may not be specified when `type` is 'Pod'"
            )
            limit = without(limit, "default", "defaultRequest")
        parts = without(limit, "type")
        rule = quantities.container_resource_name if kind in ("Pod", "Container") else quantities.resource_name
        for part, names in parts.items():
            for name in names:
                yield from spelling_errors(f"{path}.{part}[{name}]", name, rule)
        if kind == "PersistentVolumeClaim" and not any("storage" in limit.get(end, ()) for end in ("min", "max")):
            yield required(
                f"{path}.limits", "either minimum or maximum storage value is required, but neither was provided"
            )
        for name in sorted({name for names in parts.values() for name in names}):
            yield from _bound_errors({part: names[name] for part, names in parts.items() if name in names}, path, name)


def _bound_errors(bounds: dict[str, str], path: str, name: str) -> Errors:
    size = amounts(bounds)
    for low, high, blamed, low_word, high_word in _ORDERINGS:
        if low in size and high in size and size[low] > size[high]:
            why = f"{low_word} value {bounds[low]} is greater than {high_word} value {bounds[high]}"
            yield invalid(
                f"{path}.{blamed}[{name}]", bounds["min" if (low, high) == ("min", "default") else blamed], why
            )
    if ratio := bounds.get("maxLimitRequestRatio"):
        place = f"{path}.maxLimitRequestRatio[{name}]"
        if amount(ratio) < NANO:
            yield invalid(place, ratio, f"ratio {ratio} is less than 1")
        if size.get("min") and "max" in size and amount(ratio) > size["max"] * NANO / size["min"]:
            yield invalid(
                place,
                ratio,
                f"ratio {ratio} is greater than max/min = {size['max'] * NANO // size['min'] // 1000 / 1e6:f}",
            )
    limit, request = bounds.get("default"), bounds.get("defaultRequest")
    if limit and request and amount(limit) != amount(request) and not quantities.can_overcommit(name):
        why = f"default value {limit} must equal to defaultRequest value {request} in {name}"
        yield invalid(f"{path}.defaultRequest[{name}]", request, why)


def _quota_amount_errors(owner: Object, path: str, part: str) -> Errors:
    for name, text in owner.get(part, {}).items():
        place = f"{path}.{part}[{name}]"
        yield from spelling_errors(place, name, quantities.resource_name)
        if "/" not in name and not quantities.is_quota_resource(name):
            yield invalid(place, name, "must be a standard resource for quota")
        yield from quantities.amount_errors(name, text, place)


def _scope_errors(scopes: list[str], spec: Object, path: str, unknown_path: str, shown: object) -> Errors:
    for scope in scopes:
        if scope not in _SCOPES:
            yield invalid(unknown_path, shown, "unsupported scope")
            continue
        for name in spec.get("hard", ()):
            if quantities.is_quota_resource(name) and name not in _SCOPES[scope]:
                yield invalid(path, shown, "unsupported scope applied to resource")
    for pair in _OPPOSITES:
        if set(pair) <= set(scopes):
            yield invalid(path, shown, "conflicting scopes")


def _quota_errors(quota: Object) -> Errors:
    spec, path = quota["spec"], "spec.scopeSelector.matchExpressions"
    yield from _quota_amount_errors(spec, "spec", "hard")
    yield from _scope_errors(spec.get("scopes", []), spec, "spec.scopes", "spec.scopes", spec.get("scopes"))
    requirements = spec.get("scopeSelector", {}).get("matchExpressions", [])
    yield from _scope_errors(
        [each["scopeName"] for each in requirements], spec, path, f"{path}.scopeName", spec.get("scopeSelector")
    )
    for requirement in requirements:
        scope, operator = requirement["scopeName"], requirement["operator"]
        if scope in _SCOPES and not scope.endswith("Class") and operator != "Exists":
            yield invalid(f"{path}.operator", operator, _ONLY_EXISTS)
        if operator in ("In", "NotIn"):
            why = "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector"
            yield from present(requirement, path, "values", detail=why)
        elif operator not in ("Exists", "DoesNotExist"):
            yield invalid(f"{path}.operator", operator, "not a valid selector operator")
        elif "values" in requirement:
            why = "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector"
            yield invalid(f"{path}.values", requirement["values"], why)


def _quota_change_errors(new: Object, old: Object) -> Errors:
    if set(new["spec"].get("scopes", ())) != set(old["spec"].get("scopes", ())):
        yield from unchanged(new["spec"], old["spec"], "spec", "scopes")


def _quota_status_errors(new: Object, old: Object) -> Errors:
    for part in ("hard", "used"):
        yield from _quota_amount_errors(new["status"], "status", part)


RULES = {
    "limitranges": Rules(_limit_range_errors),
    "resourcequotas": Rules(_quota_errors, _quota_change_errors, _quota_status_errors),
}
