"""What a pod asks of a node, in the scheduler's units: millicores for CPU, whole units for the rest."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from kubesim.kube.objects import EMPTY, Object, condition_of
from kubesim.kube.quantity import NANO, Notation, Quantity, parse_quantity

Amounts = dict[str, int]

# 4 EiB. Larger amounts are held at this, so that adding two of them stays inside the scheduler's 64-bit columns.
MAX_AMOUNT = 2**62 - 1
# What scoring assumes for a container that leaves a request out.
ASSUMED_REQUESTS: Mapping[str, int] = {"cpu": 100, "memory": 200 * 2**20}


def is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource and not resource.startswith("requests.")


def is_pod_level(resource: str) -> bool:
    return resource in ("cpu", "memory") or resource.startswith("hugepages-")


def amount_of(resource: str, text: str) -> int:
    quantity = parse_quantity(text)
    return min(quantity.milli if resource == "cpu" else quantity.value, MAX_AMOUNT)


def amounts_of(resources: Mapping[str, str] | None) -> Amounts:
    return {name: amount_of(name, text) for name, text in (resources or EMPTY).items()}


def format_amount(resource: str, amount: int) -> str:
    if resource == "cpu":
        return str(Quantity(amount * 10**6))
    in_bytes = resource in ("memory", "ephemeral-storage", "storage") or resource.startswith("hugepages-")
    return str(Quantity(amount * NANO, Notation.BINARY if in_bytes and amount % 1024 == 0 else Notation.DECIMAL))


def all_containers(spec: Object) -> Iterator[Object]:
    yield from spec.get("initContainers", ())
    yield from spec.get("containers") or ()


def is_sidecar(init_container: Object) -> bool:
    return init_container.get("restartPolicy") == "Always"


@lru_cache(maxsize=16384)
def _milli(text: str) -> int:
    return parse_quantity(text).milli


def _millis(resources: Mapping[str, str] | None) -> Amounts:
    return {name: _milli(text) for name, text in resources.items()} if resources else {}


def _add(total: Amounts, more: Amounts) -> Amounts:
    for name, amount in more.items():
        total[name] = total.get(name, 0) + amount
    return total


def _raise_to(total: Amounts, floor: Amounts) -> Amounts:
    for name, amount in floor.items():
        total[name] = max(total.get(name, 0), amount)
    return total


def resized_containers(pod: Object) -> dict[str, Object]:
    """The statuses, by container name, that report other requests than the spec's: a resize is under way."""
    status = pod.get("status", EMPTY)
    if "containerStatuses" not in status:
        return {}
    spec = pod["spec"]
    asked, resized = {}, {}
    for container in (*spec.get("initContainers", ()), *(spec.get("containers") or ())):
        asked[container["name"]] = container["resources"].get("requests")
    for each in (*status["containerStatuses"], *status.get("initContainerStatuses", ())):
        if "resources" in each and each["resources"].get("requests") != asked.get(each["name"]):
            resized[each["name"]] = each
    return resized


def pod_requests(pod: Object, *, assume_missing: bool = False, pod_level: bool = True) -> Amounts:
    """The most that the pod needs at any point of its life, overhead included.

    `assume_missing` counts ASSUMED_REQUESTS for absent requests; `pod_level` honours `spec.resources`.
    """
    spec = pod["spec"]
    resized = resized_containers(pod)

    def requests_of(container: Object) -> Amounts:
        requests = _millis(container["resources"].get("requests"))
        if status := resized.get(container["name"]):
            infeasible = (condition_of(pod, "PodResizePending") or EMPTY).get("reason") == "Infeasible"
            requests = _raise_to({} if infeasible else requests, _millis(status["resources"].get("requests")))
            _raise_to(requests, _millis(status.get("allocatedResources")))
        if assume_missing:
            requests.setdefault("cpu", ASSUMED_REQUESTS["cpu"])
            requests.setdefault("memory", ASSUMED_REQUESTS["memory"] * 1000)
        return requests

    total: Amounts = {}
    for container in spec["containers"] or ():
        _add(total, requests_of(container))
    if "initContainers" in spec:
        sidecars: Amounts = {}
        start_up: Amounts = {}
        for container in spec["initContainers"]:
            if is_sidecar(container):
                _raise_to(start_up, _add(sidecars, requests_of(container)))
            else:
                _raise_to(start_up, _add(requests_of(container), sidecars))
        _raise_to(_add(total, sidecars), start_up)
    if pod_level and "resources" in spec:
        total.update((n, amount) for n, amount in _millis(spec["resources"].get("requests")).items() if is_pod_level(n))
    if "overhead" in spec:
        _add(total, _millis(spec["overhead"]))
    # Fractions of a byte add up before they are rounded.
    return {name: min(milli if name == "cpu" else -(-milli // 1000), MAX_AMOUNT) for name, milli in total.items()}
