"""Probes and lifecycle hooks."""

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Errors,
    absent,
    between,
    invalid,
    not_negative,
    one_of,
    port_number,
    present,
    required,
    spelt,
)
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

PROBES = ("livenessProbe", "readinessProbe", "startupProbe")

_ACTIONS = ("exec", "httpGet", "tcpSocket", "grpc", "sleep")
_COUNTS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")


def port_errors(owner: Object, path: str, name: str = "port") -> list[FieldError]:
    """Of a port given by number or by name."""
    is_name = isinstance(owner.get(name), str)
    return spelt(owner, path, name, spelling.port_name) if is_name else port_number(owner, path, name)


def _handler_errors(handler: Object, path: str, grace: int) -> Errors:
    if not (kinds := [kind for kind in _ACTIONS if kind in handler]):
        yield required(path, "must specify a handler type")
        return
    action, place = handler[kinds[0]], f"{path}.{kinds[0]}"
    if kinds[0] == "exec":
        yield from present(action, place, "command")
    elif kinds[0] == "sleep" and not 0 <= action["seconds"] <= grace:
        why = f"must be non-negative and less than terminationGracePeriodSeconds ({grace})"
        yield invalid(place, action["seconds"], why)
    yield from port_errors(action, place)
    yield from one_of(action, place, "scheme", ("HTTP", "HTTPS"))
    for header in action.get("httpHeaders", ()):
        yield from spelling_errors(f"{place}.httpHeaders", header["name"], spelling.header_name)
    yield from absent(handler, path, *kinds[1:], detail="may not specify more than 1 handler type")


def probe_errors(container: Object, container_path: str, grace: int) -> Errors:
    for hook in ("postStart", "preStop"):
        if hook in container.get("lifecycle", ()):
            yield from _handler_errors(container["lifecycle"][hook], f"{container_path}.lifecycle.{hook}", grace)
    for kind in PROBES:
        if (probe := container.get(kind)) is None:
            continue
        path = f"{container_path}.{kind}"
        yield from _handler_errors(probe, path, grace)
        yield from not_negative(probe, path, *_COUNTS)
        if (own_grace := probe.get("terminationGracePeriodSeconds")) is not None:
            if own_grace <= 0:
                yield invalid(f"{path}.terminationGracePeriodSeconds", own_grace, "must be greater than 0")
            if kind == "readinessProbe":
                yield invalid(f"{path}.terminationGracePeriodSeconds", own_grace, "must not be set for readinessProbes")
        if kind != "readinessProbe":
            yield from between(probe, path, "successThreshold", 1, 1, "must be 1")
