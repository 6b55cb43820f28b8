"""Pods: what only they must satisfy, and what an update may change."""

import orjson

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    INT32_MAX,
    Errors,
    Rules,
    amounts,
    between,
    entries,
    forbidden,
    invalid,
    repeated,
    spelt,
    without,
)
from kubesim.apiserver.validation.placement import REQUIRED
from kubesim.apiserver.validation.pod_spec import pod_annotation_errors, spec_errors, template_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError, quoted
from kubesim.kube.names import MIRROR_POD
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.pod_resources import is_sidecar

_LISTS = ("containers", "initContainers")
_UPDATABLE = (
    "`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,"
    "`spec.tolerations` (only additions to existing tolerations),"
    "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"
)
_STANDARD_CONDITIONS = {"PodScheduled", "Ready", "Initialized"}
_NOT_NEGATIVE = "must be a non-negative integer"
_MAX_REMEMBERED, _LONGEST_REMEMBERED = 512, 8192
_RESIZABLE = ("cpu", "memory")
_sound_specs: set[bytes] = set()  # Pods that differ in their metadata often have the same spec.


def _pod_errors(pod: Object) -> Errors:
    spec = pod["spec"]
    if annotations := pod["metadata"].get("annotations"):
        yield from pod_annotation_errors(annotations, "metadata.annotations", spec)
    if (text := orjson.dumps(spec)) not in _sound_specs:
        yield from (problems := list(_pod_spec_errors(spec)))
        if not problems and len(text) <= _LONGEST_REMEMBERED:
            if len(_sound_specs) >= _MAX_REMEMBERED:
                _sound_specs.clear()
            _sound_specs.add(bytes(memoryview(text)))


def _pod_spec_errors(spec: Object) -> Errors:
    yield from spec_errors(spec, "spec", of_pod=True)
    for name in _LISTS:
        for index, container in enumerate(spec.get(name) or ()):
            if (image := container.get("image", "")) != image.strip():
                yield invalid(f"spec.{name}[{index}].image", image, "must not have leading or trailing whitespace")


def _creation_errors(pod: Object) -> Errors:
    spec = pod["spec"]
    if "ephemeralContainers" in spec:
        yield forbidden("spec.ephemeralContainers", "cannot be set on create")
    if "nodeName" in spec and "schedulingGates" in spec:
        yield forbidden("spec.nodeName", "cannot be set until all schedulingGates have been cleared")


def _change_errors(new: Object, old: Object) -> Errors:
    spec, before = new["spec"], old["spec"]
    if annotations_of(new).get(MIRROR_POD) != annotations_of(old).get(MIRROR_POD):
        action = "remove or update" if MIRROR_POD in annotations_of(old) else "add"
        yield forbidden(f"metadata.annotations[{MIRROR_POD}]", f"may not {action} mirror pod annotation")
    if spec == before:
        return
    for name in _LISTS:
        if len(spec.get(name) or ()) != len(before.get(name) or ()):
            yield forbidden(f"spec.{name}", "pod updates may not add or remove containers")
            return
    deadline, earlier = spec.get("activeDeadlineSeconds"), before.get("activeDeadlineSeconds")
    if deadline is not None and not 0 <= deadline <= INT32_MAX:
        yield from between(spec, "spec", "activeDeadlineSeconds", 0, INT32_MAX)
        return
    if earlier is not None and deadline is None:
        yield invalid("spec.activeDeadlineSeconds", None, "must not update from a positive integer to nil value")
    elif earlier is not None and deadline > earlier:
        yield invalid("spec.activeDeadlineSeconds", deadline, "must be less than or equal to previous value")
        return
    kept = [without(toleration, "tolerationSeconds") for toleration in spec.get("tolerations", ())]
    if any(without(toleration, "tolerationSeconds") not in kept for toleration in before.get("tolerations", ())):
        yield forbidden("spec.tolerations", "existing toleration can not be modified except its tolerationSeconds")
    gates = before.get("schedulingGates", ())
    for gate, place in entries(spec, "spec", "schedulingGates"):
        if gate not in gates:
            why = f"only deletion is allowed, but found new scheduling gate '{gate['name']}'"
            yield forbidden(f"{place}.name", why)
    if gates:
        yield from _narrowing_errors(spec, before)
    if _fixed_part(spec, is_gated=bool(gates)) != _fixed_part(before, is_gated=bool(gates)):
        yield forbidden("spec", f"pod updates may not change fields other than {_UPDATABLE}")


