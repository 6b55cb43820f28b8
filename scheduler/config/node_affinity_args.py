"""NodeAffinity's `addedAffinity`, checked as kube-scheduler does: only so far that it can be parsed."""

from collections.abc import Iterator

from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import as_int64
from kubesim.scheduler.config.forms import INT32, TEXT, Form
from kubesim.scheduler.config.problems import unsupported

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_REQUIREMENT: Form = {"key": TEXT, "operator": TEXT, "values": [TEXT]}
_TERM: Form = {"matchExpressions": [_REQUIREMENT], "matchFields": [_REQUIREMENT]}
NODE_AFFINITY: Form = {
    _REQUIRED: {"nodeSelectorTerms": [_TERM]},
    _PREFERRED: [{"weight": INT32, "preference": _TERM}],
}


def node_affinity_problems(args: Object, path: str) -> Iterator[FieldError]:
    """Also writes out the zero values that the plugin counts on finding."""
    for index, term in enumerate(dig(args, "addedAffinity", _REQUIRED, "nodeSelectorTerms") or ()):
        yield from _term_problems(term, f"{path}addedAffinity.{_REQUIRED}.nodeSelectorTerms[{index}]")
    for index, preferred in enumerate(dig(args, "addedAffinity", _PREFERRED) or ()):
        preferred.setdefault("weight", 0)
        term = preferred.setdefault("preference", {})
        yield from _term_problems(term, f"{path}addedAffinity.{_PREFERRED}[{index}].preference")


def _term_problems(term: Object, path: str) -> Iterator[FieldError]:
    for index, requirement in enumerate(term.get("matchExpressions", ())):
        yield from _expression_problems(requirement, f"{path}.matchExpressions[{index}]")
    for index, requirement in enumerate(term.get("matchFields", ())):
        field = f"{path}.matchFields[{index}]"
        if requirement.get("operator") not in _OPERATORS[:2]:
            yield unsupported(f"{field}.operator", requirement.get("operator", ""), _OPERATORS[:2])
        elif len(requirement.get("values", ())) != 1:
            yield FieldError.invalid(f"{field}.values", requirement.get("values"), "must have one element")
        elif requirement.get("key") != "metadata.name":
            yield unsupported(f"{field}.key", requirement.get("key", ""), ("metadata.name",))


def _expression_problems(requirement: Object, path: str) -> Iterator[FieldError]:
    key, operator, values = requirement.get("key", ""), requirement.get("operator", ""), requirement.get("values", [])
    for problem in syntax.qualified_name(key):
        yield FieldError.invalid(f"{path}.key", key, problem)
    if operator not in _OPERATORS:
        yield unsupported(f"{path}.operator", operator, _OPERATORS)
    elif operator in ("In", "NotIn") and not values:
        yield FieldError.invalid(f"{path}.values", None, "for 'in', 'notin' operators, values set can't be empty")
    elif operator in ("Exists", "DoesNotExist") and values:
        yield FieldError.invalid(f"{path}.values", values, "values set must be empty for exists and does not exist")
    elif operator in ("Gt", "Lt") and len(values) != 1:
        yield FieldError.invalid(f"{path}.values", values, "for 'Gt', 'Lt' operators, exactly one value is required")
    for index, value in enumerate(values):
        field = f"{path}.values[{index}]"
        if operator in ("Gt", "Lt") and as_int64(value) is None:
            yield FieldError.invalid(field, value, "for 'Gt', 'Lt' operators, the value must be an integer")
        for problem in syntax.label_value(value):
            yield FieldError.invalid(field, value, problem)
