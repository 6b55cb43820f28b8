"""resource.k8s.io. CEL expressions are not compiled."""

import re

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Check,
    Errors,
    Rules,
    between,
    each,
    entries,
    forbidden,
    invalid,
    named,
    no_longer,
    one_of,
    present,
    repeated,
    required,
    spelt,
    unchanged,
)
from kubesim.apiserver.validation.pod_spec import template_metadata_errors
from kubesim.apiserver.validation.selectors import node_selector_errors
from kubesim.apiserver.validation.volume_sources import driver_name_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, is_terminating

MAX_ITEMS = 32

_VERSION = re.compile(r"(?:(?:0|[1-9][0-9]*)\.){2}(?:0|[1-9][0-9]*)(?:-[-.0-9A-Za-z]+)?(?:\+[-.0-9A-Za-z]+)?")
_UNKNOWN_REQUEST = (
    "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'"
)
_NODE_CHOICES = ("nodeName", "nodeSelector", "allNodes")


def _limited(owner: Object, path: str, name: str, check: Check, limit: int = MAX_ITEMS) -> Errors:
    yield from each(owner, path, name, check)
    if len(owner.get(name) or ()) > limit:
        yield FieldError.too_long(f"{path}.{name}", limit)


def _named_set(owner: Object, path: str, name: str, check: Check, limit: int = MAX_ITEMS) -> Errors:
    yield from _limited(owner, path, name, check, limit)
    names: set[str] = set()
    for item, place in entries(owner, path, name):
        yield from spelt(item, place, "name", syntax.dns_label)
        yield from repeated(names, item["name"], f"{place}.name")


def _selector_errors(selector: Object, path: str) -> Errors:
    yield from present(selector, path, "cel")
    yield from no_longer(selector.get("cel", {}), f"{path}.cel", "expression", 10240)


def _config_errors(config: Object, path: str) -> Errors:
    if (opaque := config.get("opaque")) is None:
        yield required(f"{path}.opaque")
        return
    yield from driver_name_errors(opaque["driver"], f"{path}.opaque.driver")
    if opaque["parameters"] is None:
        yield required(f"{path}.opaque.parameters")
    elif not isinstance(opaque["parameters"], dict):
        yield invalid(f"{path}.opaque.parameters", "<value omitted>", "parameters must be a valid JSON object")


def _wanted_errors(wanted: Object, path: str) -> Errors:
    yield from named(wanted, path, "deviceClassName", syntax.dns_subdomain)
    yield from _limited(wanted, path, "selectors", _selector_errors)
    yield from one_of(wanted, path, "allocationMode", ("All", "ExactCount"))
    if wanted["allocationMode"] == "ExactCount":
        yield from between(wanted, path, "count", 1, 2**63, "must be greater than zero")
    elif wanted["allocationMode"] == "All" and "count" in wanted:
        yield invalid(f"{path}.count", wanted["count"], "must not be specified when allocationMode is 'All'")


def _request_errors(request: Object, path: str) -> Errors:
    if "exactly" in request and "firstAvailable" in request:
        yield invalid(
            path, None, "exactly one of `exactly` or `firstAvailable` is required, but multiple fields are set"
        )
    elif "exactly" in request:
        yield from _wanted_errors(request["exactly"], f"{path}.exactly")
    elif "firstAvailable" in request:
        yield from _named_set(request, path, "firstAvailable", _wanted_errors, 8)
    else:
        yield required(path, "exactly one of `exactly` or `firstAvailable` is required")


def _attribute_name_errors(name: str, path: str) -> Errors:
    *domains, identifier = name.split("/")
    if len(domains) == 1:
        yield from (
            driver_name_errors(domains[0], path) if domains[0] else [required(path, "the domain must not be empty")]
        )
    if not identifier:
        yield required(path, "the name must not be empty" if domains else "name required")
    elif len(domains) < 2:
        yield from [FieldError.too_long(path, 32)] if len(identifier) > 32 else ()
        yield from spelling_errors(path, identifier, spelling.c_identifier)


def _request_names(spec: Object) -> set[str]:
    requests = spec["devices"]["requests"] or ()
    names = {f"{request['name']}/{sub['name']}" for request in requests for sub in request.get("firstAvailable", ())}
    return names | {request["name"] for request in requests}


def _pool_name_errors(owner: Object, path: str, name: str) -> Errors:
    yield from present(owner, path, name)
    for part in owner[name].split("/") if owner[name] else ():
        yield from spelling_errors(f"{path}.{name}", part, syntax.dns_subdomain)


def _claim_spec_errors(spec: Object, spec_path: str) -> Errors:
    devices, path = spec["devices"], f"{spec_path}.devices"
    yield from _named_set(devices, path, "requests", _request_errors)
    known = _request_names(spec)
    for part in ("constraints", "config"):
        for item, item_path in entries(devices, path, part):
            seen: set[str] = set()
            for name, place in entries(item, item_path, "requests"):
                yield from repeated(seen, name, place)
                if name not in known:
                    why = _UNKNOWN_REQUEST
                    yield invalid(place, name, why)
    yield from _limited(devices, path, "constraints", _constraint_errors)
    yield from _limited(devices, path, "config", _config_errors)