def _by_amount(container: Object, *ignored: str) -> Object:
    """The container with its resources as numbers, so that 1Gi equals 1024Mi."""
    resources = container["resources"]
    sides = {side: without(amounts(resources.get(side)), *ignored) for side in ("requests", "limits")}
    return {**container, "resources": {**resources, **sides}}


def _fixed_part(spec: Object, *, is_gated: bool) -> Object:
    fixed = without(spec, "activeDeadlineSeconds", "tolerations", "schedulingGates")
    for name in _LISTS:
        fixed[name] = [without(_by_amount(container), "image") for container in spec.get(name) or ()]
    if is_gated:
        fixed.update(nodeSelector=None, affinity=without(spec.get("affinity", {}), "nodeAffinity"))
    return fixed


def _narrowing_errors(spec: Object, before: Object) -> Errors:
    """While a pod is gated, the nodes it may go to can be narrowed."""
    if not before.get("nodeSelector", {}).items() <= spec.get("nodeSelector", {}).items():
        why = "only additions to spec.nodeSelector are allowed (no mutations or deletions)"
        yield invalid("spec.nodeSelector", spec.get("nodeSelector"), why)
    keys = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
    terms, old_terms, path = dig(spec, *keys) or [], dig(before, *keys), ".".join(("spec", *keys))
    if not old_terms:
        return
    if len(terms) != len(old_terms):
        yield invalid(path, terms or None, "no additions/deletions to non-empty NodeSelectorTerms list are allowed")
        return
    for index, (term, old_term) in enumerate(zip(terms, old_terms, strict=True)):
        if (term and not old_term) or any(term.get(name, [])[: len(kept)] != kept for name, kept in old_term.items()):
            yield invalid(f"{path}[{index}]", term, "only additions are allowed (no mutations or deletions)")


def ephemeral_change_errors(new: Object, old: Object) -> Errors:
    containers = {container["name"]: container for container in new["spec"].get("ephemeralContainers", ())}
    for container in old["spec"].get("ephemeralContainers", ()):
        if containers.get(container["name"]) != container:
            change = "changed" if container["name"] in containers else "removed"
            why = f"existing ephemeral containers {quoted(container['name'])} may not be {change}\n"
            yield forbidden("spec.ephemeralContainers", why)


def resize_errors(new: Object, old: Object, qos_class: str) -> Errors:
    spec, before = new["spec"], old["spec"]
    if MIRROR_POD in annotations_of(old):
        yield forbidden("", "static pods cannot be resized")
        return
    if "resources" in spec:
        yield forbidden("", "pods with pod-level resources cannot be resized")
        return
    if dig(before, "os", "name") == "windows":
        yield forbidden("", "windows pods cannot be resized")
    if qos_class != old["status"].get("qosClass", qos_class):
        yield invalid("spec", qos_class, "Pod QOS Class may not change as a result of resizing")
    running = [status for status in old["status"].get("containerStatuses", ()) if "running" in status["state"]]
    if running and "resources" not in running[0]:
        yield forbidden("spec", "Pod running on node without support for resize")
    for name in _LISTS:
        containers, earlier = spec.get(name) or [], before.get(name) or []
        if len(containers) != len(earlier):
            yield forbidden(f"spec.{name}", "containers may not be added or removed on resize")
            return
        for index, (container, was) in enumerate(zip(containers, earlier, strict=True)):
            yield from _container_resize_errors(container, was, f"spec.{name}[{index}]")


