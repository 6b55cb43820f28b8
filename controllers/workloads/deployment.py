"""Deployments: a ReplicaSet for each version of the template, and the rollouts between them."""

from collections.abc import Iterable, Iterator

from kubesim.controllers.controller import LookAgain, Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.deployment_status import CREATE_ERROR, PROGRESSING, DeploymentStatus
from kubesim.controllers.workloads.rollout import (
    DESIRED_REPLICAS,
    MAX_REPLICAS,
    REVISION_HISTORY,
    Resize,
    Rollout,
    revision_of,
    size_of,
)
from kubesim.controllers.workloads.templates import (
    dependent,
    same_template,
    template_hash,
    unmarked_annotations,
)
from kubesim.controllers.workloads.workload import (
    ADMISSION_INPUTS,
    Workload,
    is_as_last_observed,
    oldest_first,
    status_of,
)
from kubesim.kube import writes
from kubesim.kube.cache import by_owner
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import DORMANT, is_dormant, is_restored
from kubesim.kube.names import REVISION, TEMPLATE_HASH
from kubesim.kube.objects import (
    Key,
    Object,
    annotations_of,
    condition_of,
    controller_of,
    dig,
    is_finished,
    is_terminating,
    labels_of,
    with_metadata,
)
from kubesim.kube.resources import DEPLOYMENTS, PODS, REPLICA_SETS, Resource
from kubesim.kube.writes import JSON_PATCH, Write

_NOT_INHERITED = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "deprecated.deployment.rollback.to",
    REVISION,
    REVISION_HISTORY,
    DESIRED_REPLICAS,
    MAX_REPLICAS,
)
_MAX_HISTORY_CHARACTERS = 2000
_MAX_NAME = 253


