"""What an object uses of a ResourceQuota, and which quotas cover it. Admission and the quota controller share this."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import EMPTY, Object, condition_of, dig, is_finished
from kubesim.kube.pod_resources import all_containers, is_extended, is_pod_level, is_sidecar
from kubesim.kube.quantity import NANO, Quantity, parse_quantity
from kubesim.kube.resources import CLAIMS, PODS, SERVICES, Resource
from kubesim.kube.selectors import Requirement
from kubesim.kube.volumes import class_of

Usage = dict[str, Quantity]

ZERO, ONE = Quantity(0), Quantity(NANO)
RESOURCE_CLAIMS = "resourceclaims.resource.k8s.io"
_STORAGE_CLASS = ".storageclass.storage.k8s.io/"
_DEVICE_CLASS = ".deviceclass.resource.k8s.io/devices"
_MOST_DEVICES = 32  # what a request for all devices is charged
_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_COUNTED_BY_PLAIN_NAME = ("configmaps", "replicationcontrollers", "resourcequotas", "secrets", "services", CLAIMS.name)
_NEVER_COUNTED = ("events", "events.events.k8s.io")


def resource_limited_by(name: str) -> str | None:
    """The name of the resource whose objects use this key of `hard`: "pods" for "requests.cpu"."""
    if name.startswith("count/"):
        counted = name.removeprefix("count/")
        return None if counted in _NEVER_COUNTED else counted
    if name in _COUNTED_BY_PLAIN_NAME:
        return name
    if name in ("services.nodeports", "services.loadbalancers"):
        return SERVICES.name
    if name == "requests.storage" or name.endswith(
        (f"{_STORAGE_CLASS}requests.storage", f"{_STORAGE_CLASS}persistentvolumeclaims")
    ):
        return CLAIMS.name
    if name.endswith(_DEVICE_CLASS):
        return RESOURCE_CLAIMS
    requested = name.removeprefix("requests.")
    if name == "pods" or requested in _COMPUTE or name.removeprefix("limits.") in _COMPUTE:
        return PODS.name
    return PODS.name if requested.startswith("hugepages-") or (requested != name and is_extended(requested)) else None


def usage_of(resource: Resource, obj: Object, now: float) -> Usage:
    """By key of `hard`."""
    name = resource.name
    usage = {f"count/{name}": ONE}
    if name in _COUNTED_BY_PLAIN_NAME:
        usage[name] = ONE
    if name == PODS.name and holds_resources(obj, now):
        usage.update(_pod_usage(obj))
    elif measure := _MEASURES.get(name):
        usage.update(measure(obj))
    return usage


def used_by(quota: Object, resource: Resource, objects: Iterable[Object], now: float) -> Usage:
    """This resource's share of `status.used`, given its objects in the quota's namespace. Zeros are included."""
    used = {name: ZERO for name in quota["spec"].get("hard", ()) if resource_limited_by(name) == resource.name}
    for obj in objects if used else ():
        if covers(quota, resource, obj):
            add(used, {name: amount for name, amount in usage_of(resource, obj, now).items() if name in used})
    return used


def covers(quota: Object, resource: Resource, obj: Object) -> bool:
    """Whether the object is within every scope of the quota."""
    scopes = [{"scopeName": name, "operator": "Exists"} for name in quota["spec"].get("scopes", ())]
    scopes += dig(quota, "spec", "scopeSelector", "matchExpressions") or ()
    within = {PODS.name: _pod_is_within, CLAIMS.name: _claim_is_within}.get(resource.name)
    return all(within and within(scope, obj) for scope in scopes)


def holds_resources(pod: Object, now: float) -> bool:
    """A pod that has ended, or has overstayed its deletion by a further grace period, is only counted."""
    metadata = pod["metadata"]
    if "deletionTimestamp" in metadata and "deletionGracePeriodSeconds" in metadata:
        overdue = now > parse_timestamp(metadata["deletionTimestamp"]) + metadata["deletionGracePeriodSeconds"]
        return not (overdue or is_finished(pod))
    return not is_finished(pod)


def quantities(resources: Mapping[str, str] | None) -> Usage:
    return {name: parse_quantity(text) for name, text in (resources or EMPTY).items()}


def add(total: Usage, more: Usage) -> Usage:
    for name, amount in more.items():
        total[name] = total.get(name, ZERO).plus(amount)
    return total


def _raise_to(total: Usage, floor: Usage) -> Usage:
    total.update({name: each for name, each in floor.items() if name not in total or each.nanos > total[name].nanos})
    return total


def pod_total(pod: Object, side: str) -> Usage:
    """The most "requests" or "limits" that the pod needs at once, without overhead, in the notation it was given."""
    spec, status = pod["spec"], pod.get("status", EMPTY)
    statuses = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
    reported = {each["name"]: quantities(each["resources"].get(side)) for each in statuses if "resources" in each}
    infeasible = (condition_of(pod, "PodResizePending") or EMPTY).get("reason") == "Infeasible"

    def amounts(container: Object) -> Usage:
        asked = {} if infeasible and container["name"] in reported else quantities(container["resources"].get(side))
        return _raise_to(asked, reported.get(container["name"], {}))

    total: Usage = {}
    sidecars: Usage = {}
    start_up: Usage = {}
    for container in spec["containers"] or ():
        add(total, amounts(container))
    for container in spec.get("initContainers", ()):
        running = add(sidecars, amounts(container)) if is_sidecar(container) else add(amounts(container), sidecars)
        _raise_to(start_up, running)
    _raise_to(add(total, sidecars), start_up)
    return total | {name: each for name, each in quantities(dig(spec, "resources", side)).items() if is_pod_level(name)}


def _pod_usage(pod: Object) -> Iterator[tuple[str, Quantity]]:
    overhead = quantities(pod["spec"].get("overhead"))
    yield "pods", ONE
    for name, amount in add(pod_total(pod, "requests"), overhead).items():
        yield f"requests.{name}", amount
        if name in _COMPUTE or name.startswith("hugepages-"):
            yield name, amount
    for name, amount in pod_total(pod, "limits").items():
        if name in _COMPUTE:
            yield f"limits.{name}", amount.plus(overhead.get(name, ZERO))


def _service_usage(service: Object) -> Usage:
    spec = service["spec"]
    ports = spec.get("ports", ()) if spec.get("type") in ("NodePort", "LoadBalancer") else ()
    if spec.get("allocateLoadBalancerNodePorts") is False:
        ports = [port for port in ports if "nodePort" in port]
    balancers = ONE if spec.get("type") == "LoadBalancer" else ZERO
    return {"services.nodeports": Quantity(len(ports) * NANO), "services.loadbalancers": balancers}


def _claim_usage(claim: Object) -> Usage:
    asked = quantities(dig(claim, "spec", "resources", "requests"))
    size = _raise_to(asked, quantities(dig(claim, "status", "allocatedResources"))).get("storage", ZERO)
    usage = {"requests.storage": size._replace(nanos=size.value * NANO), CLAIMS.name: ONE}
    named = class_of(claim)
    return usage | {f"{named}{_STORAGE_CLASS}{name}": amount for name, amount in usage.items() if named}


def _device_usage(claim: Object) -> Usage:
    usage: Usage = {}
    for request in dig(claim, "spec", "devices", "requests") or ():
        worst: Usage = {}
        for choice in [request["exactly"]] if "exactly" in request else request.get("firstAvailable", ()):
            count = _MOST_DEVICES if choice.get("allocationMode") == "All" else choice.get("count", 1)
            _raise_to(worst, {choice["deviceClassName"] + _DEVICE_CLASS: Quantity(count * NANO)})
        add(usage, worst)
    return usage


_MEASURES: dict[str, Callable[[Object], Usage]] = {
    SERVICES.name: _service_usage,
    CLAIMS.name: _claim_usage,
    RESOURCE_CLAIMS: _device_usage,
}


def _selects(scope: Object, value: str | None) -> bool:
    return Requirement("", scope["operator"], tuple(scope.get("values", ()))).accepts(value or None)


def _pod_is_within(scope: Object, pod: Object) -> bool:
    spec = pod["spec"]
    match scope["scopeName"]:
        case "Terminating" | "NotTerminating" as name:
            return ("activeDeadlineSeconds" in spec) is (name == "Terminating")
        case "BestEffort" | "NotBestEffort" as name:
            return _is_best_effort(spec) is (name == "BestEffort")
        case "PriorityClass":
            return _selects(scope, spec.get("priorityClassName"))
        case "CrossNamespacePodAffinity":
            return any("namespaces" in term or "namespaceSelector" in term for term in _affinity_terms(spec))
    return False


def _is_best_effort(spec: Object) -> bool:
    return not any(
        parse_quantity(dig(holder, "resources", side, name) or "0").nanos
        for holder in (spec, *all_containers(spec))
        for side in ("requests", "limits")
        for name in ("cpu", "memory")
    )


def _affinity_terms(spec: Object) -> Iterator[Object]:
    for kind in ("podAffinity", "podAntiAffinity"):
        rules = dig(spec, "affinity", kind) or EMPTY
        yield from rules.get("requiredDuringSchedulingIgnoredDuringExecution", ())
        yield from (
            each["podAffinityTerm"] for each in rules.get("preferredDuringSchedulingIgnoredDuringExecution", ())
        )


def _claim_is_within(scope: Object, claim: Object) -> bool:
    classes = [
        dig(claim, "spec", "volumeAttributesClassName"),
        dig(claim, "status", "currentVolumeAttributesClassName"),
        dig(claim, "status", "modifyVolumeStatus", "targetVolumeAttributesClassName"),
    ]
    named = [name for name in classes if name] or [None]
    return scope["scopeName"] == "VolumeAttributesClass" and any(_selects(scope, name) for name in named)
