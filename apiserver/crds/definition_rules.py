"""What a CustomResourceDefinition must be."""

from collections.abc import Callable
from typing import Any

from kubesim.apiserver.crds.keywords import field_schema, schema_of
from kubesim.apiserver.crds.schema_rules import schema_errors
from kubesim.apiserver.crds.value_rules import Errors
from kubesim.apiserver.metadata import spelling_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, annotations_of, condition_of

APPROVAL = "api-approved.kubernetes.io"
_APPROVAL_RULE = "https://github.com/kubernetes/enhancements/pull/1111"
_COLUMN_TYPES = ("boolean", "date", "integer", "number", "string")
_SCALE_PATHS = {
    "specReplicasPath": (".spec.",),
    "statusReplicasPath": (".status.",),
    "labelSelectorPath": (".spec.", ".status."),
}


def is_protected(group: str) -> bool:
    return f".{group}".endswith((".k8s.io", ".kubernetes.io"))


def definition_errors(crd: Object) -> Errors:
    spec, name = crd["spec"], crd["metadata"].get("name")
    if name and name != f"{spec['names']['plural']}.{spec['group']}":
        yield FieldError.invalid("metadata.name", name, 'must be spec.names.plural+"."+spec.group')
    yield from _group_errors(spec["group"], annotations_of(crd).get(APPROVAL, ""))
    yield from _choice_errors("spec.scope", spec["scope"], ("Cluster", "Namespaced"))
    yield from _name_errors(spec["names"])
    yield from _version_errors(spec["versions"] or [])
    yield from stored_version_errors(crd)
    conversion = spec["conversion"]
    yield from _choice_errors("spec.conversion.strategy", conversion["strategy"], ("None", "Webhook"))
    if (conversion["strategy"] == "Webhook") != ("clientConfig" in conversion.get("webhook", {})):
        place = "spec.conversion.webhookClientConfig"
        if conversion["strategy"] == "Webhook":
            yield FieldError.required(place, "required when strategy is set to Webhook")
        else:
            yield FieldError.forbidden(place, "should not be set when strategy is not set to Webhook")
    if conversion["strategy"] == "Webhook" and not conversion.get("webhook", {}).get("conversionReviewVersions"):
        yield FieldError.required("spec.conversion.conversionReviewVersions")
    if spec.get("preserveUnknownFields"):
        why = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead"
        yield FieldError.invalid("spec.preserveUnknownFields", True, why)


def change_errors(new: Object, old: Object) -> Errors:
    fixed = [("group", new["spec"], old["spec"]), ("names.plural", new["spec"]["names"], old["spec"]["names"])]
    if (condition_of(old, "Established") or {}).get("status") != "False":
        fixed += [("scope", new["spec"], old["spec"]), ("names.kind", new["spec"]["names"], old["spec"]["names"])]
    for path, after, before in fixed:
        if after[key := path.rpartition(".")[2]] != before[key]:
            yield FieldError.immutable(f"spec.{path}", after[key])


def stored_version_errors(crd: Object) -> Errors:
    stored, versions = crd["status"].get("storedVersions") or [], crd["spec"]["versions"] or []
    if not stored:
        yield FieldError.invalid("status.storedVersions", None, "must have at least one stored version")
    for version in versions if stored else ():
        if version["storage"] and version["name"] not in stored:
            yield FieldError.invalid(
                "status.storedVersions", stored, f"must have the storage version {version['name']}"
            )
    for index, name in enumerate(stored):
        if all(version["name"] != name for version in versions):
            why = f"missing from spec.versions; {name} was previously a storage version, and must remain there"
            yield FieldError.invalid(f"status.storedVersions[{index}]", name, why)


def _choice_errors(path: str, value: str, choices: tuple[str, ...]) -> Errors:
    if value not in choices:
        yield FieldError.unsupported(path, value, choices) if value else FieldError.required(path)


def _group_errors(group: str, approval: str) -> Errors:
    if not group:
        yield FieldError.required("spec.group")
    elif problems := spelling_errors("spec.group", group, syntax.dns_subdomain):
        yield from problems
    elif "." not in group:
        yield FieldError.invalid("spec.group", group, "should be a domain with at least one dot")
    place, rule = f"metadata.annotations[{APPROVAL}]", f'protected groups must have approval annotation "{APPROVAL}"'
    if is_protected(group) and not approval:
        yield FieldError.required(place, f"{rule}, see {_APPROVAL_RULE}")
    elif is_protected(group) and not approval.startswith("unapproved") and "://" not in approval:
        why = f'{rule} with either a URL or a reason starting with "unapproved", see {_APPROVAL_RULE}'
        yield FieldError.invalid(place, approval, why)


