"""Roles, their bindings, and webhook configurations."""

from kubesim.apiserver.defaults.policies import RBAC_GROUP
from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    between,
    entries,
    invalid,
    named,
    one_of,
    present,
    repeated,
    required,
    spelt,
    unsupported,
    within,
    without,
)
from kubesim.apiserver.validation.selectors import label_selector_errors
from kubesim.kube import syntax
from kubesim.kube.objects import Object

_OPERATIONS = ("*", "CONNECT", "CREATE", "DELETE", "UPDATE")


def _role_errors(role: Object) -> Errors:
    for rule, path in entries(role, "", "rules"):
        yield from present(rule, path, "verbs", detail="verbs must contain at least one value")
        if (urls := rule.get("nonResourceURLs")) is None:
            yield from present(rule, path, "apiGroups", detail="resource rules must supply at least one api group")
            yield from present(rule, path, "resources", detail="resource rules must supply at least one resource")
            continue
        if role["kind"] == "Role":
            yield invalid(f"{path}.nonResourceURLs", urls, "namespaced rules cannot apply to non-resource URLs")
        if without(rule, "verbs", "nonResourceURLs"):
            yield invalid(
                f"{path}.nonResourceURLs", urls, "rules cannot apply to both regular resources and non-resource URLs"
            )
    if (aggregation := role.get("aggregationRule")) is not None:
        why = "at least one clusterRoleSelector required if aggregationRule is non-nil"
        yield from present(aggregation, "aggregationRule", "clusterRoleSelectors", detail=why)
        for selector, place in entries(aggregation, "aggregationRule", "clusterRoleSelectors"):
            yield from label_selector_errors(selector, place)
            if any(label_selector_errors(selector, place)):
                yield invalid(place, selector, "invalid label selector.")


def _binding_errors(binding: Object) -> Errors:
    role, is_namespaced = binding["roleRef"], binding["kind"] == "RoleBinding"
    yield from one_of(role, "roleRef", "apiGroup", (RBAC_GROUP,))
    yield from one_of(role, "roleRef", "kind", ("Role", "ClusterRole") if is_namespaced else ("ClusterRole",))
    yield from named(role, "roleRef", "name", syntax.path_segment)
    for subject, path in entries(binding, "", "subjects"):
        yield from present(subject, path, "name")
        yield from one_of(subject, path, "kind", ("ServiceAccount", "User", "Group"))
        if subject["kind"] == "ServiceAccount":
            yield from spelt(subject, path, "name", syntax.dns_subdomain) if subject["name"] else ()
            yield from one_of(subject, path, "apiGroup", ("",))
            yield from () if is_namespaced else present(subject, path, "namespace")
        elif subject["kind"] in ("User", "Group"):
            yield from one_of(subject, path, "apiGroup", (RBAC_GROUP,))


def _binding_change_errors(new: Object, old: Object) -> Errors:
    if new["roleRef"] != old["roleRef"]:
        yield invalid("roleRef", new["roleRef"], "cannot change roleRef")


def _client_errors(client: Object, path: str) -> Errors:
    if ("url" in client) == ("service" in client):
        yield required(path, "exactly one of url or service is required")
    elif "service" in client:
        yield from present(client["service"], f"{path}.service", "name", detail="service name is required")
        yield from present(client["service"], f"{path}.service", "namespace", detail="service namespace is required")
        why = "port is not valid: must be between 1 and 65535, inclusive"
        yield from between(client["service"], f"{path}.service", "port", 1, 65535, why)
    elif not client["url"].startswith("https://"):
        scheme = client["url"].partition(":")[0] if ":" in client["url"] else ""
        yield invalid(
            f"{path}.url", scheme, "'https' is the only allowed URL scheme; desired format: https://host[/path]"
        )


def _webhook_errors(configuration: Object) -> Errors:
    names: set[str] = set()
    for webhook, path in entries(configuration, "", "webhooks"):
        yield from named(webhook, path, "name", syntax.dns_subdomain)
        if webhook["name"] and webhook["name"].count(".") < 2:
            yield invalid(
                f"{path}.name", webhook["name"], "should be a domain with at least three segments separated by dots"
            )
        yield from repeated(names, webhook["name"], f"{path}.name") if webhook["name"] else ()
        for rule, place in entries(webhook, path, "rules"):
            yield from present(rule, place, "operations", "apiGroups", "apiVersions", "resources")
            yield from (
                unsupported(at, name, _OPERATIONS)
                for name, at in entries(rule, place, "operations")
                if name not in _OPERATIONS
            )
            yield from one_of(rule, place, "scope", ("*", "Cluster", "Namespaced"))
        yield from one_of(webhook, path, "failurePolicy", ("Fail", "Ignore"))
        yield from one_of(webhook, path, "matchPolicy", ("Equivalent", "Exact"))
        if webhook.get("sideEffects") is None:
            yield required(f"{path}.sideEffects", "must specify one of None, NoneOnDryRun")
        yield from one_of(webhook, path, "sideEffects", ("None", "NoneOnDryRun"))
        yield from between(webhook, path, "timeoutSeconds", 1, 30, "the timeout value must be between 1 and 30 seconds")
        yield from one_of(webhook, path, "reinvocationPolicy", ("IfNeeded", "Never"))
        for name in ("namespaceSelector", "objectSelector"):
            yield from within(webhook, path, name, label_selector_errors)
        yield from _client_errors(webhook["clientConfig"], f"{path}.clientConfig")
        yield from present(webhook, path, "admissionReviewVersions", detail="must specify one of v1, v1beta1")


RULES = {
    **{f"{kind}s.{RBAC_GROUP}": Rules(_role_errors) for kind in ("role", "clusterrole")},
    **{
        f"{kind}bindings.{RBAC_GROUP}": Rules(_binding_errors, _binding_change_errors)
        for kind in ("role", "clusterrole")
    },
    "mutatingwebhookconfigurations.admissionregistration.k8s.io": Rules(_webhook_errors),
    "validatingwebhookconfigurations.admissionregistration.k8s.io": Rules(_webhook_errors),
}