class DeploymentController(Workload):
    name = source = "deployment-controller"
    resource = DEPLOYMENTS
    watches = (DEPLOYMENTS, REPLICA_SETS, PODS, *ADMISSION_INPUTS)

    def concerned(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == REPLICA_SETS:
            yield from super().concerned(resource, old, new)
        elif old and (not new or is_finished(new)) and (reference := controller_of(old)):
            # Recreate waits for the last pod of a ReplicaSet that was scaled to nothing.
            replica_set = self.cache.get(REPLICA_SETS, reference["name"], old["metadata"]["namespace"])
            if replica_set and not size_of(replica_set):
                yield from super().concerned(REPLICA_SETS, replica_set, None)

    def sync(self, owner: Object) -> Iterator[Step]:
        if transfers := self.settle_ownership(REPLICA_SETS, owner):
            yield from transfers
            return
        rollout = self._rollout(owner)
        # One kind of change a round: each brings the Deployment back, and the next then sees its effect.
        for plan in () if is_terminating(owner) else (self._claim_imported, self._label_new, self._advance):
            if steps := [each for each in plan(rollout) if not self._touches_mirror(each)]:
                yield from steps
                return
        status = DeploymentStatus(rollout, self.clock.now())
        status.assess()
        yield from self.update_status(owner, **status.counts, conditions=status.conditions)
        if (at := status.times_out_at) is not None:
            yield LookAgain(at)
        if not is_terminating(owner) and (status.is_complete or owner["spec"].get("paused")):
            yield from _prune_history(rollout)

    def refused(self, owner: Object, write: Write, error: ApiError) -> Iterator[Write]:
        if write.verb == "create":
            message = f'Failed to create new replica set "{write.body["metadata"]["name"]}": {error.message}'
            yield from self.report(owner, CREATE_ERROR, message, warning=True)
            status = DeploymentStatus(self._rollout(owner), self.clock.now())
            status.set_progress("False", CREATE_ERROR, message)
            # Not `update_status`: the cache may not show yet that this round has reported a new ReplicaSet.
            yield writes.patch(DEPLOYMENTS, owner, {"status": {"conditions": status.conditions or None}}, "status")

    def _rollout(self, deployment: Object) -> Rollout:
        replica_sets = sorted(
            self.owned(REPLICA_SETS, deployment), key=lambda each: (oldest_first(each)[0], revision_of(each))
        )
        template, restored = deployment["spec"]["template"], is_restored(deployment)
        matches = [
            each for each in replica_sets if same_template(template, each["spec"]["template"], ignoring_form=restored)
        ]
        # Another version may have made several for what is one template here; the one in use is the newest revision.
        new = max(matches, key=revision_of, default=None) if restored else next(iter(matches), None)
        return Rollout(deployment, new, [each for each in replica_sets if each is not new])

    def _touches_mirror(self, write: Write) -> bool:
        target = write.resource == REPLICA_SETS and self.cache.get(REPLICA_SETS, write.name, write.namespace)
        return bool(target and is_mirrored(target))

    def _claim_imported(self, rollout: Rollout) -> Iterator[Write]:
        """Gives the Deployment's template to the imported ReplicaSet that ran it, where a dump made them differ."""
        deployment, template = rollout.deployment, rollout.deployment["spec"]["template"]
        imported = self.take_imported_template(deployment)
        if rollout.new or not rollout.old or not all(map(is_restored, (deployment, *rollout.old))):
            return
        unchanged = (
            same_template(template, imported, ignoring_form=True) if imported else is_as_last_observed(deployment)
        )
        if unchanged and status_of(deployment).get("updatedReplicas"):
            current = max(rollout.old, key=lambda each: (revision_of(each), size_of(each)))
            kept = {key: value for key, value in labels_of(current["spec"]["template"]).items() if key == TEMPLATE_HASH}
            replacement = with_metadata(template, labels={**labels_of(template), **kept})
            body = [{"op": "replace", "path": "/spec/template", "value": replacement}]
            namespace, name = current["metadata"]["namespace"], current["metadata"]["name"]
            yield Write("patch", REPLICA_SETS, namespace, name, body, "", JSON_PATCH)

    def _label_new(self, rollout: Rollout) -> Iterator[Write]:
        """Keeps the revision, annotations and minReadySeconds of the new ReplicaSet in step."""
        deployment, new = rollout.deployment, rollout.new
        if not new:
            return
        wanted, held = _new_annotations(rollout), annotations_of(new)
        min_ready = deployment["spec"].get("minReadySeconds", 0)
        if not wanted.items() <= held.items() or new["spec"].get("minReadySeconds", 0) != min_ready:
            yield _change(new, wanted, minReadySeconds=min_ready)
        if annotations_of(deployment).get(REVISION) != wanted[REVISION]:
            yield writes.patch(DEPLOYMENTS, deployment, {"metadata": {"annotations": {REVISION: wanted[REVISION]}}})

    def _advance(self, rollout: Rollout) -> Iterator[Write]:
        if rollout.deployment["spec"].get("paused") or rollout.was_scaled:
            steps = list(self._resize(rollout, rollout.scaling_step()))
            yield from steps
            if steps or rollout.deployment["spec"].get("paused"):
                return
        if not rollout.is_rolling and any(map(self._still_runs, rollout.old)):
            yield from self._resize(rollout, ((each, 0) for each in rollout.old if size_of(each)))
        elif not rollout.new:
            yield from self._create_new(rollout)
        else:
            yield from self._resize(rollout, rollout.rolling_step(rollout.new))

    def _still_runs(self, replica_set: Object) -> bool:
        if size_of(replica_set) or status_of(replica_set).get("replicas"):
            return True
        return not all(map(is_finished, self.cache.find(PODS, by_owner, replica_set["metadata"]["uid"])))

    def _resize(self, rollout: Rollout, sizes: Iterable[Resize]) -> Iterator[Write]:
        annotations = rollout.size_annotations
        for replica_set, size in sizes:
            before = size_of(replica_set)
            if size != before and not is_mirrored(replica_set):
                self._announce_scaling(rollout.deployment, replica_set, before, size)
            if size != before or (size and not annotations.items() <= annotations_of(replica_set).items()):
                yield _change(replica_set, annotations, replicas=size)

    def _announce_scaling(self, deployment: Object, replica_set: Object, before: int, size: int) -> None:
        direction, name = "up" if size > before else "down", replica_set["metadata"]["name"]
        self.announce(deployment, "ScalingReplicaSet", f"Scaled {direction} replica set {name} from {before} to {size}")

    def _create_new(self, rollout: Rollout) -> Iterator[Write]:
        deployment, spec = rollout.deployment, rollout.deployment["spec"]
        collisions = status_of(deployment).get("collisionCount", 0)
        digest = template_hash(spec["template"], collisions)
        name = f"{deployment['metadata']['name'][: _MAX_NAME - len(digest) - 1]}-{digest}"
        if self.cache.get(REPLICA_SETS, name, deployment["metadata"]["namespace"]):
            yield from self.update_status(deployment, collisionCount=collisions + 1)
            return
        labels = {**labels_of(spec["template"]), TEMPLATE_HASH: digest}
        matched = {**spec["selector"].get("matchLabels", {}), TEMPLATE_HASH: digest}
        annotations = {**_new_annotations(rollout), **rollout.size_annotations}
        new_spec = {
            "replicas": rollout.size_for_new(),
            "minReadySeconds": spec.get("minReadySeconds", 0),
            "selector": {**spec["selector"], "matchLabels": matched},
            "template": with_metadata(spec["template"], labels=labels),
        }
        metadata = {"name": name, "labels": labels, "annotations": annotations}
        new = dependent(REPLICA_SETS, DEPLOYMENTS, deployment, metadata, spec=new_spec)
        yield writes.create(REPLICA_SETS, new)
        if size_of(new):
            self._announce_scaling(deployment, new, 0, size_of(new))
        if dig(condition_of(deployment, PROGRESSING), "reason") != CREATE_ERROR:
            status = DeploymentStatus(rollout, self.clock.now())
            status.set_progress("True", "NewReplicaSetCreated", f'Created new replica set "{name}"')
            yield from self.update_status(deployment, conditions=status.conditions)


def _change(replica_set: Object, annotations: dict[str, str], **spec: int) -> Write:
    """An imported ReplicaSet wakes, so that it follows its new spec."""
    waking = {DORMANT: None} if is_dormant(replica_set) else {}
    return writes.patch(REPLICA_SETS, replica_set, {"metadata": {"annotations": annotations | waking}, "spec": spec})


def _new_annotations(rollout: Rollout) -> dict[str, str]:
    inherited = unmarked_annotations(rollout.deployment)
    annotations = {key: value for key, value in inherited.items() if key not in _NOT_INHERITED}
    own = revision_of(rollout.new) if rollout.new else 0
    revision = max(own, 1 + max(map(revision_of, rollout.old), default=0))
    if rollout.new and 0 < own < revision:
        history = ",".join(filter(None, (annotations_of(rollout.new).get(REVISION_HISTORY), str(own))))
        while len(history) > _MAX_HISTORY_CHARACTERS:
            history = history.partition(",")[2]
        annotations[REVISION_HISTORY] = history
    return {**annotations, REVISION: str(revision)}


def _prune_history(rollout: Rollout) -> Iterator[Write]:
    old = sorted((each for each in rollout.old if not is_terminating(each)), key=revision_of)
    excess = len(old) - rollout.deployment["spec"].get("revisionHistoryLimit", 10)
    for each in old[: max(excess, 0)]:
        is_empty = not size_of(each) and not status_of(each).get("replicas")
        if is_empty and not is_mirrored(each) and (is_dormant(each) or is_as_last_observed(each)):
            yield writes.delete(REPLICA_SETS, each)
