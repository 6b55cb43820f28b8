"""Resource names, requests and limits."""

from functools import lru_cache

from kubesim.apiserver.defaults.pods import containers_total
from kubesim.apiserver.validation.checks import (
    NOT_NEGATIVE,
    Errors,
    absent,
    amount,
    amounts,
    entries,
    forbidden,
    invalid,
    required,
    unsupported,
)
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import is_pod_level
from kubesim.kube.quantity import NANO, parse_quantity

HUGE_PAGES = "hugepages-"
COMPUTE = ("cpu", "memory", "ephemeral-storage")
COUNTED = (
    "pods",
    "resourcequotas",
    "services",
    "replicationcontrollers",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "services.nodeports",
    "services.loadbalancers",
)
_QUOTA = {*COMPUTE, *COUNTED, "requests.storage", *(f"{side}.{n}" for side in ("requests", "limits") for n in COMPUTE)}


def is_native(name: str) -> bool:
    return "/" not in name or "kubernetes.io/" in name


def is_extended(name: str) -> bool:
    return not (is_native(name) or name.startswith("requests.") or syntax.qualified_name(f"requests.{name}"))


def can_overcommit(name: str) -> bool:
    return is_native(name) and not name.startswith(HUGE_PAGES)


def is_quota_resource(name: str) -> bool:
    return name in _QUOTA or name.removeprefix("requests.").startswith(HUGE_PAGES)


def resource_name(name: str, /) -> tuple[str, ...]:
    if problems := syntax.qualified_name(name):
        return problems
    is_known = "/" in name or name == "storage" or is_quota_resource(name)
    return () if is_known else ("must be a standard resource type or fully qualified",)


@lru_cache(maxsize=1024)
def container_resource_name(name: str, /) -> tuple[str, ...]:
    if "/" not in name and name not in COMPUTE and not name.startswith(HUGE_PAGES):
        return (*resource_name(name), "must be a standard resource for containers")
    if not is_native(name) and not is_extended(name):
        return (*resource_name(name), "doesn't follow extended resource name standard")
    return resource_name(name)


@lru_cache(maxsize=4096)
def _amount_problems(name: str, text: str) -> tuple[str, ...]:
    quantity = parse_quantity(text)
    is_fraction = quantity.milli % 1000 and (name in COUNTED or is_extended(name))
    return (*((NOT_NEGATIVE,) if quantity.nanos < 0 else ()), *(("must be an integer",) if is_fraction else ()))


def amount_errors(name: str, text: str, path: str) -> list[FieldError]:
    return [invalid(path, text, problem) for problem in _amount_problems(name, text)]


def _fills_pages(name: str, text: str) -> bool:
    try:
        size = amount(name.removeprefix(HUGE_PAGES))
    except ValueError:
        return False
    return size > 0 and size % NANO == 0 and parse_quantity(text).value % (size // NANO) == 0


def requirement_errors(resources: Object, path: str, *, of_pod: bool = False) -> Errors:
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    has_huge_pages = False
    for side, quantities in (("limits", limits), ("requests", requests)):
        for name, text in quantities.items():
            name_problems = resource_name(name) if of_pod else container_resource_name(name)
            for problem in name_problems:
                yield invalid(f"{path}.{side}[{name}]", name, problem)
            if of_pod and not name_problems and not is_pod_level(name):
                yield unsupported(f"{path}.{side}[{name}]", name, ("cpu", "hugepages-", "memory"))
            for problem in _amount_problems(name, text):
                yield invalid(f"{path}.{side}[{name}]", text, problem)
            if quantities is requests and limits.get(name) != text:
                yield from _request_errors(name, text, limits.get(name), path)
            if name.startswith(HUGE_PAGES):
                has_huge_pages = True
                if not _fills_pages(name, text):
                    yield invalid(f"{path}.{side}[{name}]", text, f"{text} is not positive integer multiple of {name}")
    if has_huge_pages and {"cpu", "memory"}.isdisjoint({*limits, *requests}):
        yield forbidden(path, "HugePages require cpu or memory")


def _request_errors(name: str, request: str, limit: str | None, path: str) -> Errors:
    if limit is None:
        if not can_overcommit(name):
            yield required(f"{path}.limits", "Limit must be set for non overcommitable resources")
    elif amount(request) != amount(limit) and not can_overcommit(name):
        yield invalid(f"{path}.requests", request, f"must be equal to {name} limit of {limit}")
    elif amount(request) > amount(limit):
        yield invalid(f"{path}.requests", request, f"must be less than or equal to {name} limit of {limit}")


def overhead_errors(overhead: Object, path: str) -> Errors:
    return requirement_errors({"limits": overhead}, path)


def pod_level_errors(spec: Object, spec_path: str) -> Errors:
    resources, path = spec["resources"], f"{spec_path}.resources"
    if spec.get("os", {}).get("name") == "windows":
        yield forbidden(path, "may not be set for a windows pod")
        return
    yield from absent(resources, path, "claims", detail="claims may not be set for Resources at pod-level")
    yield from requirement_errors(resources, path, of_pod=True)
    for side in ("requests", "limits"):
        for name, total in containers_total(spec, side).items():
            own = resources.get(side, {}).get(name)
            if own and total.nanos > amount(own) and (side == "requests" or name.startswith(HUGE_PAGES)):
                why = f"must be greater than or equal to aggregate container {side} of {total}"
                yield invalid(f"{path}.{side}[{name}]", own, why)
    limits = amounts(resources.get("limits"))
    for container, place in entries(spec, path, "containers"):
        for name, limit in container["resources"].get("limits", {}).items():
            if name in limits and amount(limit) > limits[name]:
                why = f"must be less than or equal to pod limits of {resources['limits'][name]}"
                yield invalid(f"{place}[{name}].limits", limit, why)
