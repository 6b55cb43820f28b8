"""A Deployment's counts and conditions."""

from kubesim.controllers.workloads.replica_set import REPLICA_FAILURE
from kubesim.controllers.workloads.rollout import Rollout, size_of
from kubesim.controllers.workloads.workload import status_of
from kubesim.kube.clock import parse_timestamp, timestamp
from kubesim.kube.objects import Object, condition_of

PROGRESSING = "Progressing"
CREATE_ERROR = "ReplicaSetCreateError"
_COMPLETE, _TIMED_OUT, _PAUSED = "NewReplicaSetAvailable", "ProgressDeadlineExceeded", "DeploymentPaused"
_NO_DEADLINE = 2**31 - 1


class DeploymentStatus:
    def __init__(self, rollout: Rollout, now: float) -> None:
        self._rollout, self._now = rollout, now
        self._spec, self._before = rollout.deployment["spec"], status_of(rollout.deployment)
        self._deadline: int = self._spec.get("progressDeadlineSeconds", _NO_DEADLINE)
        self._conditions: dict[str, Object] = {each["type"]: each for each in self._before.get("conditions", ())}
        available = rollout.total("availableReplicas")
        self.counts = {
            "observedGeneration": rollout.deployment["metadata"].get("generation", 0),
            "replicas": rollout.total("replicas"),
            "updatedReplicas": status_of(rollout.new or {}).get("replicas", 0),
            "readyReplicas": rollout.total("readyReplicas"),
            "availableReplicas": available,
            "unavailableReplicas": max(sum(map(size_of, rollout.replica_sets)) - available, 0),
        }

    @property
    def conditions(self) -> list[Object]:
        return list(self._conditions.values())

    @property
    def is_complete(self) -> bool:
        counts = (self.counts[field] for field in ("replicas", "updatedReplicas", "availableReplicas"))
        return all(count == self._rollout.wanted for count in counts)

    @property
    def times_out_at(self) -> float | None:
        progress = self._conditions.get(PROGRESSING)
        if not progress or self._spec.get("paused") or self._reason in (_COMPLETE, _TIMED_OUT) or self.is_complete:
            return None
        since = progress.get("lastUpdateTime")
        return parse_timestamp(since) + self._deadline + 1 if since else None

    def set_progress(self, status: str, reason: str, message: str, *, renew: bool = False) -> None:
        if self._deadline != _NO_DEADLINE:
            self._set(PROGRESSING, status, reason, message, renew=renew)

    def assess(self) -> None:
        rollout = self._rollout
        self._note_pause()
        if self.counts["availableReplicas"] >= rollout.wanted - rollout.max_unavailable:
            self._set("Available", "True", "MinimumReplicasAvailable", "Deployment has minimum availability.")
        else:
            message = "Deployment does not have minimum availability."
            self._set("Available", "False", "MinimumReplicasUnavailable", message)
        if self._spec.get("paused"):
            return
        if self._deadline == _NO_DEADLINE:
            self._conditions.pop(PROGRESSING, None)
        self._note_progress()
        failures = (condition_of(each, REPLICA_FAILURE) for each in reversed(rollout.replica_sets))
        if failure := next(filter(None, failures), None):
            self._set(REPLICA_FAILURE, failure["status"], failure.get("reason", ""), failure.get("message", ""))
        else:
            self._conditions.pop(REPLICA_FAILURE, None)

    @property
    def _reason(self) -> str | None:
        return self._conditions.get(PROGRESSING, {}).get("reason")

    def _note_pause(self) -> None:
        if self._spec.get("paused"):
            if self._reason != _TIMED_OUT:
                self.set_progress("Unknown", _PAUSED, "Deployment is paused")
        elif self._reason == _PAUSED:
            self.set_progress("Unknown", "DeploymentResumed", "Deployment is resumed")

    def _note_progress(self) -> None:
        new = self._rollout.new
        subject = f'{"ReplicaSet" if new else "Deployment"} "{(new or self._rollout.deployment)["metadata"]["name"]}"'
        if new and self._reason in (None, CREATE_ERROR):
            self.set_progress("True", "FoundNewReplicaSet", f'Found new replica set "{new["metadata"]["name"]}"')
        if self._reason == _COMPLETE and self.counts["replicas"] == self.counts["updatedReplicas"]:
            return
        if self.is_complete:
            self.set_progress("True", _COMPLETE, f"{subject} has successfully progressed.")
        elif self._has_progressed():
            self.set_progress("True", "ReplicaSetUpdated", f"{subject} is progressing.", renew=True)
        elif (at := self.times_out_at) is not None and self._now >= at:
            self.set_progress("False", _TIMED_OUT, f"{subject} has timed out progressing.")

    def _has_progressed(self) -> bool:
        gain = {field: count - self._before.get(field, 0) for field, count in self.counts.items()}
        grew = any(gain[field] > 0 for field in ("updatedReplicas", "readyReplicas", "availableReplicas"))
        return grew or bool(gain["replicas"] < gain["updatedReplicas"])

    def _set(self, kind: str, status: str, reason: str, message: str, *, renew: bool = False) -> None:
        current, now = self._conditions.get(kind, {}), timestamp(self._now)
        if not renew and (current.get("status"), current.get("reason")) == (status, reason):
            return
        since = current.get("lastTransitionTime") if current.get("status") == status else now
        self._conditions.pop(kind, None)  # A changed condition moves to the end of the list.
        times = {"lastUpdateTime": now, "lastTransitionTime": since}
        self._conditions[kind] = {"type": kind, "status": status, **times, "reason": reason, "message": message}
