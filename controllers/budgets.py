"""Keeps the status of each PodDisruptionBudget, which eviction and preemption read."""

from collections.abc import Hashable, Iterable, Iterator

from kubesim.controllers.conditions import status_of
from kubesim.controllers.controller import Controller, LookAgain, Step, World
from kubesim.controllers.losses import is_imported
from kubesim.kube import writes
from kubesim.kube.cache import by_namespace
from kubesim.kube.clock import parse_timestamp, timestamp
from kubesim.kube.errors import quoted
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, controller_of, dig, is_terminating, key_of, labels_of, with_condition
from kubesim.kube.resources import (
    DEPLOYMENTS,
    DISRUPTION_BUDGETS,
    PODS,
    REPLICA_SETS,
    REPLICATION_CONTROLLERS,
    STATEFUL_SETS,
    Resource,
)
from kubesim.kube.selectors import selector_from
from kubesim.kube.writes import Write

EVICTION_SECONDS = 120  # how long a pod whose eviction was granted may take to start terminating
_SCALED = (DEPLOYMENTS, REPLICA_SETS, REPLICATION_CONTROLLERS, STATEFUL_SETS)
_UNMANAGED = (
    "Some of the selected pods have no controller, so they are not among the expected pods. "
    "Set spec.minAvailable to a whole number to count them."
)


class _UnknownScaleError(Exception):
    pass


def _by_required_label(budget: Object) -> Iterable[Hashable]:
    return ((budget["metadata"]["namespace"], selector_from(budget["spec"].get("selector")).required_label()),)


def _standing(pod: Object) -> tuple[object, ...]:
    return labels_of(pod), status_of(pod, "Ready"), is_terminating(pod), pod["metadata"].get("ownerReferences")


def _needs_scale(budget: Object) -> bool:
    return "maxUnavailable" in budget["spec"] or isinstance(budget["spec"].get("minAvailable"), str)