def _constraint_errors(constraint: Object, path: str) -> Errors:
    if (name := constraint.get("matchAttribute")) is None:
        yield required(f"{path}.matchAttribute")
        return
    yield from _attribute_name_errors(name, f"{path}.matchAttribute")
    if name and "/" not in name:
        yield invalid(f"{path}.matchAttribute", name, "must include a domain")


def _claim_status_errors(new: Object, old: Object) -> Errors:
    status, before = new["status"], old["status"]
    users: set[str] = set()
    for user, place in entries(status, "status", "reservedFor"):
        yield from present(user, place, "resource", "name", "uid")
        yield from repeated(users, user["uid"], f"{place}.uid")
    if users and "allocation" not in status:
        yield forbidden("status.reservedFor", "may not be specified when `allocated` is not set")
    elif is_terminating(new) and users - {user["uid"] for user in before.get("reservedFor", ())}:
        why = "new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set"
        yield forbidden("status.reservedFor", why)
    if "allocation" in status and "allocation" in before:
        yield from unchanged(status, before, "status", "allocation")
    elif "allocation" in status:
        for result, place in entries(status["allocation"]["devices"], "status.allocation.devices", "results"):
            if result["request"] not in _request_names(old["spec"]):
                yield invalid(f"{place}.request", result["request"], _UNKNOWN_REQUEST)
            yield from driver_name_errors(result["driver"], f"{place}.driver")
            yield from _pool_name_errors(result, place, "pool")
            yield from spelt(result, place, "device", syntax.dns_label)


def _template_errors(template: Object) -> Errors:
    yield from template_metadata_errors(template["spec"]["metadata"], "spec.metadata")
    yield from _claim_spec_errors(template["spec"]["spec"], "spec.spec")


def _class_errors(device_class: Object) -> Errors:
    yield from _limited(device_class["spec"], "spec", "selectors", _selector_errors)
    yield from _limited(device_class["spec"], "spec", "config", _config_errors)


def _device_errors(device: Object, path: str) -> Errors:
    attributes, capacity = device.get("attributes", {}), device.get("capacity", {})
    if (count := len(attributes) + len(capacity)) > MAX_ITEMS:
        yield invalid(path, count, f"the total number of attributes and capacities must not exceed {MAX_ITEMS}")
    for name, value in attributes.items():
        place = f"{path}.attributes[{name}]"
        yield from _attribute_name_errors(name, place)
        yield from no_longer(value, place, "string", 64)
        if "version" in value and not _VERSION.fullmatch(value["version"]):
            yield invalid(
                f"{place}.version", value["version"], "must be a string compatible with semver.org spec 2.0.0"
            )
        if not value:
            yield required(place, "exactly one value must be specified")
        elif len(value) > 1:
            yield invalid(place, value, "exactly one value must be specified")
    for name in capacity:
        yield from _attribute_name_errors(name, f"{path}.capacity[{name}]")


def _slice_errors(resource_slice: Object) -> Errors:
    spec, pool = resource_slice["spec"], resource_slice["spec"]["pool"]
    yield from driver_name_errors(spec["driver"], "spec.driver")
    yield from _pool_name_errors(pool, "spec.pool", "name")
    yield from between(pool, "spec.pool", "resourceSliceCount", 1, 2**63, "must be greater than zero")
    yield from between(pool, "spec.pool", "generation", 0, 2**63, "must be greater than or equal to zero")
    if spec.get("nodeName") == "":
        yield invalid("spec.nodeName", "", "must be either unset or set to a non-empty string")
    else:
        yield from spelt(spec, "spec", "nodeName", syntax.dns_subdomain)
    if "nodeSelector" in spec:
        yield from node_selector_errors(spec["nodeSelector"], "spec.nodeSelector")
        if len(terms := spec["nodeSelector"]["nodeSelectorTerms"] or ()) != 1:
            yield invalid("spec.nodeSelector.nodeSelectorTerms", terms, "must have exactly one node selector term")
    if spec.get("allNodes") is False:
        yield invalid("spec.allNodes", False, "must be either unset or set to true")
    choices = [f"`{name}`" for name in _NODE_CHOICES if spec.get(name)]
    why = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required"
    if not choices:
        yield required("spec", why)
    elif len(choices) > 1:
        yield invalid("spec", f"{{{', '.join(choices)}}}", f"{why}, but multiple fields are set")
    yield from _named_set(spec, "spec", "devices", _device_errors, 128)


def _slice_change_errors(new: Object, old: Object) -> Errors:
    yield from unchanged(new["spec"]["pool"], old["spec"]["pool"], "spec.pool", "name")
    yield from unchanged(new["spec"], old["spec"], "spec", "driver", "nodeName")


def _spec_change_errors(new: Object, old: Object) -> list[FieldError]:
    return unchanged(new, old, "", "spec")


RULES = {
    "deviceclasses.resource.k8s.io": Rules(_class_errors),
    "resourceclaims.resource.k8s.io": Rules(
        lambda claim: _claim_spec_errors(claim["spec"], "spec"), _spec_change_errors, _claim_status_errors
    ),
    "resourceclaimtemplates.resource.k8s.io": Rules(_template_errors, _spec_change_errors),
    "resourceslices.resource.k8s.io": Rules(_slice_errors, _slice_change_errors),
}
