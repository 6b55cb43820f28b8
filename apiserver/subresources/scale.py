"""The `scale` subresource: an object's replica count, seen as an autoscaling/v1 Scale."""

from kubesim.apiserver.intake import read_as
from kubesim.apiserver.patch import apply_patch
from kubesim.apiserver.record import Record
from kubesim.apiserver.registry import Handlers, Registry
from kubesim.apiserver.request import Reply, Request, Scale
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object, deep_copy, dig
from kubesim.kube.resources import REPLICATION_CONTROLLERS
from kubesim.kube.selectors import selector_from, selector_from_labels

_BUILTIN_PATHS = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
_METADATA = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")


def get(registry: Registry, request: Request) -> Reply:
    obj = request.strategy.from_storage(registry.existing(request).obj)
    if dig(obj, *_path(request, "specReplicasPath")) is None:
        path = ".".join(("", *_path(request, "specReplicasPath")))
        why = f'Internal error occurred: the spec replicas field "{path}" does not exist'
        raise ApiError(500, "InternalError", why)
    return Reply(200, Scale(_scale_of(request, obj)))


def update(registry: Registry, request: Request) -> Reply:
    return _write(registry, request, registry.existing(request), request.body)


def patch(registry: Registry, request: Request) -> Reply:
    record = registry.existing(request)
    scale = _scale_of(request, request.strategy.from_storage(record.obj))
    return _write(registry, request, record, apply_patch(request, scale))


def _write(registry: Registry, request: Request, record: Record, body: object) -> Reply:
    scale = read_as(request, body, "autoscaling/v1", "autoscaling.v1.Scale")
    # A custom resource's own validation reports a negative count.
    if (replicas := scale["spec"].get("replicas", 0)) < 0 and request.strategy.is_builtin:
        problem = FieldError.invalid("spec.replicas", replicas, "must be greater than or equal to 0")
        raise ApiError.invalid("autoscaling", "Scale", request.name, [problem])
    obj = holder = deep_copy(request.strategy.from_storage(record.obj))
    if (uid := scale["metadata"].get("uid")) and uid != obj["metadata"]["uid"]:
        why = f"Precondition failed: UID in precondition: {uid}, UID in object meta: {obj['metadata']['uid']}"
        raise ApiError.conflict(request.strategy.resource, request.name, why)
    if version := scale["metadata"].get("resourceVersion"):
        obj["metadata"]["resourceVersion"] = version
    *parents, leaf = _path(request, "specReplicasPath")
    for key in parents:
        if not isinstance(holder.get(key), dict):
            holder[key] = {}
        holder = holder[key]
    holder[leaf] = replicas
    saved = registry.supersede(request, record, obj).content
    assert isinstance(saved, Record)
    return Reply(200, Scale(_scale_of(request, request.strategy.from_storage(saved.obj))))


def _path(request: Request, name: str) -> list[str]:
    paths: Object = request.strategy.scale_paths or _BUILTIN_PATHS
    return str(paths.get(name, "")).lstrip(".").split(".")


def _scale_of(request: Request, obj: Object) -> Object:
    if not request.strategy.is_builtin:
        selector = dig(obj, *_path(request, "labelSelectorPath"))
    elif request.strategy.resource == REPLICATION_CONTROLLERS:
        selector = str(selector_from_labels(obj["spec"].get("selector")))
    else:
        selector = str(selector_from(obj["spec"]["selector"]))
    wanted, present = (dig(obj, *_path(request, name)) for name in _BUILTIN_PATHS)
    return {
        "kind": "Scale",
        "apiVersion": "autoscaling/v1",
        "metadata": {field: obj["metadata"][field] for field in _METADATA if field in obj["metadata"]},
        "spec": {"replicas": wanted} if wanted else {},
        "status": {"replicas": present or 0, **({"selector": selector} if selector else {})},
    }


HANDLERS: Handlers = {("*", "scale", "get"): get, ("*", "scale", "update"): update, ("*", "scale", "patch"): patch}
