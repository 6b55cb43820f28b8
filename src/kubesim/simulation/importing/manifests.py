"""Plain manifests, admitted as `kubectl apply` would admit them."""

from kubesim.apiserver.registry import Registry
from kubesim.apiserver.request import Request
from kubesim.apiserver.store import Record
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object
from kubesim.kube.writes import MERGE_PATCH, STRATEGIC_PATCH

MANAGER = "kubesim-import"
# What admission reads goes in before what it admits, so that the order of the files does not matter.
_FIRST = ("CustomResourceDefinition", "Namespace", "PriorityClass", "RuntimeClass", "StorageClass", "LimitRange")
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
        request.body = {**manifest, "metadata": metadata}
    content = registry.handle(request).content
    return content if isinstance(content, Record) else None, content is not existing
