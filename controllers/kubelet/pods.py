"""Starts bound pods, takes them through their lifetimes, and finishes their deletions."""

from collections.abc import Iterable, Iterator

from kubesim.controllers.conditions import status_of
from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.kubelet import resizing, statuses
from kubesim.controllers.kubelet.addresses import AddressPool
from kubesim.controllers.kubelet.conditions import conditions_for
from kubesim.controllers.kubelet.containers import Turn
from kubesim.controllers.kubelet.lifetime import ENDLESS, lifetime_of
from kubesim.controllers.kubelet.nodes import NodeKubelet, address_of, runs_pods
from kubesim.controllers.losses import is_mirrored
from kubesim.kube import writes
from kubesim.kube.cache import by_node
from kubesim.kube.clock import timestamp
from kubesim.kube.marks import is_dormant
from kubesim.kube.names import JOB_TRACKING
from kubesim.kube.objects import (
    Key,
    Object,
    condition_of,
    dig,
    is_finished,
    is_terminating,
    key_of,
    with_condition,
)
from kubesim.kube.resources import NODES, PODS, Resource
from kubesim.kube.writes import Write

POD_ADDRESSES = "10.128.0.0/9"
_BEFORE_START = {"phase", "qosClass", "conditions", "nominatedNodeName", "observedGeneration"}
_COMPLICATIONS = ("activeDeadlineSeconds", "ephemeralContainers", "readinessGates")


