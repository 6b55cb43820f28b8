"""Plain manifests, admitted as `kubectl apply` would admit them."""

from collections.abc import Iterable

from kubesim.apiserver.record import Record
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.request import Request
from kubesim.apiserver.strategy import Strategy
from kubesim.kube import syntax
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import NAMESPACES, SERVICES
from kubesim.kube.writes import MERGE_PATCH, STRATEGIC_PATCH
from kubesim.simulation.sources.items import NOTE_KIND, Item

MANAGER = "kubesim-import"
# What admission reads goes in before what it admits, so that the order of the files does not matter.
_FIRST = ("CustomResourceDefinition", "Namespace", "PriorityClass", "RuntimeClass", "StorageClass", "LimitRange")
_SERVER_SET = ("uid", "resourceVersion", "managedFields")
_WHOLE = {"$patch": "replace"}
_LAST = ("PersistentVolumeClaim", "Pod")


def admission_order(kind: str) -> int:
    return _FIRST.index(kind) if kind in _FIRST else len(_FIRST) + (1 + _LAST.index(kind) if kind in _LAST else 0)


def namespace_for(strategy: Strategy, manifest: Object) -> str:
    return str(manifest["metadata"].get("namespace") or "default") if strategy.resource.namespaced else ""


def apply_manifest(registry: Registry, strategy: Strategy, manifest: Object) -> tuple[Record | None, bool]:
    """The object as stored, and whether this changed it. Raises ApiError; a misspelt field is one."""
    namespace, name = namespace_for(strategy, manifest), str(manifest["metadata"].get("name") or "")
    request = Request("create", strategy, namespace, "", manifest, manager=MANAGER, field_validation="Strict")
    if existing := registry.store.get(strategy.storage, (namespace, name)):
        request.verb, request.name = "patch", name
        request.patch_type = STRATEGIC_PATCH if strategy.is_builtin else MERGE_PATCH
        metadata = {key: value for key, value in manifest["metadata"].items() if value is not None}
        request.body = {**(_as_change(manifest) if strategy.is_builtin else manifest), "metadata": metadata}
    content = registry.handle(request).content
    return content if isinstance(content, Record) else None, content is not existing


def _as_change(manifest: Object) -> Object:
    """A plain merge would keep the container or the selector that the manifest has dropped, and confuse equal ports."""
    if not isinstance(spec := manifest.get("spec"), dict):
        return manifest
    if manifest.get("kind") == SERVICES.kind and isinstance(ports := spec.get("ports"), list) and _WHOLE not in ports:
        return {**manifest, "spec": {**spec, "ports": [*ports, _WHOLE]}}
    if not (spec.get("selector") and isinstance(dig(spec, "template", "spec"), dict)):
        return manifest  # No workload, or a part of one, which can only be meant as a patch.
    # The replicas may be an autoscaler's, and the template's annotations those of `kubectl rollout restart`.
    template = {**spec["template"], "spec": {**spec["template"]["spec"], **_WHOLE}}
    whole = {key: {**spec[key], **_WHOLE} for key in ("strategy", "updateStrategy") if isinstance(spec.get(key), dict)}
    return {**manifest, "spec": {**spec, **whole, "template": template}}


def ensure_namespace(registry: Registry, name: str) -> bool:
    """True if it had to be created."""
    if not name or registry.store.get(NAMESPACES.name, ("", name)) or syntax.dns_label(name):
        return False
    apply_manifest(registry, registry.catalog[NAMESPACES], {"metadata": {"name": name}})
    return True


def strategy_of(registry: Registry, manifest: Object) -> Strategy:
    if not isinstance(manifest.get("metadata"), dict):
        raise ApiError.bad_request(f"the {manifest['kind']} has no metadata")
    if strategy := registry.catalog.for_kind(manifest["apiVersion"], manifest["kind"]):
        return strategy
    raise ApiError(404, "NotFound", f"no kind {manifest['kind']} is served in {manifest['apiVersion']}")


def as_manifest(obj: Object) -> Object:
    return {**obj, "metadata": {key: value for key, value in obj["metadata"].items() if key not in _SERVER_SET}}


def apply_all(registry: Registry, items: Iterable[Item]) -> list[Record]:
    """Treats even an object from a cluster as a manifest. If one is refused, none is applied."""
    applied = []
    manifests = sorted(
        (item for item in items if item.obj["kind"] != NOTE_KIND), key=lambda i: admission_order(i.obj["kind"])
    )
    with registry.store.transaction():
        for obj, origin, _ in manifests:
            try:
                strategy = strategy_of(registry, obj)
                ensure_namespace(registry, namespace_for(strategy, obj))
                record, _changed = apply_manifest(registry, strategy, as_manifest(obj))
            except ApiError as error:
                raise ApiError(error.code, error.reason, f"{origin}: {error.message}", error.details) from None
            applied += [record] if record else []
    return applied
