"""OpenAPI v3: one document for each group version."""

from collections.abc import Sequence

from kubesim.apiserver.openapi.definitions import definitions
from kubesim.apiserver.openapi.paths import info, operations
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.objects import Object


def document(strategies: Sequence[Strategy]) -> Object:
    paths: Object = {}
    for path, method, parameters, patch_types, common in operations(strategies):
        query = [{"name": name, "in": "query", "schema": {"type": "string"}} for name in parameters]
        operation = paths.setdefault(path, {})[method] = {**common, "parameters": query}
        if patch_types:
            operation["requestBody"] = {"content": {each: {"schema": {"type": "object"}} for each in patch_types}}
    return {"openapi": "3.0.0", "info": info(), "paths": paths, "components": {"schemas": definitions(strategies)}}
