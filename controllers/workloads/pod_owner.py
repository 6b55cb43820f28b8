"""What the workloads that own pods share. A round costs in proportion to the pods that changed since the last."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Generic, TypeVar

from kubesim.controllers.controller import Step, World
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.crew import ACTIVE, STRAY, WRITES_PER_ROUND, Crew
from kubesim.controllers.workloads.pods import is_active
from kubesim.controllers.workloads.templates import dependent, inherited_metadata
from kubesim.controllers.workloads.workload import Workload, is_controlled_by, selector_of
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Key, Object, controller_of, is_terminating, key_of, labels_of
from kubesim.kube.resources import PODS, Resource
from kubesim.kube.writes import Write

C = TypeVar("C", bound=Crew)


class PodOwner(Workload, Generic[C]):
    crew_type: type[C]

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.crews: dict[Key, C] = {}

    @abstractmethod
    def manage(self, owner: Object, crew: C) -> Iterable[Step]:
        """Creates and deletes pods, and reports the status. The crew is up to date."""

    def basis(self, owner: Object, crew: C) -> Hashable:
        """What `tags` depends on. All pods are regrouped when it changes."""
        return None

    def tags(self, owner: Object, crew: C, pod: Object, standing: list[Hashable]) -> Iterable[Hashable]:
        return standing

    def noticed(self, crew: C, before: Object | None, after: Object | None) -> None:
        """Called for each pod that was regrouped."""

    def may_own(self, owner: Object, pod: Object) -> bool:
        return True

    def may_adopt(self, pod: Object) -> bool:
        return True

    def success_message(self, owner: Object, verb: str, pod_name: str) -> str:
        return f"{verb.capitalize()}d pod: {pod_name}"

    def failure_message(self, owner: Object, write: Write, error: ApiError) -> str:
        return f"Error {write.verb[:-1]}ing: {error.message}"

    def crew_of(self, owner: Object) -> C:
        if (key := key_of(owner)) not in self.crews:
            self.crews[key] = self.crew_type()
        return self.crews[key]

    def forget(self, owner: Object) -> None:
        super().forget(owner)
        self.crews.pop(key_of(owner), None)

    def concerned(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        for key in super().concerned(resource, old, new):
            if resource == PODS and (crew := self.crews.get(key)):
                pod = new or old or {}
                crew.changed[pod["metadata"]["name"]] = None
                crew.seek_orphans |= not controller_of(pod)
                if old and is_active(old) and not (new and is_active(new)):
                    crew.note_loss(pod, self.clock.now())
            yield key

    def sync(self, owner: Object) -> Iterator[Step]:
        crew = self.crew_of(owner)
        yield from self._regroup(owner, crew)
        if transfers := list(islice(self._transfers(owner, crew), WRITES_PER_ROUND)):
            yield from transfers
            return
        yield from self.manage(owner, crew)
        yield from crew.reminders(self.clock.now())

    def refused(self, owner: Object, write: Write, error: ApiError) -> Iterator[Write]:
        if write.resource == PODS and write.verb != "patch":
            crew = self.crew_of(owner)
            crew.refused, crew.batch = True, 1
            message = self.failure_message(owner, write, error)
            yield from self.report(owner, f"Failed{write.verb.capitalize()}", message, warning=True)

    def pod_from(self, owner: Object, template: Object, labels: Mapping[str, str] | None = None) -> Object:
        """Its top level, metadata and spec are the caller's to change."""
        metadata = {
            "generateName": f"{owner['metadata']['name']}-",
            **inherited_metadata(template, labels),
            "finalizers": template.get("metadata", {}).get("finalizers"),
        }
        return dependent(PODS, self.resource, owner, metadata, spec=dict(template["spec"]))

    def create_pods(self, crew: C, pods: Iterable[Object]) -> Iterator[Write]:
        """Takes as many as the slow start allows: each round that succeeds doubles the next."""
        for pod in islice(pods, crew.allowance(self.clock.now())):
            crew.creating, crew.refused = crew.creating + 1, False
            yield writes.create(PODS, pod)
        if crew.creating:
            crew.batch = min(2 * crew.batch, WRITES_PER_ROUND) if crew.creating == crew.batch else 1

    def delete_pods(self, crew: C, pods: Iterable[Object]) -> Iterator[Write]:
        doomed = (pod for pod in pods if not is_terminating(pod) and not is_mirrored(pod))
        for pod in islice(doomed, WRITES_PER_ROUND):
            crew.deleting[pod["metadata"]["name"]], crew.refused = pod["metadata"]["uid"], False
            yield writes.delete(PODS, pod)

    def _regroup(self, owner: Object, crew: C) -> Iterator[Write]:
        now, selector = self.clock.now(), selector_of(owner)
        min_ready, namespace = owner["spec"].get("minReadySeconds", 0), owner["metadata"]["namespace"]
        names, crew.changed = [*crew.changed, *crew.ripening.pop_due(now)], {}
        if (basis := (selector, min_ready, self.basis(owner, crew))) != crew.basis:
            crew.basis, crew.seek_orphans = basis, True
            names += [pod["metadata"]["name"] for pod in self.owned(PODS, owner)]
        for name in dict.fromkeys(names):
            before, pod = crew.pods.all.get(name), self.cache.get(PODS, name, namespace)
            crew.ripening.cancel(name)
            if name in crew.deleting and (not pod or is_terminating(pod)):
                yield from self.report(owner, "SuccessfulDelete", self.success_message(owner, "delete", name))
            if not pod or not is_controlled_by(pod, owner):
                pod = None
                crew.pods.discard(name)
            elif not selector.matches(labels_of(pod)) or not self.may_own(owner, pod):
                crew.pods.put(name, pod, () if is_mirrored(pod) else (STRAY,))
            else:
                crew.pods.put(name, pod, self.tags(owner, crew, pod, crew.standing(pod, min_ready, now)))
                if crew.creating and not before:
                    crew.creating -= 1
                    yield from self.report(owner, "SuccessfulCreate", self.success_message(owner, "create", name))
            self.noticed(crew, before, pod)
        crew.creating, crew.deleting = 0, {}

    def _transfers(self, owner: Object, crew: C) -> Iterator[Write]:
        """Releases and adoptions."""
        if is_terminating(owner):
            return
        for pod in crew.pods[STRAY].values():
            yield self.release(PODS, owner, pod)
        if crew.seek_orphans:
            orphans = self.orphans(PODS, owner, selector_of(owner))
            orphans = [pod for pod in orphans if self.may_own(owner, pod) and self.may_adopt(pod)]
            crew.seek_orphans = bool(orphans)
            yield from (self.adopt(PODS, owner, pod) for pod in orphans)


def active_only(standing: list[Hashable]) -> list[Hashable]:
    """For kinds that count no terminating or finished pod as ready."""
    return standing if ACTIVE in standing else []
