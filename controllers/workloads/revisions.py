"""ControllerRevisions: the template history of StatefulSets and DaemonSets."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice
from typing import ClassVar, TypeVar

from kubesim.controllers.controller import Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.crew import Crew
from kubesim.controllers.workloads.pod_owner import PodOwner
from kubesim.controllers.workloads.templates import (
    REVISION_HASH,
    dependent,
    same_template,
    template_hash,
    unmarked_annotations,
    was_made_from,
)
from kubesim.controllers.workloads.workload import is_as_last_observed, oldest_first, status_of
from kubesim.kube import writes
from kubesim.kube.marks import is_restored
from kubesim.kube.objects import Object, is_terminating, labels_of
from kubesim.kube.resources import CONTROLLER_REVISIONS, PODS
from kubesim.kube.writes import Write

_MAX_PREFIX = 223


def template_in(revision: Object) -> Object:
    """A revision's data is free-form, so it may hold no template at all."""
    template = revision
    for key in ("data", "spec", "template"):
        template = part if isinstance(part := template.get(key), dict) else {}
    metadata = template.get("metadata", {})
    if not (isinstance(metadata, dict) and isinstance(metadata.get("labels") or {}, dict)):
        return {}
    return {key: value for key, value in template.items() if key != "$patch"}


class RevisedCrew(Crew):
    def __init__(self) -> None:
        super().__init__()
        self.history: list[Object] = []  # oldest first
        self.latest: Object | None = None  # the revision that holds the workload's template
        self.history_basis: object = None
        self.imported: Object | None = None  # the template that it was imported with, for as long as it keeps it


C = TypeVar("C", bound=RevisedCrew)


class RevisedOwner(PodOwner[C]):
    """Makes sure that the template has a revision before any pod is looked at."""

    hash_label: ClassVar[str]  # on revisions

    @abstractmethod
    def running_hash(self, owner: Object, pods: list[Object]) -> str | None:
        """The hash of the template that the cluster an import came from was last rolling out."""

    @abstractmethod
    def pod_label(self, revision: Object) -> str:
        """The `controller-revision-hash` of the pods made from a revision."""

    def sync(self, owner: Object) -> Iterator[Step]:
        crew = self.crew_of(owner)
        if steps := self.settle_ownership(CONTROLLER_REVISIONS, owner) or self._record_template(owner, crew):
            yield from steps
        elif crew.latest:
            yield from super().sync(owner)

    def prune_history(self, owner: Object, crew: C, in_use: Callable[[str], bool]) -> Iterator[Write]:
        idle = [each for each in crew.history if each is not crew.latest and not in_use(self.pod_label(each))]
        excess = len(idle) - owner["spec"].get("revisionHistoryLimit", 10)
        for each in idle[: max(excess, 0)]:
            if not is_mirrored(each) and not is_terminating(each):
                yield writes.delete(CONTROLLER_REVISIONS, each)

    def _record_template(self, owner: Object, crew: C) -> list[Write]:
        history = sorted(self.owned(CONTROLLER_REVISIONS, owner), key=lambda each: (_number(each), oldest_first(each)))
        basis = owner["metadata"].get("generation"), [each["metadata"]["resourceVersion"] for each in history]
        if basis == crew.history_basis:
            return []
        template, restored = owner["spec"]["template"], is_restored(owner)
        matches = [each for each in history if same_template(template, template_in(each), ignoring_form=restored)]
        crew.history, crew.latest = history, matches[-1] if matches else None
        if is_terminating(owner):
            return []
        following = _number(history[-1]) + 1 if history else 1
        if restored and all(map(is_restored, history)) and (steps := self._restore(owner, crew, following)):
            return steps
        if not crew.latest:
            collisions = status_of(owner).get("collisionCount", 0)
            revision = self._revision(owner, template, template_hash(template, collisions), following)
            if self.cache.get(CONTROLLER_REVISIONS, revision["metadata"]["name"], owner["metadata"]["namespace"]):
                return list(self.update_status(owner, collisionCount=collisions + 1))
            return [writes.create(CONTROLLER_REVISIONS, revision)]
        if _number(crew.latest) < following - 1 and not is_mirrored(crew.latest):
            return [writes.patch(CONTROLLER_REVISIONS, crew.latest, {"revision": following})]
        crew.history_basis = basis
        return []

    def _restore(self, owner: Object, crew: C, number: int) -> list[Write]:
        """Ties an imported workload to the hash that its pods carry, so that they do not count as outdated."""
        template, pods = owner["spec"]["template"], self.owned(PODS, owner)
        crew.imported = imported = self.take_imported_template(owner) or crew.imported
        if not (digest := self.running_hash(owner, pods)):
            return []
        revision = self._revision(owner, imported or template, digest, number)
        unchanged = same_template(template, imported, ignoring_form=True) if imported else is_as_last_observed(owner)
        if not unchanged:
            crew.imported = None
        stored = self.cache.get(CONTROLLER_REVISIONS, revision["metadata"]["name"], owner["metadata"]["namespace"])
        if not stored:
            carriers = (pod for pod in pods if labels_of(pod).get(REVISION_HASH) == self.pod_label(revision))
            is_known = imported or unchanged or any(was_made_from(pod, template) for pod in islice(carriers, 1))
            return [writes.create(CONTROLLER_REVISIONS, revision)] if is_known else []
        if unchanged and stored in crew.history and (imported or not crew.latest):
            crew.latest, crew.imported = stored, template
        return []

    def _revision(self, owner: Object, template: Object, digest: str, number: int) -> Object:
        metadata = {
            "name": f"{owner['metadata']['name'][:_MAX_PREFIX]}-{digest}",
            "labels": {**labels_of(template), self.hash_label: digest},
            "annotations": unmarked_annotations(owner),
        }
        data = {"spec": {"template": {"$patch": "replace", **template}}}
        return dependent(CONTROLLER_REVISIONS, self.resource, owner, metadata, data=data, revision=number)


def _number(revision: Object) -> int:
    number: int = revision.get("revision", 0)
    return number