def _scaled(amount: int | str, total: int) -> int:
    """A percentage rounds up."""
    return amount if isinstance(amount, int) else -(-int(amount.removesuffix("%")) * total // 100)


class BudgetStatus(Controller):
    name = "disruption-controller"
    watches = (DISRUPTION_BUDGETS, PODS, *_SCALED)
    idle_without = DISRUPTION_BUDGETS
    watches_everything = True  # A custom resource may own the pods.

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._members: dict[Key, dict[Key, None]] = {}  # each budget's pods, from its first look on
        self._consulted: dict[str, dict[Key, None]] = {}  # the budgets that used an owner's scale, by its UID

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        obj = new or old
        assert obj
        if resource == DISRUPTION_BUDGETS:
            if not (old and new and old["spec"] == new["spec"]):
                self._members.pop(key_of(obj), None)
            return (key_of(obj),)
        if not self._members:
            return ()
        if resource == PODS:
            return () if old and new and _standing(old) == _standing(new) else self._track(obj, old, new)
        return self._consulted.pop(obj["metadata"]["uid"], ())

    def _track(self, pod: Object, old: Object | None, new: Object | None) -> Iterator[Key]:
        key = key_of(pod)
        labels = {pair: None for each in (old, new) if each for pair in labels_of(each).items()}
        for label in (None, *labels):
            for budget in self.cache.find(DISRUPTION_BUDGETS, _by_required_label, (key[0], label)):
                if (members := self._members.get(key_of(budget))) is None:
                    continue
                if new and selector_from(budget["spec"].get("selector")).matches(labels_of(new)):
                    members[key] = None
                    yield key_of(budget)
                elif key in members:
                    del members[key]
                    yield key_of(budget)

    def reconcile(self, key: Key) -> Iterator[Step]:
        budget = self.cache.all(DISRUPTION_BUDGETS).get(key)
        if budget is None or is_dormant(budget):
            return
        pods = self._pods_of(budget)
        try:
            expected, desired = self._wanted(budget, pods)
        except _UnknownScaleError as error:
            if write := self._write(budget, {"disruptionsAllowed": 0}, "SyncFailed", str(error)):
                why = f"Failed to calculate the number of expected pods: {error}"
                yield from (write, self._event(budget, "CalculateExpectedPodCountFailed", why, warning=True))
            return
        disrupted = self._disrupted(budget)
        yield from (LookAgain(parse_timestamp(since) + EVICTION_SECONDS) for since in disrupted.values())
        healthy = sum(
            status_of(pod, "Ready") == "True" and not is_terminating(pod) and pod["metadata"]["name"] not in disrupted
            for pod in pods
        )
        allowed = max(healthy - desired, 0) if expected > 0 else 0
        status = {
            "currentHealthy": healthy,
            "desiredHealthy": desired,
            "expectedPods": expected,
            "disruptionsAllowed": allowed,
            "disruptedPods": disrupted or None,
            "observedGeneration": budget["metadata"].get("generation"),
        }
        if write := self._write(budget, status, "SufficientPods" if allowed else "InsufficientPods"):
            yield write
            if not pods:
                yield self._event(budget, "NoPods", "No matching pods found")
            elif _needs_scale(budget) and not all(map(controller_of, pods)):
                yield self._event(budget, "UnmanagedPods", _UNMANAGED, warning=True)

    def _pods_of(self, budget: Object) -> list[Object]:
        key, pods = key_of(budget), self.cache.all(PODS)
        if key not in self._members:
            selector, nearby = (
                selector_from(budget["spec"].get("selector")),
                self.cache.find(PODS, by_namespace, key[0]),
            )
            self._members[key] = {key_of(pod): None for pod in nearby if selector.matches(labels_of(pod))}
        return [pods[each] for each in self._members[key]]

    def _disrupted(self, budget: Object) -> dict[str, str]:
        """The evictions that are yet to show. A pod no older than its eviction is a replacement of the same name."""
        return {
            name: since
            for name, since in budget["status"].get("disruptedPods", {}).items()
            if (pod := self.cache.get(PODS, name, budget["metadata"]["namespace"]))
            and not is_terminating(pod)
            and (pod["metadata"].get("creationTimestamp") or "") < since
            and self.clock.now() < parse_timestamp(since) + EVICTION_SECONDS
        }

    def _wanted(self, budget: Object, pods: list[Object]) -> tuple[int, int]:
        """How many pods are expected, and how many must stay healthy."""
        most_down, least_up = budget["spec"].get("maxUnavailable"), budget["spec"].get("minAvailable")
        if most_down is None and least_up is None:
            return 0, 0
        expected = self._scale(budget, pods) if _needs_scale(budget) else len(pods)
        if most_down is None:
            return expected, _scaled(least_up, expected)
        return expected, max(expected - _scaled(most_down, expected), 0)

    def _scale(self, budget: Object, pods: list[Object]) -> int:
        """The replicas of the pods' controllers. Pods without one are not expected."""
        scales: dict[str, int] = {}
        is_left_out: dict[str, bool] = {}
        uncounted = 0
        for pod in pods:
            if (reference := controller_of(pod)) is None:
                continue
            if reference["uid"] not in is_left_out:
                owner = self._scaling_owner(budget, pod, reference)
                is_left_out[reference["uid"]] = owner is None
                if owner:
                    scales[owner["metadata"]["uid"]] = owner["spec"]["replicas"]
            uncounted += is_left_out[reference["uid"]]
        total = sum(scales.values()) + uncounted
        # An owner that the import left out still wants the pods that have gone since.
        return max(total, budget["status"].get("expectedPods", 0)) if uncounted else total

    def _scaling_owner(self, budget: Object, pod: Object, reference: Object) -> Object | None:
        """None for an owner that an import left out."""
        if (owner := self._consult(budget, reference)) is None:
            if is_imported(pod):
                return None
            raise _UnknownScaleError(f"found no controllers for pod {quoted(pod['metadata']['name'])}")
        if dig(owner, "spec", "replicas") is None:
            resource = self.world.kinds.of_owner(reference)
            raise _UnknownScaleError(f"{resource and resource.name} does not implement the scale subresource")
        above = controller_of(owner)
        if above and (reference["kind"], above["kind"]) == (REPLICA_SETS.kind, DEPLOYMENTS.kind):
            deployment = self._consult(budget, above)
            return deployment if deployment and dig(deployment, "spec", "replicas") is not None else owner
        return owner

    def _consult(self, budget: Object, reference: Object) -> Object | None:
        self._consulted.setdefault(reference["uid"], {})[key_of(budget)] = None
        resource = self.world.kinds.of_owner(reference)
        owner = self.cache.get(resource, reference["name"], budget["metadata"]["namespace"]) if resource else None
        return owner if owner and owner["metadata"]["uid"] == reference["uid"] else None

    def _write(self, budget: Object, status: Object, reason: str, message: str = "") -> Write | None:
        old = budget["status"]
        condition = {
            "type": "DisruptionAllowed",
            "status": str(status["disruptionsAllowed"] > 0),
            "reason": reason,
            "message": message,
        }
        if generation := status.get("observedGeneration", old.get("observedGeneration")):
            condition["observedGeneration"] = generation
        status = {**status, "conditions": with_condition(old.get("conditions"), condition, timestamp(self.clock.now()))}
        if all(value == old.get(field) for field, value in status.items()):
            return None
        if status.get("disruptedPods"):
            status["disruptedPods"] = writes.replacing(old.get("disruptedPods"), status["disruptedPods"])
        return writes.amend(DISRUPTION_BUDGETS, budget, {"status": status}, "status")

    def _event(self, budget: Object, reason: str, message: str, *, warning: bool = False) -> Write:
        return self.world.events.event(
            "controllermanager", DISRUPTION_BUDGETS, budget, reason, message, warning=warning
        )
