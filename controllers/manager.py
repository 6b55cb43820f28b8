"""The controllers as a component: one shared cache, one queue, and all the retrying."""

import logging
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from kubesim.controllers.controller import Controller, LookAgain, World
from kubesim.controllers.kinds import Kinds
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.projections import Projection, projection_for
from kubesim.kube.cache import Cache
from kubesim.kube.clock import Clock
from kubesim.kube.component import Client
from kubesim.kube.errors import ApiError
from kubesim.kube.events import EventRecorder
from kubesim.kube.objects import Key, Object
from kubesim.kube.resources import CRDS, EVENTS, Resource
from kubesim.kube.timers import Timers
from kubesim.kube.writes import Write

log = logging.getLogger(__name__)

Task = tuple[Controller, Key]

KEYS_PER_STRETCH = 200
FIRST_RETRY_SECONDS = 0.005
LONGEST_RETRY_SECONDS = 1000
RETRIES_AWAITED = 5  # Settling waits for this many in a row; later ones go on in the background.


class _Route(NamedTuple):
    """What happens to each change of one resource."""

    project: Projection | None
    controllers: list[Controller]
    wakes_some: bool  # whether a controller is idle without objects of this resource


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
        self._kinds = Kinds()
        world = World(self._cache, clock, EventRecorder(clock), seed, self._kinds)
        self._controllers = [controller(world) for controller in controllers]
        self._follows_all_kinds = any(each.watches_everything for each in self._controllers)
        self._routes: dict[Resource, _Route] = {}
        named = [resource for each in self._controllers for resource in (*each.watches, *each.reads)]
        for resource in named:
            self._watch(resource, read=True)
        for resource in self._kinds if self._follows_all_kinds else ():
            self._watch(resource, read=False)

    def observe(self, resource: Resource, obj: Object, deleted: bool) -> None:
        project, controllers, wakes_some = self._routes[resource]
        try:
            obj = project(obj) if project else obj
            old = self._cache.record(resource, obj, deleted)
            if wakes_some and (deleted or not old) and len(self._cache.all(resource)) == (0 if deleted else 1):
                self._routes = {each: self._route(each, route.project) for each, route in self._routes.items()}
            if resource == CRDS and self._follows_all_kinds and (defined := self._kinds.define(obj)):
                self._watch(defined, read=False)
        except Exception:  # One odd object must not stop the controllers.
            log.exception("cannot cache %s %s", resource.kind, obj["metadata"]["name"])
            return
        old, new = old or (obj if deleted else None), None if deleted else obj
        for controller in controllers:
            try:
                for key in controller.affected(resource, old, new):
                    self._enqueue((controller, key))
            except Exception:  # Nor must one controller's fault stop the others.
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

    def _watch(self, resource: Resource, *, read: bool) -> None:
        if resource not in self._routes:
            self._routes[resource] = self._route(resource, projection_for(resource, read=read))
            self._client.watch(resource)

    def _route(self, resource: Resource, project: Projection | None) -> _Route:
        interested = [
            each
            for each in self._controllers
            if (each.watches_everything or resource in each.watches)
            and ((needed := each.idle_without) is None or needed == resource or self._cache.all(needed))
        ]
        return _Route(project, interested, any(each.idle_without == resource for each in interested))

    def _enqueue(self, task: Task) -> None:
        if in_flight := self._rounds.get(task):
            in_flight.dirty = True
        else:
            self._ready[task] = None

    def _reconcile(self, task: Task) -> None:
        controller, key = task
        self._timers.cancel(task)
        self._retries.cancel(task)
        now, writes, reminders = self._clock.now(), [], []
        try:
            for step in controller.reconcile(key):
                if isinstance(step, LookAgain):
                    reminders.append(step)
                elif not self._touches_mirror(step):
                    writes.append(step)
        except Exception:
            log.exception("%s cannot reconcile %s", controller.name, "/".join(key))
            return self._retry_later(task)
        overdue = bool(reminders) and self._remind(task, reminders, now)
        if not writes:
            return self._conclude(task, retry=overdue)
        self._rounds[task] = _Round(len(writes), False, overdue)
        for write in writes:
            served = self._kinds.served_as.get(write.resource)
            self._client.send(
                write._replace(resource=served) if served else write, partial(self._answered, task, write)
            )

    def _remind(self, task: Task, reminders: list[LookAgain], now: float) -> bool:
        """True if one is overdue. That backs off like a failure, or the task would spin."""
        if ahead := [each for each in reminders if each.at > now]:
            self._timers.set(task, min(ahead).at, finishing=any(each.finishing for each in ahead))
        return len(ahead) < len(reminders)

    def _touches_mirror(self, write: Write) -> bool:
        """The last guard of what `--sync` copies from a real cluster."""
        target = self._cache.get(write.resource, write.name, write.namespace)
        return target is not None and is_mirrored(target)

    def _answered(self, task: Task, write: Write, error: ApiError | None) -> None:
        current = self._rounds[task]
        current.unanswered -= 1
        if error and write.resource != EVENTS:
            current.retry = True
            # A conflict or a missing object only means that the cache was behind.
            outdated = error.code == 409 or (error.code == 404 and write.verb != "create")
            if not outdated and not current.refused:
                current.refused = True
                self._report(task, write, error)
        if current.unanswered:
            return
        del self._rounds[task]
        self._conclude(task, retry=current.retry)
        if current.dirty and not current.refused:
            self._ready[task] = None

    def _report(self, task: Task, write: Write, error: ApiError) -> None:
        controller, key = task
        log.debug("%s: %s %s was refused: %s", controller.name, write.verb, write.resource.name, error)
        try:
            for report in controller.failed(key, write, error):
                if not self._touches_mirror(report):
                    self._client.send(report)
        except Exception:
            log.exception("%s cannot report a failure of %s", controller.name, "/".join(key))

    def _conclude(self, task: Task, *, retry: bool) -> None:
        if retry:
            self._retry_later(task)
        else:
            self._failures.pop(task, None)

    def _retry_later(self, task: Task) -> None:
        failures = self._failures[task] = self._failures.get(task, 0) + 1
        delay = min(FIRST_RETRY_SECONDS * 2 ** min(failures - 1, 30), LONGEST_RETRY_SECONDS)
        self._retries.set(task, self._clock.now() + delay, finishing=failures <= RETRIES_AWAITED)
