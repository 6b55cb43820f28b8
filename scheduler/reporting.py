"""Tells the cluster how an attempt went: the events, the PodScheduled condition and the result annotations."""

import logging
from functools import partial

from kubesim.kube import writes
from kubesim.kube.clock import Clock, timestamp
from kubesim.kube.component import Client
from kubesim.kube.errors import ApiError
from kubesim.kube.events import EventRecorder
from kubesim.kube.objects import EMPTY, Object, condition_of, with_metadata
from kubesim.kube.resources import PODS
from kubesim.kube.writes import Write
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.explain.annotations import Annotator
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.queue import Entry

log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, client: Client, clock: Clock, events: EventRecorder, annotator: Annotator) -> None:
        self._client, self._clock, self._events, self._annotator = client, clock, events, annotator

    def annotate(self, cycle: Cycle, write: Write) -> Write:
        """The API server copies a Binding's annotations to the pod, so they cost no write of their own."""
        if write.subresource == "binding" and (annotations := self._annotator.of(cycle.pod, cycle.attempt)):
            own = write.body["metadata"].get("annotations", {})
            return write._replace(body=with_metadata(write.body, annotations={**own, **annotations}))
        return write

    def scheduled(self, cycle: Cycle) -> None:
        message = f"Successfully assigned {cycle.pod} to {cycle.attempt.node}"
        event = self._events.event(cycle.profile.name, PODS, cycle.pod.obj, "Scheduled", message, action="Binding")
        self._client.send(event)

    def failed(self, cycle: Cycle, entry: Entry, nominated: str) -> None:
        """A retry that ends as the last one did writes nothing."""
        attempt, pod = cycle.attempt, entry.pod.obj
        known = condition_of(pod, "PodScheduled") or EMPTY
        outcome = attempt.reason, attempt.message, nominated
        stored = known.get("reason"), known.get("message"), pod["status"].get("nominatedNodeName", "")
        previous, entry.reported = entry.reported or stored, outcome
        if outcome == previous:
            return
        condition: Object = {"type": "PodScheduled", "status": "False", "reason": outcome[0], "message": outcome[1]}
        if known.get("status") != "False":
            condition["lastTransitionTime"] = timestamp(self._clock.now())
        if generation := pod["metadata"].get("generation"):
            condition["observedGeneration"] = generation
        changes: Object = {"status": {"conditions": [condition]}}
        if nominated or cycle.nominated_node or stored[2]:  # Otherwise leave it to whoever may just have set it.
            changes["status"]["nominatedNodeName"] = nominated or None
        if annotations := self._annotator.of(entry.pod, attempt):
            changes["metadata"] = {"annotations": annotations}
            self._annotator.sent(entry.pod.uid, annotations)
        self._client.send(
            writes.patch(PODS, pod, changes, "status", strategic=True), partial(self._reported, entry.pod, annotations)
        )
        source, message = attempt.profile, attempt.message
        self._client.send(
            self._events.event(source, PODS, pod, "FailedScheduling", message, warning=True, action="Scheduling")
        )

    def _reported(self, pod: PodInfo, annotations: dict[str, str], error: ApiError | None) -> None:
        self._annotator.seen(pod.uid, annotations)
        if error and error.code not in (403, 404, 409):  # Those mean that the pod or its namespace has gone.
            log.warning("pod %s: its status could not be written: %s", pod, error)

    def nomination_dropped(self, pod: PodInfo) -> None:
        self._client.send(writes.patch(PODS, pod.obj, {"status": {"nominatedNodeName": None}}, "status"))
