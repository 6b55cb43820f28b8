"""Gang scheduling: the pods of a PodGroup wait at Permit until `minMember` of them have a node.

When a gang cannot be completed its waiting pods give their nodes back. That frees room, which would wake the member
that did not fit and start the same round again, for ever. So a gang that has failed is refused at PreFilter until
something changes that could help it.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from kubesim.plugins import (
    CLAIMS,
    NODES,
    PODS,
    VOLUMES,
    Change,
    Cycle,
    Handle,
    Object,
    Plugin,
    PodInfo,
    Refusal,
    Remedy,
    Resource,
    Verdicts,
    Wait,
    amounts_of,
    requested,
)

POD_GROUPS = Resource("scheduling.x-k8s.io/v1alpha1", "podgroups", "PodGroup", True)
GROUP_LABEL = "scheduling.x-k8s.io/pod-group"
# A failure lapses just before the scheduler's own sweep of unschedulable pods, in case an unwatched kind has helped.
FAILURE_SECONDS = 290

GroupKey = tuple[str, str]  # namespace and name


@dataclass
class _Round:
    """A gang's attempts since the last change that could help it."""

    misfits: dict[str, PodInfo] = field(default_factory=dict)  # members that fit no node
    held: dict[str, PodInfo] = field(default_factory=dict)  # members turned down for the gang's sake
    failure: str = ""
    failed_at: float = 0


def _group_of(pod: Object | None) -> GroupKey | None:
    name = pod and pod["metadata"].get("labels", {}).get(GROUP_LABEL)
    return (pod["metadata"]["namespace"], name) if pod and name else None


def _is_live(pod: Object) -> bool:
    return "deletionTimestamp" not in pod["metadata"] and pod["status"].get("phase") not in ("Succeeded", "Failed")


def _roles(pod: Object) -> Iterable[Hashable]:
    if (group := _group_of(pod)) and _is_live(pod) and not pod["spec"].get("schedulingGates"):
        yield "member", group
        if pod["spec"].get("nodeName"):
            yield "bound", group


def _takes_room(pod: Object | None) -> bool:
    return bool(pod and pod["spec"].get("nodeName") and pod["status"].get("phase") not in ("Succeeded", "Failed"))


def _essence(obj: Object | None) -> object:
    """What scheduling depends on, without the statuses that keep changing."""
    if obj is None:
        return None
    spec = {key: value for key, value in obj.get("spec", {}).items() if key != "nodeName"}
    return obj["metadata"].get("labels"), spec, obj.get("status", {}).get("allocatable")


def _looks_at_other_pods(pod: PodInfo) -> bool:
    return "topologySpreadConstraints" in pod.spec or "podAffinity" in pod.spec.get("affinity", {})


