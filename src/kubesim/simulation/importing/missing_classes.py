"""Recreates the classes that pods show must have existed. Without them, a workload could not replace a lost pod."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from kubesim.apiserver.registry import Registry
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.resources import PRIORITY_CLASSES, RUNTIME_CLASSES, Resource
from kubesim.simulation.importing.manifests import apply_manifest
from kubesim.simulation.sources.items import Item


class MissingClasses:
    def __init__(self) -> None:
        self._named: dict[tuple[Resource, str], Object] = {}

    def see(self, pod: Object) -> None:
        spec = pod["spec"]
        if (name := spec.get("priorityClassName")) and "priority" in spec:
            policy = spec.get("preemptionPolicy")
            self._named[PRIORITY_CLASSES, name] = {"value": spec["priority"], "preemptionPolicy": policy}
        if name := spec.get("runtimeClassName"):
            overhead = {"podFixed": spec["overhead"]} if "overhead" in spec else None
            self._named[RUNTIME_CLASSES, name] = {"handler": "unknown", "overhead": overhead}

    def recreate(self, registry: Registry, manifests: Iterable[Item]) -> Iterator[tuple[Resource, str]]:
        """Yields those it made. `manifests` are yet to be applied."""
        coming = {(item.obj["kind"], str(item.obj["metadata"].get("name"))) for item in manifests}
        for (resource, name), fields in self._named.items():
            if (resource.kind, name) not in coming and not registry.store.get(resource.name, ("", name)):
                with suppress(ApiError):  # A name or value that 1.34 refuses. Its workloads will report FailedCreate.
                    apply_manifest(registry, registry.catalog[resource], {"metadata": {"name": name}, **fields})
                    yield resource, name
