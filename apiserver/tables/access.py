"""The columns of the kinds that govern a real server's requests."""

from kubesim.apiserver.tables.columns import (
    AGE,
    NAME,
    NONE,
    UNSET,
    Column,
    column,
    count,
    duration,
    field,
    selector_text,
)
from kubesim.kube.objects import Object, condition_of, dig


def _subjects(kind: str) -> Column:
    def names(binding: Object) -> str:
        subjects = (each for each in binding.get("subjects", ()) if each["kind"] == kind)
        qualified = kind == "ServiceAccount"
        return ", ".join(
            f"{each.get('namespace', '')}/{each['name']}" if qualified else each["name"] for each in subjects
        )

    return column(f"{kind}s", names, wide=True)


def _requested_duration(request: Object) -> str:
    return NONE if (seconds := request["spec"].get("expirationSeconds")) is None else duration(seconds)


def _signing_state(request: Object) -> str:
    states = [next((each for each in ("Denied", "Approved") if condition_of(request, each)), "Pending")]
    states += ["Failed"] if condition_of(request, "Failed") else []
    return ",".join([*states, "Issued"] if dig(request, "status", "certificate") else states)


def _parameter_kind(policy: Object) -> str:
    kind = policy["spec"].get("paramKind")
    return UNSET if kind is None else f"{kind.get('apiVersion', '')}/{kind.get('kind', '')}"


def _parameter(binding: Object) -> str:
    source = binding["spec"].get("paramRef", {})
    if "name" in source:
        return f"{source.get('namespace', '*')}/{source['name']}"
    return selector_text(source["selector"]) if "selector" in source else UNSET


def _backend(api: Object) -> str:
    service = api["spec"].get("service")
    return "Local" if service is None else f"{service.get('namespace', '')}/{service.get('name', '')}"


def _availability(api: Object) -> str:
    condition = condition_of(api, "Available") or {"status": "Unknown"}
    explained = condition["status"] != "True" and "reason" in condition
    return f"{condition['status']} ({condition['reason']})" if explained else str(condition["status"])


_BINDING = [
    NAME,
    column("Role", lambda binding: "{kind}/{name}".format(**binding["roleRef"])),
    AGE,
    *map(_subjects, ("User", "Group", "ServiceAccount")),
]
_WEBHOOKS = [NAME, count("Webhooks", "webhooks", "integer"), AGE]

TABLES: dict[str, list[Column]] = {
    "RoleBinding": _BINDING,
    "ClusterRoleBinding": _BINDING,
    "CertificateSigningRequest": [
        NAME,
        AGE,
        field("SignerName", "spec.signerName", NONE),
        field("Requestor", "spec.username"),
        column("RequestedDuration", _requested_duration),
        column("Condition", _signing_state),
    ],
    "MutatingWebhookConfiguration": _WEBHOOKS,
    "ValidatingWebhookConfiguration": _WEBHOOKS,
    "ValidatingAdmissionPolicy": [
        NAME,
        count("Validations", "spec.validations", "integer"),
        column("ParamKind", _parameter_kind),
        AGE,
    ],
    "ValidatingAdmissionPolicyBinding": [
        NAME,
        field("PolicyName", "spec.policyName"),
        column("ParamRef", _parameter),
        AGE,
    ],
    "APIService": [NAME, column("Service", _backend), column("Available", _availability), AGE],
}