class Coscheduling(Plugin):
    # The last two are accepted and not needed: a gang is given up exactly when it cannot reach minMember.
    defaults = {"permitWaitingTimeSeconds": 60, "podGroupBackoffSeconds": 0, "podGroupRejectPercentage": 10}
    watches = (POD_GROUPS, PODS, NODES, CLAIMS, VOLUMES)
    retry_on = ()  # It activates its pods itself.

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        for name, value in args.items():
            if value < 0:
                raise ValueError(f"{name} must not be negative")
        self._rounds: dict[GroupKey, _Round] = {}
        self._reserved: dict[GroupKey, dict[str, PodInfo]] = {}  # members that have a node, but are not bound yet
        self._waiting: set[str] = set()  # those of them whose gang is not complete

    def observe(self, change: Change) -> None:
        what, old, new = change
        if what == PODS:
            if old and self._reserved and not (new and _is_live(new) and not _takes_room(new)):
                self._forget(_group_of(old), old["metadata"]["uid"])
            self._pod_changed(old, new)
        elif what == POD_GROUPS and (group := new or old):
            if _essence(old) != _essence(new):
                key = group["metadata"]["namespace"], group["metadata"]["name"]
                self._reopen([key])
                if new:
                    self._release_if_complete(key)
        elif self._rounds and _essence(old) != _essence(new):
            self._reopen(list(self._rounds))

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if not self._rounds:
            return
        if _takes_room(old) and not _takes_room(new):
            self._reopen(list(self._rounds))
        elif _takes_room(new) and not _takes_room(old):
            hopeful = (
                key for key, each in self._rounds.items() if any(map(_looks_at_other_pods, each.misfits.values()))
            )
            self._reopen([*hopeful, _group_of(new)])
        elif not (old and new) or _is_live(old) != _is_live(new) or _essence(old) != _essence(new):
            self._reopen([_group_of(old), _group_of(new)])

    def _reopen(self, groups: Iterable[GroupKey | None]) -> None:
        for key in groups:
            if key and (current := self._rounds.pop(key, None)):
                for pod in (*current.misfits.values(), *current.held.values()):
                    self.handle.activate(pod)

    def sort_key(self, pod: PodInfo, queued_at: float) -> tuple[int, float, str]:
        """A gang's pods stay together, so that two gangs do not each take half of the room."""
        key = _group_of(pod.obj)
        if key and (group := self._group(key)):
            queued_at = datetime.fromisoformat(group["metadata"]["creationTimestamp"]).timestamp()
        return -pod.priority, queued_at, "/".join(key or ())

    def pre_filter(self, cycle: Cycle) -> Refusal | None:
        if not (key := _group_of(cycle.pod.obj)):
            return None
        if not (obstacle := self._obstacle(key)):
            return None
        if not cycle.attempt.is_trial:  # Noted here because PostFilter may never reach this plugin.
            self._rounds.setdefault(key, _Round()).held[cycle.pod.uid] = cycle.pod
        return Refusal(f"pod group {'/'.join(key)} {obstacle}")

    def _obstacle(self, key: GroupKey) -> str:
        if not (group := self._group(key)):
            return "does not exist"
        needed, members = self._needed(key), self._count("member", key)
        if self._count("bound", key) >= needed:
            return ""
        if members < needed:
            return f"has {members} of the {needed} pods it needs"
        current = self._rounds.get(key, _Round())
        if current.failure and self.handle.clock.now() < current.failed_at + FAILURE_SECONDS:
            return current.failure
        started = self._count("bound", key) or key in self._reserved
        return "" if started else self._shortage(group.get("spec", {}).get("minResources", {}))

    def _shortage(self, minimum: Mapping[str, str | int]) -> str:
        nodes = self.handle.nodes()
        for resource, amount in amounts_of({name: str(value) for name, value in minimum.items()}).items():
            if (nodes.allocatable(resource) - requested(nodes, resource)).clip(0).sum() < amount:
                return f"needs {minimum[resource]} {resource} (minResources), and the cluster has less than that free"
        return ""

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> Remedy:
        pod = cycle.pod
        if (key := _group_of(pod.obj)) and not self._obstacle(key) and not self._is_complete(key):
            misfits, needed = self._rounds.setdefault(key, _Round()).misfits, self._needed(key)
            misfits[pod.uid] = pod
            if self._count("member", key) - len(misfits) < needed:
                reasons = ", ".join(sorted(f"{count} {reason}" for reason, count in verdicts.reasons().items()))
                self._fail(key, f"cannot place {needed} pods at once: {pod.name} fits no node ({reasons})")
        return Remedy()

    def permit(self, cycle: Cycle, node: str) -> Wait | None:
        pod = cycle.pod
        if not (key := _group_of(pod.obj)):
            return None
        if current := self._rounds.get(key):
            current.misfits.pop(pod.uid, None)
        self._reserved.setdefault(key, {})[pod.uid] = pod
        if self._release_if_complete(key):
            return None
        self._waiting.add(pod.uid)
        timeout = (self._group(key) or {}).get("spec", {}).get("scheduleTimeoutSeconds")
        return Wait(timeout or self.args["permitWaitingTimeSeconds"])

    def unreserve(self, cycle: Cycle, node: str) -> None:
        pod = cycle.pod
        if not (key := _group_of(pod.obj)):
            return
        was_waiting = pod.uid in self._waiting
        self._forget(key, pod.uid)
        if self._obstacle(key) or (was_waiting and "DefaultPreemption" not in cycle.attempt.rejected_by):
            why = f"was given up when {pod.name} lost its node ({cycle.attempt.message.rstrip('.')})"
            self._fail(key, self._obstacle(key) or why)
            self._rounds[key].held[pod.uid] = pod

    def _forget(self, key: GroupKey | None, uid: str) -> None:
        self._waiting.discard(uid)
        if key and (reserved := self._reserved.get(key)) and reserved.pop(uid, None) and not reserved:
            del self._reserved[key]

    def _is_complete(self, key: GroupKey) -> bool:
        return self._count("bound", key) + len(self._reserved.get(key, ())) >= self._needed(key)

    def _release_if_complete(self, key: GroupKey) -> bool:
        if not self._is_complete(key):
            return False
        for pod in self._reserved.get(key, {}).values() if self._waiting else ():
            self._waiting.discard(pod.uid)
            self.handle.allow(pod)
        return True

    def _fail(self, key: GroupKey, why: str) -> None:
        current = self._rounds.setdefault(key, _Round())
        current.failure, current.failed_at = why, self.handle.clock.now()
        for pod in [each for each in self._reserved.get(key, {}).values() if each.uid in self._waiting]:
            self.handle.reject(pod, f"pod group {'/'.join(key)} {why}")
            self._forget(key, pod.uid)
            current.held[pod.uid] = pod

    def _group(self, key: GroupKey) -> Object | None:
        return self.handle.get(POD_GROUPS, key[1], key[0])

    def _needed(self, key: GroupKey) -> int:
        return int((self._group(key) or {}).get("spec", {}).get("minMember", 0))

    def _count(self, role: str, key: GroupKey) -> int:
        return len(self.handle.find(PODS, _roles, (role, key)))
