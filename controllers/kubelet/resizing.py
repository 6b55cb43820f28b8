"""In-place resizes: whether a node has room for one, and what it does to a container."""

from collections.abc import Iterable

from kubesim.controllers.kubelet import containers
from kubesim.controllers.kubelet.containers import Turn
from kubesim.kube.objects import Object, dig, is_finished
from kubesim.kube.pod_resources import all_containers, amounts_of, pod_requests

RESIZE_PENDING = "PodResizePending"
DEFERRED = "Deferred"
_RESIZABLE = ("cpu", "memory")


def is_asked(pod: Object) -> bool:
    status = pod["status"]
    specs = {each["name"]: each for each in all_containers(pod["spec"])}
    statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    return any(_changes(specs[each["name"]], each) for each in statuses if each["name"] in specs)


def obstacle(pod: Object, node: Object, neighbours: Iterable[Object]) -> Object | None:
    """The condition that holds the resize back, if one does."""
    room, asked = amounts_of(node["status"].get("allocatable")), pod_requests({**pod, "status": {}})
    others = [_allocated(each) for each in neighbours if each is not pod and not is_finished(each)]
    held = _allocated(pod)
    grown = [name for name in _RESIZABLE if asked.get(name, 0) > held.get(name, 0)]
    for name in grown:
        if asked[name] > room.get(name, 0):
            why = f"enough capacity: {name}, requested: {asked[name]}, capacity: {room.get(name, 0)}"
            return _pending("Infeasible", why)
    for name in grown:
        if asked[name] + (used := sum(each.get(name, 0) for each in others)) > room[name]:
            why = f"enough resource: {name}, requested: {asked[name]}, used: {used}, capacity: {room[name]}"
            return _pending(DEFERRED, why)
    return None


def resized(turn: Turn, container: Object, status: Object) -> Object:
    if not (changes := _changes(container, status)):
        return status
    policies = container.get("resizePolicy", ())
    if any(each["resourceName"] in changes and each["restartPolicy"] == "RestartContainer" for each in policies):
        status = containers.restarted(turn, container, status)
    return {**status, **containers.allocation(container)}


def _changes(container: Object, status: Object) -> list[str]:
    if "resources" not in status or "running" not in status["state"]:
        return []
    return [
        name
        for name in _RESIZABLE
        for side in ("requests", "limits")
        if dig(container, "resources", side, name) != dig(status, "resources", side, name)
    ]


def _allocated(pod: Object) -> dict[str, int]:
    """What the pod was granted, whatever it asks for now."""
    spec, status = pod["spec"], pod["status"]
    statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    granted = {each["name"]: each["resources"] for each in statuses if "resources" in each}
    lists = {
        key: [{**each, "resources": granted.get(each["name"], each["resources"])} for each in spec[key]]
        for key in ("initContainers", "containers")
        if key in spec
    }
    return pod_requests({**pod, "spec": {**spec, **lists}, "status": {}})


def _pending(reason: str, why: str) -> Object:
    return {"type": RESIZE_PENDING, "status": "True", "reason": reason, "message": f"Node didn't have {why}"}
