"""Where a pod may go: affinity, topology spread and tolerations."""

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation.checks import (
    INT32_MAX,
    Errors,
    between,
    duplicate,
    each,
    each_spelt,
    entries,
    forbidden,
    invalid,
    one_of,
    present,
    spelt,
    unsupported,
    within,
)
from kubesim.apiserver.validation.selectors import label_selector_errors, node_selector_errors, node_term_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
TAINT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")

_BOTH = "exists in both matchLabelKeys and labelSelector"


def _weight_errors(preference: Object, path: str) -> list[FieldError]:
    return between(preference, path, "weight", 1, 100, "must be in the range 1-100")


def affinity_errors(affinity: Object, path: str) -> Errors:
    nodes = affinity.get("nodeAffinity", {})
    yield from within(nodes, f"{path}.nodeAffinity", REQUIRED, node_selector_errors)
    for preference, place in entries(nodes, f"{path}.nodeAffinity", PREFERRED):
        yield from _weight_errors(preference, place)
        yield from node_term_errors(preference["preference"], f"{place}.preference", checks_values=False)
    for kind in ("podAffinity", "podAntiAffinity"):
        if pods := affinity.get(kind):
            yield from each(pods, f"{path}.{kind}", REQUIRED, _pod_term_errors)
            for preference, place in entries(pods, f"{path}.{kind}", PREFERRED):
                yield from _weight_errors(preference, place)
                yield from _pod_term_errors(preference["podAffinityTerm"], f"{place}.podAffinityTerm")


def _pod_term_errors(term: Object, path: str) -> Errors:
    yield from within(term, path, "labelSelector", label_selector_errors)
    yield from within(term, path, "namespaceSelector", label_selector_errors)
    for namespace in term.get("namespaces", ()):
        yield from spelling_errors(f"{path}.namespace", namespace, syntax.dns_label)
    yield from _label_key_errors(term, path)
    yield from present(term, path, "topologyKey", detail="can not be empty")
    yield from spelt(term, path, "topologyKey", syntax.qualified_name)


def _label_key_errors(term: Object, path: str) -> Errors:
    for name in ("matchLabelKeys", "mismatchLabelKeys"):
        if name in term and "labelSelector" not in term:
            yield forbidden(f"{path}.{name}", "must not be specified when labelSelector is not set")
        elif name in term:
            yield from each_spelt(term, path, name, syntax.qualified_name)
    if not (keys := term.get("matchLabelKeys")):
        return
    # A pod's keys have become requirements by now, so it takes a second use to be a fault.
    selector = term.get("labelSelector", {})
    used = set(selector.get("matchLabels", ()))
    for key in (requirement["key"] for requirement in selector.get("matchExpressions", ())):
        if key in keys and key in used:
            yield invalid(f"{path}[{len(keys) - 1 - keys[::-1].index(key)}]", key, _BOTH)
        used.add(key)
    for key, place in entries(term, path, "matchLabelKeys"):
        if key in term.get("mismatchLabelKeys", ()):
            yield invalid(place, key, "exists in both matchLabelKeys and mismatchLabelKeys")


def spread_errors(constraints: list[Object], path: str) -> Errors:
    pairs = [(constraint["topologyKey"], constraint["whenUnsatisfiable"]) for constraint in constraints]
    last_use = {pair: index for index, pair in enumerate(pairs)}
    for index, constraint in enumerate(constraints):
        place, (key, action) = f"{path}[{index}]", pairs[index]
        yield from between(constraint, place, "maxSkew", 1, INT32_MAX, "must be greater than zero")
        yield from present(constraint, place, "topologyKey", detail="can not be empty")
        yield from one_of(constraint, place, "whenUnsatisfiable", ("DoNotSchedule", "ScheduleAnyway"))
        if last_use[key, action] > index:
            yield duplicate(f"{place}.{{topologyKey, whenUnsatisfiable}}", f"{{{key}, {action}}}")
        yield from between(constraint, place, "minDomains", 1, INT32_MAX, "must be greater than zero")
        if "minDomains" in constraint and action != "DoNotSchedule":
            why = f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"
            yield invalid(f"{place}.minDomains", constraint["minDomains"], why)
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            yield from one_of(constraint, place, policy, ("Honor", "Ignore"))
        yield from _label_key_errors(constraint, place)
        yield from within(constraint, place, "labelSelector", label_selector_errors)


def toleration_errors(tolerations: list[Object], path: str) -> Errors:
    for index, toleration in enumerate(tolerations):
        key, operator, effect = toleration.get("key"), toleration.get("operator", ""), toleration.get("effect", "")
        if key and syntax.qualified_name(key):
            yield from spelling_errors(f"{path}[{index}].key", key, syntax.qualified_name)
        if not key and operator != "Exists":
            why = 'operator must be Exists when `key` is empty, which means "match all values and all keys"'
            yield invalid(f"{path}[{index}].operator", operator, why)
        if "tolerationSeconds" in toleration and effect != "NoExecute":
            why = "effect must be 'NoExecute' when `tolerationSeconds` is set"
            yield invalid(f"{path}[{index}].effect", effect, why)
        if operator == "Exists":
            if "value" in toleration:
                why = "value must be empty when `operator` is 'Exists'"
                yield invalid(f"{path}[{index}].operator", toleration["value"], why)
        elif operator not in ("", "Equal"):
            yield unsupported(f"{path}[{index}].operator", operator, ("Equal", "Exists"))
        elif problems := syntax.label_value(toleration.get("value", "")):
            yield invalid(f"{path}[{index}].operator", toleration["value"], ";".join(problems))
        if effect and effect not in TAINT_EFFECTS:
            yield unsupported(f"{path}[{index}].effect", effect, TAINT_EFFECTS)
