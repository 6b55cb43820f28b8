"""Binding a pod to a node."""

from dataclasses import replace
from functools import lru_cache

from kubesim.apiserver.intake import read_as
from kubesim.apiserver.metadata import annotation_errors
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.request import Reply, Request, success
from kubesim.kube.errors import ApiError, FieldError, quoted
from kubesim.kube.objects import Object, is_terminating, with_condition
from kubesim.kube.resources import PODS

_SCHEDULED = {"type": "PodScheduled", "status": "True", "lastProbeTime": None}
_BOUND = Reply(201, success(code=201))


def bind(registry: Registry, request: Request) -> Reply:
    binding = request.body if request.finished else read_as(request, request.body, "v1", "core.v1.Binding")
    name, target = binding["metadata"].get("name", ""), binding["target"]
    if not request.subresource:
        request = replace(request, strategy=registry.catalog[PODS], name=name, subresource="binding")
    if name != request.name:
        raise ApiError.bad_request("name in URL does not match name in Binding object")
    if target.get("kind", "Node") != "Node":
        raise ApiError.invalid(
            "", "Binding", name, [FieldError.unsupported("target.kind", target["kind"], ["Node", "<empty>"])]
        )
    if "name" not in target:
        raise ApiError.invalid("", "Binding", name, [FieldError.required("target.name")])

    old = registry.existing(request).obj
    if obstacle := _obstacle(old, binding["metadata"]):
        raise ApiError.conflict(PODS._replace(plural="pods/binding"), name, obstacle)
    pod = {**old, "metadata": old["metadata"].copy()}
    if annotations := binding["metadata"].get("annotations"):
        pod["metadata"]["annotations"] = {**old["metadata"].get("annotations", {}), **annotations}
        if problems := list(annotation_errors("metadata.annotations", pod["metadata"]["annotations"])):
            raise ApiError.invalid("", "Binding", name, problems)
    pod["spec"] = {**old["spec"], "nodeName": target["name"]}
    earlier, now = old["status"].get("conditions"), registry.now()
    conditions = with_condition(earlier, _SCHEDULED, now) if earlier else _only_scheduled(now)
    pod["status"] = {**old["status"], "conditions": conditions}
    registry.save(request, pod, old)
    return _BOUND


@lru_cache(maxsize=1)
def _only_scheduled(now: str) -> list[Object]:
    return with_condition(None, _SCHEDULED, now)


def _obstacle(pod: Object, expected: Object) -> str | None:
    name = pod["metadata"]["name"]
    for field, label in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
        if expected.get(field, stored := pod["metadata"][field]) != stored:
            return f"Precondition failed: {label} in precondition: {expected[field]}, {label} in object meta: {stored}"
    if is_terminating(pod):
        return f"pod {name} is being deleted, cannot be assigned to a host"
    if node := pod["spec"].get("nodeName"):
        return f"pod {name} is already assigned to node {quoted(node)}"
    if "schedulingGates" in pod["spec"]:
        return f"pod {name} has non-empty .spec.schedulingGates"
    return None