def _name_errors(names: Object) -> Errors:
    for field in ("plural", "singular", "kind", "listKind"):
        if not (name := names.get(field)):
            yield FieldError.required(f"spec.names.{field}")
        for problem in syntax.dns_1035_label(name.lower() if field in ("kind", "listKind") else name) if name else ():
            yield FieldError.invalid(f"spec.names.{field}", name, problem)
    for field in ("shortNames", "categories"):
        for index, name in enumerate(names.get(field, ())):
            yield from spelling_errors(f"spec.names.{field}[{index}]", name, syntax.dns_1035_label)
    if names["kind"] == names.get("listKind"):
        yield FieldError.invalid("spec.names.listKind", names["kind"], "kind and listKind may not be the same")


def _version_errors(versions: list[Object]) -> Errors:
    names = [version["name"] for version in versions]
    for index, version in enumerate(versions):
        yield from spelling_errors(f"spec.versions[{index}].name", version["name"], syntax.dns_1035_label)
        if "openAPIV3Schema" not in version.get("schema", {}):
            yield FieldError.required(f"spec.versions[{index}].schema.openAPIV3Schema")
    if names:
        yield from spelling_errors("spec.version", names[0], syntax.dns_1035_label)
    if len(set(names)) < len(names):
        yield FieldError.invalid("spec.versions", names, "must contain unique version names")
    if sum(version["storage"] for version in versions) != 1:
        yield FieldError.invalid("spec.versions", names, "must have exactly one version marked as storage version")
    for part, (shared_name, check) in _PARTS.items():
        # Kubernetes reports on a part that all versions have alike only once, and under the name that it had of old.
        alike = all(version.get(part) == versions[0].get(part) for version in versions)
        for index, version in enumerate(versions[:1] if alike else versions):
            if part in version:
                yield from check(
                    version[part], f"spec.{shared_name if alike else f'versions[{index}].{part}'}", version
                )


def _schema_errors(holder: Object, path: str, _: Object) -> Errors:
    if "openAPIV3Schema" in holder:
        yield from schema_errors(holder["openAPIV3Schema"], f"{path}.openAPIV3Schema")


def _scale_errors(subresources: Object, path: str, _: Object) -> Errors:
    for field, roots in _SCALE_PATHS.items() if "scale" in subresources else ():
        if not (given := subresources["scale"].get(field)) and field != "labelSelectorPath":
            yield FieldError.required(f"{path}.scale.{field}")
        elif given and not given.startswith(roots):
            why = f"should be a json path under {' or '.join(root[:-1] for root in roots)}"
            yield FieldError.invalid(f"{path}.scale.{field}", given, why)


def _column_errors(columns: list[Object], path: str, _: Object) -> Errors:
    for index, column in enumerate(columns):
        if not column["name"]:
            yield FieldError.required(f"{path}[{index}].name")
        if column["type"] not in _COLUMN_TYPES:
            place, why = f"{path}[{index}].type", f"must be one of {','.join(_COLUMN_TYPES)}"
            yield FieldError.invalid(place, column["type"], why) if column["type"] else FieldError.required(place, why)
        if not column["jsonPath"]:
            yield FieldError.required(f"{path}[{index}].JSONPath")
        elif not column["jsonPath"].startswith("."):
            why = "must be a simple json path starting with ."
            yield FieldError.invalid(f"{path}[{index}].JSONPath", column["jsonPath"], why)


def _selectable_errors(fields: list[Object], path: str, version: Object) -> Errors:
    for index, field in enumerate(fields):
        schema, (root, *steps) = schema_of(version), field["jsonPath"].split(".")
        for step in steps:
            schema = field_schema(schema, step) or {}
        if root or steps[:1] == ["metadata"] or schema.get("type") not in ("string", "boolean", "integer"):
            why = "must point to a field of type string, boolean or integer, outside metadata"
            yield FieldError.invalid(f"{path}[{index}].jsonPath", field["jsonPath"], why)


_PARTS: dict[str, tuple[str, Callable[[Any, str, Object], Errors]]] = {
    "schema": ("validation", _schema_errors),
    "subresources": ("subresources", _scale_errors),
    "additionalPrinterColumns": ("additionalPrinterColumns", _column_errors),
    "selectableFields": ("selectableFields", _selectable_errors),
}