class PodKubelet(Controller):
    name = NodeKubelet.name
    watches = (PODS, NODES)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._addresses = AddressPool(POD_ADDRESSES)
        self._at_rest: dict[Key, str] = {}  # endless pods just started, and the version that the write replaces
        self._last_start: tuple[object, list[Object]] = None, []
        self._stepped_at: dict[Key, float] = {}
        self._warned: dict[Key, tuple[str, ...]] = {}
        self._deferred: dict[str, dict[Key, None]] = {}  # resizes that wait for room, by node

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        if resource == NODES:
            return self._affected_by_node(old, new)
        pod = new or old
        if pod is None or "nodeName" not in pod["spec"]:
            return ()
        key = key_of(pod)
        had, has = old["status"].get("podIP") if old else None, new["status"].get("podIP") if new else None
        if had != has:
            self._addresses.replace(had, has)
        waiting = self._deferred.pop(pod["spec"]["nodeName"], ())
        replaced = self._at_rest.pop(key, None)
        if new is None:
            self._stepped_at.pop(key, None)
            self._warned.pop(key, None)
            return (key, *waiting)  # The look at a pod that has gone cancels its timer.
        # Our own start needs no second look. Were this another's write, ours would conflict and be retried.
        if is_dormant(new) or (old and replaced == old["metadata"]["resourceVersion"]):
            return waiting
        return (key, *waiting)

    def _affected_by_node(self, old: Object | None, new: Object | None) -> Iterable[Key]:
        node = new or old
        if node is None or (old and new and _state_of(old) == _state_of(new)):
            return ()
        return [key_of(pod) for pod in self.cache.find(PODS, by_node, node["metadata"]["name"]) if not is_dormant(pod)]

    def reconcile(self, key: Key) -> Iterable[Step]:
        pod = self.cache.all(PODS).get(key)
        if pod is None or "nodeName" not in pod["spec"] or is_dormant(pod):
            return ()
        node = self.cache.get(NODES, pod["spec"]["nodeName"])
        if is_terminating(pod):
            # A node that cannot be reached confirms nothing.
            reachable = node is None or is_mirrored(node) or status_of(node, "Ready") != "Unknown"
            return self._end(pod) if reachable else ()
        if node is None or not runs_pods(node) or pod["status"].get("phase") == "Unknown" or is_finished(pod):
            return ()
        return self._start(key, pod, node) if _starts_plainly(pod) else self._run(key, pod, node)

    def _start(self, key: Key, pod: Object, node: Object) -> list[Step]:
        """What `_run` would do, for the start that nearly every pod has."""
        turn, metadata = Turn(pod, ENDLESS, self.clock.now(), None), pod["metadata"]
        status = statuses.starting(turn)
        status.update(self._network(pod, node), observedGeneration=metadata["generation"])
        # Pods that start in one second get the same conditions, and share the list.
        basis = pod["status"]["conditions"], status["startTime"], metadata["generation"]
        if basis != self._last_start[0]:
            self._last_start = basis, conditions_for(pod, status, status["startTime"])
        status["conditions"] = self._last_start[1]
        self._at_rest[key] = metadata["resourceVersion"]
        return [writes.amend(PODS, pod, {"status": status}, "status", finished=True)]

    def _end(self, pod: Object) -> Iterator[Write]:
        """A pod that a finalizer holds keeps its phase, unless that is only its Job waiting to learn how it ended."""
        if pod["metadata"].get("finalizers") == [JOB_TRACKING] and not is_finished(pod):
            turn = Turn(pod, ENDLESS, self.clock.now(), None)
            status = statuses.killed(turn, pod["status"])
            conditions = conditions_for(pod, status, timestamp(turn.now))
            yield writes.amend(PODS, pod, {"status": {**status, "conditions": conditions}}, "status")
        elif pod["metadata"].get("deletionGracePeriodSeconds"):
            yield writes.delete(PODS, pod, grace_seconds=0)

    def _run(self, key: Key, pod: Object, node: Object) -> Iterator[Step]:
        old, lifetime = pod["status"], lifetime_of(pod)
        turn = Turn(pod, lifetime, self.clock.now(), self._stepped_at.get(key))
        now, held_back = timestamp(turn.now), None
        is_plain = lifetime is ENDLESS and "activeDeadlineSeconds" not in pod["spec"]
        if old.get("phase") != "Running" or "containerStatuses" not in old:
            status = {**statuses.starting(turn), **self._network(pod, node)}
            if is_plain and "ephemeralContainers" not in pod["spec"]:
                self._at_rest[key] = pod["metadata"]["resourceVersion"]
        else:
            held_back = self._resize_obstacle(key, pod, node)
            status = statuses.running(turn, may_resize=held_back is None)
        if "generation" in pod["metadata"]:
            status["observedGeneration"] = pod["metadata"]["generation"]
        conditions = conditions_for(pod, status, now)
        if held_back:
            conditions = with_condition(conditions, {**held_back, "lastProbeTime": None}, now)
        elif condition_of(pod, resizing.RESIZE_PENDING):
            conditions = [each for each in conditions if each["type"] != resizing.RESIZE_PENDING]
        changes = {field: value for field, value in status.items() if value != old.get(field)}
        if changes or _by_type(conditions) != _by_type(old.get("conditions", ())):
            if not is_plain and "containerStatuses" in changes and _starts_or_ends(old, status):
                self._stepped_at[key] = turn.now
            changes["conditions"] = conditions
            yield writes.amend(PODS, pod, {"status": changes}, "status")
        yield from turn.reminders
        if status.get("reason") == statuses.DEADLINE_EXCEEDED:
            yield self._event(pod, statuses.DEADLINE_EXCEEDED, statuses.DEADLINE_MESSAGE)
        if lifetime.problems != self._warned.get(key, ()):
            self._warned[key] = lifetime.problems
            yield from (self._event(pod, "InvalidAnnotation", each, warning=True) for each in lifetime.problems)

    def _network(self, pod: Object, node: Object) -> Object:
        known, host = pod["status"], address_of(node)
        status: Object = {}
        if host and "hostIP" not in known:
            status["hostIP"], status["hostIPs"] = host, [{"ip": host}]
        if "podIP" not in known:
            address = host if host and pod["spec"].get("hostNetwork") else self._addresses.take()
            status["podIP"], status["podIPs"] = address, [{"ip": address}]
        return status

    def _resize_obstacle(self, key: Key, pod: Object, node: Object) -> Object | None:
        if not resizing.is_asked(pod):
            return None
        name = node["metadata"]["name"]
        obstacle = resizing.obstacle(pod, node, self.cache.find(PODS, by_node, name))
        if obstacle and obstacle["reason"] == resizing.DEFERRED:
            self._deferred.setdefault(name, {})[key] = None
        return obstacle

    def _event(self, pod: Object, reason: str, message: str, *, warning: bool = False) -> Write:
        return self.world.events.event("kubelet", PODS, pod, reason, message, warning=warning)


def _state_of(node: Object) -> tuple[object, ...]:
    return runs_pods(node), status_of(node, "Ready"), node["status"].get("allocatable")


def _starts_plainly(pod: Object) -> bool:
    """It was bound, nothing else has happened to it, and nothing will hold it back or end it."""
    status = pod["status"]
    return (
        status.keys() <= _BEFORE_START
        and len(conditions := status.get("conditions", ())) == 1
        and conditions[0]["type"] == "PodScheduled"
        and "generation" in pod["metadata"]
        and pod["spec"].keys().isdisjoint(_COMPLICATIONS)
        and lifetime_of(pod) is ENDLESS
    )


def _by_type(conditions: Iterable[Object]) -> dict[str, tuple[object, ...]]:
    return {each["type"]: (each["status"], each.get("reason"), each.get("message")) for each in conditions}


def _starts_or_ends(old: Object, new: Object) -> bool:
    before, after = ([dig(each, "state") for each in status.get("containerStatuses", ())] for status in (old, new))
    return before != after
