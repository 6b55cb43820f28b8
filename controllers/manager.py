"""The controllers as a component: one shared cache, one queue, and all the retrying."""

import logging
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from kubesim.controllers.controller import Controller, LookAgain, World
from kubesim.controllers.losses import Losses
from kubesim.kube.cache import Cache
from kubesim.kube.clock import Clock
from kubesim.kube.component import Client
from kubesim.kube.errors import ApiError
from kubesim.kube.events import EventRecorder
from kubesim.kube.objects import Key, Object
from kubesim.kube.resources import EVENTS, Resource
from kubesim.kube.timers import Timers
from kubesim.kube.writes import Write

log = logging.getLogger(__name__)

Task = tuple[Controller, Key]

KEYS_PER_STRETCH = 200
FIRST_RETRY_SECONDS = 0.005
LONGEST_RETRY_SECONDS = 1000
RETRIES_AWAITED = 5  # Settling waits for this many in a row; later ones go on in the background.


@dataclass(slots=True)
class _Round:
    """One reconciliation whose writes are in flight."""

    unanswered: int
    dirty: bool = False
    retry: bool = False
    refused: bool = False


class ControllerManager:
    def __init__(self, controllers: Iterable[type[Controller]], seed: int, client: Client, clock: Clock) -> None:
        self._client, self._clock = client, clock
        self._cache = Cache()
        self._ready: OrderedDict[Task, None] = OrderedDict()
        self._rounds: dict[Task, _Round] = {}
        self._failures: dict[Task, int] = {}
        self._timers: Timers[Task] = Timers()
        self._retries: Timers[Task] = Timers()
        self._losses = Losses()
        world = World(self._cache, clock, EventRecorder(clock), seed, client.watch, self._losses)
        self._controllers = [controller(world) for controller in controllers]
        self._interested: dict[Resource, list[Controller]] = {}
        for controller in self._controllers:
            for resource in (*controller.watches, *controller.reads):
                client.watch(resource)

    def observe(self, resource: Resource, obj: Object, deleted: bool) -> None:
        old = self._cache.record(resource, obj, deleted)
        if deleted:
            self._losses.record(obj)
        if resource not in self._interested:
            self._interested[resource] = [
                each for each in self._controllers if each.watches_everything or resource in each.watches
            ]
        for controller in self._interested[resource]:
            try:
                for key in controller.affected(resource, old or (obj if deleted else None), None if deleted else obj):
                    self._enqueue((controller, key))
            except Exception:  # One controller's fault must not stop the others.
                log.exception("%s cannot read %s %s", controller.name, resource.kind, obj["metadata"]["name"])

    def work(self) -> bool:
        now = self._clock.now()
        for task in (*self._timers.pop_due(now), *self._retries.pop_due(now)):
            self._enqueue(task)
        for _ in range(min(len(self._ready), KEYS_PER_STRETCH)):
            self._reconcile(self._ready.popitem(last=False)[0])
        return bool(self._ready)

    def wake_at(self) -> float | None:
        return min((at for at in (self._timers.next_at(), self._retries.next_at()) if at is not None), default=None)

    def waiting_for(self) -> str | None:
        for timers, doing in ((self._timers, "waits for"), (self._retries, "is retrying")):
            for controller, key in timers.finishing:
                return f"{controller.name} {doing} {'/'.join(filter(None, key))}"
        return None

    def answer(self, question: str, arguments: Object) -> Object:
        raise ApiError.bad_request(f"the controllers cannot answer {question!r}")

    def _enqueue(self, task: Task) -> None:
        if in_flight := self._rounds.get(task):
            in_flight.dirty = True
        else:
            self._ready[task] = None

    def _reconcile(self, task: Task) -> None:
        controller, key = task
        self._timers.cancel(task)
        self._retries.cancel(task)
        try:
            steps = list(controller.reconcile(key))
        except Exception:
            log.exception("%s cannot reconcile %s", controller.name, "/".join(key))
            return self._retry_later(task)
        if reminders := [step for step in steps if isinstance(step, LookAgain)]:
            self._timers.set(task, min(reminders).at, finishing=any(each.finishing for each in reminders))
        writes = [step for step in steps if isinstance(step, Write)]
        if not writes:
            self._failures.pop(task, None)
            return
        self._rounds[task] = _Round(len(writes))
        for write in writes:
            self._client.send(write, partial(self._answered, task, write))

    def _answered(self, task: Task, write: Write, error: ApiError | None) -> None:
        current = self._rounds[task]
        current.unanswered -= 1
        if error and write.resource != EVENTS:
            current.retry = True
            # A conflict or a missing object only means that the cache was behind.
            outdated = error.code == 409 or (error.code == 404 and write.verb != "create")
            if not outdated and not current.refused:
                current.refused = True
                for report in task[0].failed(task[1], write, error):
                    self._client.send(report)
        if current.unanswered:
            return
        del self._rounds[task]
        if current.retry:
            self._retry_later(task)
        else:
            self._failures.pop(task, None)
        if current.dirty and not current.refused:
            self._ready[task] = None

    def _retry_later(self, task: Task) -> None:
        failures = self._failures[task] = self._failures.get(task, 0) + 1
        delay = min(FIRST_RETRY_SECONDS * 2 ** min(failures - 1, 30), LONGEST_RETRY_SECONDS)
        self._retries.set(task, self._clock.now() + delay, finishing=failures <= RETRIES_AWAITED)
