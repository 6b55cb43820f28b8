"""The status of a CRD: which of its names it may have, and whether it is served."""

from collections.abc import Iterable

from kubesim.apiserver.crds.definition_rules import APPROVAL, is_protected
from kubesim.kube.errors import joined, quoted
from kubesim.kube.objects import Object, annotations_of, condition_of, with_condition

_RESOURCE_NAMES, _KINDS = ("plural", "singular", "shortNames"), ("kind", "listKind")


def condition(kind: str, holds: bool, reason: str, message: str) -> Object:
    return {"type": kind, "status": str(holds), "reason": reason, "message": message}


def _listed(names: Object, fields: Iterable[str]) -> list[str]:
    given = (names.get(field, []) for field in fields)
    return [name for each in given for name in ([each] if isinstance(each, str) else each)]


def settled_status(crd: Object, neighbours: list[Object], now: str) -> Object:
    """`neighbours` are the other CRDs of its group, which keep the names that they have."""
    wanted, accepted = crd["spec"]["names"], dict(crd["status"]["acceptedNames"])
    naming = condition("NamesAccepted", True, "NoConflicts", "no conflicts found")
    for rivals in (_RESOURCE_NAMES, _KINDS, ("categories",)):
        taken = {name for each in neighbours for name in _listed(each["status"]["acceptedNames"], rivals)}
        for field in rivals:
            if field != "categories" and (clashes := [name for name in _listed(wanted, [field]) if name in taken]):
                message = joined(f"{quoted(name)} is already in use" for name in clashes)
                naming = condition("NamesAccepted", False, f"{field[0].upper()}{field[1:]}Conflict", message)
            elif field in wanted:
                accepted[field] = wanted[field]
            else:
                accepted.pop(field, None)
    if naming["status"] == "True" or (condition_of(crd, "Established") or {}).get("status") == "True":
        serving = condition("Established", True, "InitialNamesAccepted", "the initial names have been accepted")
    else:
        serving = condition("Established", False, "NotAccepted", "not all names are accepted")
    conditions = crd["status"].get("conditions")
    for each in (*_approval(crd), naming, serving):
        conditions = with_condition(conditions, each, now)
    return {**crd["status"], "conditions": conditions, "acceptedNames": accepted}


def _approval(crd: Object) -> list[Object]:
    if not is_protected(crd["spec"]["group"]):
        return []
    kind, text = "KubernetesAPIApprovalPolicyConformant", annotations_of(crd).get(APPROVAL, "")
    if text.startswith("unapproved"):
        return [condition(kind, False, "UnapprovedAnnotation", f"not approved: {quoted(text)}")]
    return [condition(kind, True, "ApprovedAnnotation", f"approved in {text}")]
