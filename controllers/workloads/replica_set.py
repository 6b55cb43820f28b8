"""ReplicaSets and ReplicationControllers: so many pods from one template."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import repeat

from kubesim.controllers.controller import Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.crew import ACTIVE, AVAILABLE, READY, WRITES_PER_ROUND, Crew
from kubesim.controllers.workloads.pod_owner import PodOwner, active_only
from kubesim.controllers.workloads.pods import is_active
from kubesim.controllers.workloads.scale_down import least_valuable_first
from kubesim.controllers.workloads.workload import ADMISSION_INPUTS, status_of
from kubesim.kube.cache import by_owner
from kubesim.kube.clock import timestamp
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, condition_of, controller_of, dig, is_terminating, labels_of
from kubesim.kube.resources import PODS, REPLICA_SETS, REPLICATION_CONTROLLERS
from kubesim.kube.writes import Write

FULLY_LABELED = "fully labeled"
REPLICA_FAILURE = "ReplicaFailure"
# One ranking serves for up to this share of the pods, so that scaling a large set down in small steps is not quadratic.
RANKING_SHARE = 0.02


class ReplicaCrew(Crew):
    def __init__(self) -> None:
        super().__init__()
        self.next_to_go: list[Object] = []
        self.tried = False  # whether this process has created or deleted a pod for it


class ReplicaSetController(PodOwner[ReplicaCrew]):
    name = source = "replicaset-controller"
    resource = REPLICA_SETS
    watches = (REPLICA_SETS, PODS, *ADMISSION_INPUTS)
    crew_type = ReplicaCrew
    always_in_status = ("replicas",)

    def basis(self, owner: Object, crew: ReplicaCrew) -> Hashable:
        return tuple(sorted(_template_labels(owner).items()))

    def tags(self, owner: Object, crew: ReplicaCrew, pod: Object, standing: list[Hashable]) -> Iterable[Hashable]:
        is_complete = _template_labels(owner).items() <= labels_of(pod).items()
        return active_only([*standing, FULLY_LABELED] if is_complete else standing)

    def noticed(self, crew: ReplicaCrew, before: Object | None, after: Object | None) -> None:
        if after and is_active(after):
            crew.next_to_go = []

    def may_adopt(self, pod: Object) -> bool:
        return is_active(pod)

    def manage(self, owner: Object, crew: ReplicaCrew) -> Iterator[Step]:
        pods, conditions = crew.pods, status_of(owner).get("conditions", [])
        missing = 0 if is_terminating(owner) else owner["spec"].get("replicas", 1) - pods.count(ACTIVE)
        if not missing or (crew.tried and not crew.refused):
            conditions = [each for each in conditions if each["type"] != REPLICA_FAILURE]
        if missing > 0:
            yield from self.create_pods(crew, repeat(self.pod_from(owner, owner["spec"]["template"]), missing))
        elif missing < 0:
            yield from self.delete_pods(crew, self._surplus(owner, crew, min(-missing, WRITES_PER_ROUND)))
        crew.tried |= bool(missing)
        yield from self.update_status(
            owner,
            replicas=pods.count(ACTIVE),
            fullyLabeledReplicas=pods.count(FULLY_LABELED),
            readyReplicas=pods.count(READY),
            availableReplicas=pods.count(AVAILABLE),
            observedGeneration=owner["metadata"].get("generation"),
            conditions=conditions,
        )

    def refused(self, owner: Object, write: Write, error: ApiError) -> Iterator[Write]:
        yield from super().refused(owner, write, error)
        if write.verb != "patch" and not condition_of(owner, REPLICA_FAILURE):
            failure = {
                "type": REPLICA_FAILURE,
                "status": "True",
                "lastTransitionTime": timestamp(self.clock.now()),
                "reason": f"Failed{write.verb.capitalize()}",
                "message": error.message,
            }
            yield from self.update_status(owner, conditions=[*status_of(owner).get("conditions", ()), failure])

    def _surplus(self, owner: Object, crew: ReplicaCrew, count: int) -> list[Object]:
        active = crew.pods[ACTIVE]
        ranked = [pod for pod in crew.next_to_go if pod["metadata"]["name"] in active]
        if len(ranked) < count:
            candidates = (pod for pod in active.values() if not is_mirrored(pod))
            ranked = least_valuable_first(candidates, self._related_pods(owner), self.clock.now())
            del ranked[count + int(len(active) * RANKING_SHARE) :]
        crew.next_to_go = ranked[count:]
        return ranked[:count]

    def _related_pods(self, owner: Object) -> Iterator[Object]:
        """Kubernetes ranks by crowding only where the ReplicaSet has an owner."""
        if parent := controller_of(owner):
            for sibling in self.cache.find(self.resource, by_owner, parent["uid"]):
                yield from filter(is_active, self.cache.find(PODS, by_owner, sibling["metadata"]["uid"]))


class ReplicationControllerController(ReplicaSetController):
    name = "replicationcontroller-controller"
    source = "replication-controller"
    resource = REPLICATION_CONTROLLERS
    watches = (REPLICATION_CONTROLLERS, PODS, *ADMISSION_INPUTS)


def _template_labels(owner: Object) -> dict[str, str]:
    return dig(owner, "spec", "template", "metadata", "labels") or {}