def _container_resize_errors(container: Object, was: Object, path: str) -> Errors:
    if container["name"] != was["name"]:
        yield forbidden(f"{path}.name", "containers may not be renamed or reordered on resize")
    elif path.startswith("spec.init") and not is_sidecar(was):
        if _by_amount(container) != _by_amount(was):
            yield forbidden("spec", "resources for non-sidecar init containers are immutable")
    else:
        for side in ("requests", "limits"):
            if was["resources"].get(side, {}).keys() - container["resources"].get(side, {}).keys():
                yield forbidden(f"{path}.resources.{side}", f"resource {side} cannot be removed")
        if _by_amount(container, *_RESIZABLE)["resources"] != _by_amount(was, *_RESIZABLE)["resources"]:
            yield forbidden("spec", "only cpu and memory resources are mutable")


def _status_errors(new: Object, old: Object) -> Errors:
    status, before = new["status"], old["status"]
    for index, condition in enumerate(status.get("conditions", ())):
        if condition["type"] not in _STANDARD_CONDITIONS and syntax.qualified_name(condition["type"]):
            yield from spelling_errors(f"status.conditions[{index}].Type", condition["type"], syntax.qualified_name)
        if condition.get("observedGeneration", 0) < 0:
            yield invalid(
                f"status.conditions[{index}].observedGeneration", condition["observedGeneration"], _NOT_NEGATIVE
            )
    if "resourceClaimStatuses" in status:
        yield from _claim_status_errors(status, old["spec"])
    if "nominatedNodeName" in status and status["nominatedNodeName"] != before.get("nominatedNodeName"):
        yield from spelt(status, "status", "nominatedNodeName", syntax.dns_subdomain)
    if status.get("observedGeneration", 0) < 0:
        yield invalid("status.observedGeneration", status["observedGeneration"], _NOT_NEGATIVE)
    if "qosClass" in before and status["qosClass"] != before["qosClass"]:
        yield FieldError.immutable("status.qosClass", status["qosClass"])
    if "containerStatuses" in before:
        yield from _revival_errors(status, before, old["spec"]["restartPolicy"])
    for name in ("podIPs", "hostIPs"):
        if name in status and status[name] != before.get(name):
            yield from _address_errors(status, name)


def _claim_status_errors(status: Object, spec: Object) -> Errors:
    known, seen = [claim["name"] for claim in spec.get("resourceClaims", ())], set[str]()
    for claim, place in entries(status, "status", "resourceClaimStatuses"):
        if claim["name"] not in known:
            yield invalid(f"{place}.name", claim["name"], "must match the name of an entry in `spec.resourceClaims`")
        yield from repeated(seen, claim["name"], f"{place}.name")
        if "resourceClaimName" in claim:
            yield from spelling_errors(f"{place}.name", claim["resourceClaimName"], syntax.dns_subdomain)


def _revival_errors(status: Object, before: Object, restart_policy: str) -> Errors:
    ended = {
        container["name"]
        for container in before["containerStatuses"]
        if (end := container["state"].get("terminated")) and (restart_policy == "Never" or end["exitCode"] == 0)
    }
    for container, place in entries(status, "status", "containerStatuses") if restart_policy != "Always" else ():
        if container["name"] in ended and "terminated" not in container["state"]:
            yield forbidden(f"{place}.state", "may not be transitioned to non-terminated state")


def _address_errors(status: Object, name: str) -> Errors:
    addresses = [entry["ip"] for entry in status[name]]
    if name == "hostIPs" and addresses[0] != status.get("hostIP"):
        yield invalid("status.hostIPs[0].ip", addresses[0], "must be equal to `hostIP`")
    for index, address in enumerate(addresses):
        for problem in spelling.address(address):
            yield invalid(f"status.{name}[{index}]", address, problem)
    if len(addresses) > len({":" in address for address in addresses}):
        yield invalid(f"status.{name}", status[name], "may specify no more than one IP for each IP family")


RULES = {
    "pods": Rules(_pod_errors, _change_errors, _status_errors, _creation_errors),
    "podtemplates": Rules(lambda obj: template_errors(obj["template"], "template")),
}
