"""Logs, exec, attach, port-forward and proxies, which need a running container. There is none."""

from dataclasses import replace

from kubesim.apiserver.registry import Handlers, Registry
from kubesim.apiserver.request import Reply, Request
from kubesim.kube.errors import ApiError, quoted

_WHAT_IS_MISSING = {
    "log": "has no logs",
    "exec": "cannot run a command",
    "attach": "has nothing to attach to",
    "portforward": "has no port to forward",
    "proxy": "has nothing to proxy to",
}


def refuse(registry: Registry, request: Request) -> Reply:
    if request.subresource == "proxy" and len(parts := request.name.split(":")) > 1:  # [scheme:]name:port
        request = replace(request, name=parts[-2])
    registry.existing(request)
    subject = f"{request.strategy.resource.kind.lower()} {quoted(request.name)}"
    raise ApiError.bad_request(f"no container runs in kubesim, so {subject} {_WHAT_IS_MISSING[request.subresource]}")


HANDLERS: Handlers = {
    ("*", subresource, verb): refuse
    for subresource in _WHAT_IS_MISSING
    for verb in ("get", "create", "update", "patch", "delete")
}
