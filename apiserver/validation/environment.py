"""A container's environment, and the downward API."""

import re
from collections.abc import Collection

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Errors,
    chosen,
    entries,
    invalid,
    named,
    required,
    spelt,
    unsupported,
    within,
)
from kubesim.apiserver.validation.quantities import COMPUTE, HUGE_PAGES
from kubesim.kube import syntax
from kubesim.kube.objects import Object

_IDENTITY = ("metadata.name", "metadata.namespace", "metadata.uid")
_MAPS = ("metadata.annotations", "metadata.labels")
_ADDRESSES = ("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
_VARIABLE_FIELDS = (*_IDENTITY, "spec.nodeName", "spec.serviceAccountName", *_ADDRESSES)
FILE_FIELDS = (*_MAPS, *_IDENTITY)
_KNOWN_FIELDS = {*_VARIABLE_FIELDS, *_MAPS, "spec.restartPolicy", "spec.schedulerName", "status.phase", "spec.host"}
_SUBSCRIPT = re.compile(r"(.+?)\['(.*)'\]", re.DOTALL)
_RESOURCES = sorted(f"{side}.{name}" for side in ("limits", "requests") for name in COMPUTE)
_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_BYTE_RESOURCES = {"memory": "memory", "ephemeral-storage": "local ephemeral storage"}
_ONLY_ONE = "may not have more than one field specified at a time"


def field_reference_errors(reference: Object, path: str, allowed: Collection[str] = _VARIABLE_FIELDS) -> Errors:
    field, version, place = reference["fieldPath"], reference["apiVersion"], f"{path}.fieldPath"
    subscripted = _SUBSCRIPT.fullmatch(field)
    if not field:
        yield required(place)
    elif version != "v1":
        yield invalid(place, field, f"error converting fieldPath: unsupported pod version: {version}")
    elif subscripted and subscripted[1] in _MAPS:
        key = subscripted[2].lower() if subscripted[1] == "metadata.annotations" else subscripted[2]
        yield from (invalid(path, subscripted[2], problem) for problem in syntax.qualified_name(key))
    elif subscripted:
        yield invalid(place, field, f"error converting fieldPath: field label does not support subscript: {field}")
    elif field not in _KNOWN_FIELDS:
        yield invalid(place, field, f"error converting fieldPath: field label not supported: {field}")
    elif field.replace("spec.host", "spec.nodeName") not in allowed:
        yield unsupported(place, field, allowed)


def resource_reference_errors(reference: Object, path: str, *, in_volume: bool = False) -> Errors:
    resource = reference["resource"]
    side, _, name = resource.partition(".")
    is_huge = side in ("limits", "requests") and name.startswith(HUGE_PAGES)
    if in_volume and "containerName" not in reference:
        yield required(f"{path}.containerName")
    elif not is_huge:
        yield from chosen(reference, path, "resource", _RESOURCES)
    if (divisor := reference["divisor"]) == "0" or not (is_huge or resource in _RESOURCES):
        return
    if name == "cpu" and divisor not in ("1m", "1"):
        yield invalid(f"{path}.divisor", resource, "only divisor's values 1m and 1 are supported with the cpu resource")
    elif name != "cpu" and divisor not in _BYTE_DIVISORS:
        what = _BYTE_RESOURCES.get(name, "hugepages")
        why = f"only divisor's values {', '.join(_BYTE_DIVISORS)} are supported with the {what} resource"
        yield invalid(f"{path}.divisor", resource, why)


def _key_reference_errors(reference: Object, path: str) -> Errors:
    yield from spelling_errors(f"{path}.name", reference.get("name", ""), syntax.dns_subdomain)
    yield from named(reference, path, "key", spelling.config_key)


def variable_errors(variable: Object, path: str) -> Errors:
    yield from named(variable, path, "name", spelling.variable_name)
    if (source := variable.get("valueFrom")) is None:
        return
    path = f"{path}.valueFrom"
    yield from within(source, path, "fieldRef", field_reference_errors)
    yield from within(source, path, "resourceFieldRef", resource_reference_errors)
    yield from within(source, path, "configMapKeyRef", _key_reference_errors)
    yield from within(source, path, "secretKeyRef", _key_reference_errors)
    if not source:
        yield invalid(
            path, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"
        )
    elif "value" in variable:
        yield invalid(path, "", "may not be specified when `value` is not empty")
    elif len(source) > 1:
        yield invalid(path, "", _ONLY_ONE)


def source_errors(container: Object, path: str) -> Errors:
    for source, place in entries(container, path, "envFrom"):
        yield from spelt(source, place, "prefix", spelling.variable_name)
        kinds = [kind for kind in ("configMapRef", "secretRef") if kind in source]
        for kind in kinds:
            yield from named(source[kind], f"{place}.{kind}", "name", syntax.as_prefix(syntax.dns_subdomain))
        if len(kinds) != 1:
            yield invalid(
                f"{path}.envFrom", "", _ONLY_ONE if kinds else "must specify one of: `configMapRef` or `secretRef`"
            )
