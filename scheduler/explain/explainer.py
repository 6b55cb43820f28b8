"""Takes note of each attempt, and answers the questions `explain` and `metrics`."""

from collections import Counter
from typing import TYPE_CHECKING

from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.explain.history import History
from kubesim.scheduler.explain.inquiry import Inquiry

if TYPE_CHECKING:
    from kubesim.scheduler.scheduler import Scheduler


class Explainer:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler = scheduler
        self.history = History()
        self._results: Counter[tuple[str, str]] = Counter()
        self._binding: dict[str, Cycle] = {}  # attempts that have chosen a node, and have not ended yet

    def record(self, cycle: Cycle) -> None:
        attempt = cycle.attempt
        if attempt.reason:
            return self._ended(cycle)
        self._binding[cycle.pod.uid] = cycle
        nominated = attempt.node == cycle.nominated_node and len(attempt.examined) == 1
        self.history.keep_table(cycle.pod.uid, attempt, was_nominated=nominated)

    def binding_ended(self, cycle: Cycle) -> None:
        if self._binding.pop(cycle.pod.uid, None):  # Otherwise the pod has been deleted.
            self._ended(cycle)

    def forget(self, pod: Object) -> None:
        self.history.forget(pod["metadata"]["uid"])
        if cycle := self._binding.pop(pod["metadata"]["uid"], None):
            self._scheduler.durations.observe_all(cycle.attempt.timings)

    def _ended(self, cycle: Cycle) -> None:
        attempt = cycle.attempt
        self.history.summarise(cycle.pod.uid, attempt)
        self._results[attempt.profile, attempt.reason] += 1
        self._scheduler.durations.observe_all(attempt.timings)

    def answer(self, question: str, arguments: Object) -> Object:
        scheduler = self._scheduler
        if question == "explain":
            pod = arguments["pod"]
            inquiry = Inquiry(scheduler, self.history, pod, arguments["node"], arguments["limit"])
            return inquiry.answer(self._binding.get(pod["metadata"]["uid"]))
        if question == "metrics":
            from kubesim.scheduler.explain.metrics import Metrics  # Most runs never need prometheus_client.

            return {"text": Metrics(scheduler.durations, self._results, scheduler.queue).text()}
        raise ApiError.bad_request(f"the scheduler does not know the question {question!r}")
