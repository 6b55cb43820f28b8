"""What a plugin may use of the scheduler around it."""

from collections.abc import Iterator
from random import Random
from typing import TYPE_CHECKING

from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.pod_info import PodInfo

if TYPE_CHECKING:
    from kubesim.scheduler.scheduler import Scheduler


class Handle:
    def __init__(self, scheduler: "Scheduler", profile: str, plugin: str) -> None:
        self._scheduler = scheduler
        self._plugin = plugin
        self.profile = profile
        self.client = scheduler.client
        self.clock = scheduler.clock
        self.cache = scheduler.cache
        self.table = scheduler.table
        self.events = scheduler.events
        self.random = Random(f"{scheduler.options.seed}/{profile}/{plugin}")

    def pending_pods(self) -> Iterator[PodInfo]:
        """Every pod that has no node yet, those on their way to one included."""
        return iter(self._scheduler.pending.values())

    def waiting(self) -> Iterator[Cycle]:
        """The cycles of the pods that wait at Permit."""
        return self._scheduler.binder.waiting()

    def allow(self, pod: PodInfo) -> None:
        """Ends this plugin's Wait."""
        self._scheduler.binder.allow(pod.uid, self._plugin)

    def reject(self, pod: PodInfo, message: str) -> bool:
        """Turns down a pod that is waiting. False if it is not."""
        return self._scheduler.binder.reject(pod.uid, self._plugin, message)

    def activate(self, pod: PodInfo) -> None:
        """Has a queued pod tried next, whatever it was waiting for."""
        if entry := self._scheduler.queue.get(pod.uid):
            self._scheduler.queue.activate(entry)

    def recheck(self, pod: PodInfo) -> None:
        """Runs PreEnqueue again for a pod that it holds."""
        if (entry := self._scheduler.queue.get(pod.uid)) and entry.gate:
            self._scheduler.queue.retry(entry)

    def drop_nomination(self, pod: PodInfo) -> None:
        self._scheduler.nominate(pod, "")
        self._scheduler.reporter.nomination_dropped(pod)
