"""The operations of each resource. Clients look in them for a kind's patch formats and query parameters."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kubesim.apiserver.openapi.definitions import GVK, gvk
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object
from kubesim.kube.schema import table

WRITE_PARAMETERS = ("dryRun", "fieldManager", "fieldValidation")
# Each verb's method, whether its path names one object, and its query parameters.
_VERBS = {
    "list": ("get", False, ("continue", "fieldSelector", "labelSelector", "resourceVersion")),
    "create": ("post", False, WRITE_PARAMETERS),
    "deletecollection": ("delete", False, ("dryRun", "fieldSelector", "labelSelector")),
    "get": ("get", True, ()),
    "update": ("put", True, WRITE_PARAMETERS),
    "patch": ("patch", True, WRITE_PARAMETERS),
    "delete": ("delete", True, ("dryRun", "propagationPolicy")),
}


class Operation(NamedTuple):
    path: str
    method: str
    parameters: tuple[str, ...]
    patch_types: tuple[str, ...]
    common: Object  # what both versions of OpenAPI write alike


def info() -> Object:
    return {"title": "Kubernetes", "version": table()["version"]}


def operations(strategies: Iterable[Strategy]) -> Iterator[Operation]:
    for strategy in strategies:
        for subresource, entry in strategy.discovery.items():
            for verb in entry["verbs"]:
                if verb in _VERBS:
                    method, named, parameters = _VERBS[verb]
                    path = strategy.resource.path("{namespace}", "{name}" if named or subresource else "", subresource)
                    common = {
                        "responses": {"200": {"description": "OK"}},
                        "x-kubernetes-action": verb if verb in ("list", "deletecollection") else method,
                        GVK: gvk(*strategy.kind_at(subresource)),
                    }
                    yield Operation(path, method, parameters, strategy.patch_types if verb == "patch" else (), common)
