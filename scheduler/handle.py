"""What a plugin may use of the scheduler around it."""

import reprlib
from collections.abc import Collection, Hashable, Iterator
from random import Random
from typing import TYPE_CHECKING

import orjson

from kubesim.kube.cache import Terms
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write
from kubesim.scheduler.authoring.columns import find_objects
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.pod_info import PodInfo

if TYPE_CHECKING:
    from kubesim.scheduler.scheduler import Scheduler


def check_write(write: object) -> None:
    """Raises now what would otherwise fail in the wiring, far from its cause."""
    if not isinstance(write, Write) or not isinstance(write.resource, Resource):
        raise TypeError(f"{reprlib.repr(write)} is not a write; make one with `writes`")
    orjson.dumps([write.verb, *write[2:]])


class Handle:
    """`client`, `cache`, `table` and `events` are for the built-in plugins, and may change in any release."""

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

    def get(self, resource: Resource, name: str, namespace: str = "") -> Object | None:
        self._require_watch(resource)
        return self.cache.get(resource, name, namespace)

    def objects(self, resource: Resource) -> Collection[Object]:
        self._require_watch(resource)
        return self.cache.all(resource).values()

    def find(self, resource: Resource, terms: Terms, term: Hashable) -> Collection[Object]:
        """The objects for which `terms(obj)` yields `term`, from an index that is kept up to date."""
        self._require_watch(resource)
        return find_objects(self.cache, resource, terms, term)

    def _require_watch(self, resource: Resource) -> None:
        if resource not in self._scheduler.observers.watched:
            raise LookupError(f"{resource.name} can be looked up once they are in `watches` and the plugin has started")

    def nodes(self) -> NodeView:
        return NodeView(self.table)

    def send(self, write: Write) -> None:
        check_write(write)
        self.client.send(write)

    def pending_pods(self) -> Iterator[PodInfo]:
        """Every pod that has no node yet, those on their way to one included."""
        return iter(self._scheduler.pending.values())

    def waiting(self) -> Iterator[Cycle]:
        """The cycles of the pods that wait at Permit."""
        return self._scheduler.binder.waiting()

    def is_waiting(self, pod: PodInfo) -> bool:
        return self._scheduler.binder.waits_at_permit(pod.uid)

    def allow(self, pod: PodInfo) -> None:
        """Ends this plugin's Wait."""
        self._scheduler.binder.allow(pod.uid, self._plugin)

    def reject(self, pod: PodInfo, message: str) -> bool:
        """Turns down a pod that is waiting. False if it is not."""
        return self._scheduler.binder.reject(pod.uid, self._plugin, str(message))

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
        if entry := self._scheduler.queue.get(pod.uid):
            entry.reported = "", "", ""  # The pod no longer shows its last outcome, so the next one must be written.
