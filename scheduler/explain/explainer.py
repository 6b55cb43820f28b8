"""Keeps recent attempts, and answers `explain`."""

from typing import TYPE_CHECKING

from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.explain.tables import filter_table, score_table

if TYPE_CHECKING:
    from kubesim.scheduler.scheduler import Scheduler

KEPT_ATTEMPTS = 1000


class Explainer:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._attempts: dict[str, Attempt] = {}

    def record(self, cycle: Cycle) -> None:
        self._attempts.pop(cycle.pod.uid, None)
        self._attempts[cycle.pod.uid] = cycle.attempt
        if len(self._attempts) > KEPT_ATTEMPTS:
            del self._attempts[next(iter(self._attempts))]

    def binding_ended(self, cycle: Cycle) -> None:
        """The attempt that `record` was given now holds its last steps too."""

    def forget(self, pod: Object) -> None:
        self._attempts.pop(pod["metadata"]["uid"], None)

    def answer(self, question: str, arguments: Object) -> Object:
        """`arguments["pod"]` is the pod as stored."""
        if (attempt := self._attempts.get(arguments["pod"]["metadata"]["uid"])) is None:
            raise ApiError(404, "NotFound", "the scheduler has no record of an attempt on this pod")
        return {
            "node": attempt.node or None,
            "message": attempt.message,
            "filters": filter_table(attempt, attempt.examined),
            "scores": score_table(attempt, attempt.examined, final=True),
        }
