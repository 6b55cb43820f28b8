"""The in-process wiring: direct calls into the registry, no sockets, and a clock that jumps."""

from collections import deque
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from kubesim.apiserver.hub import MANAGERS
from kubesim.apiserver.record import Record
from kubesim.apiserver.server import ApiServer
from kubesim.apiserver.store import Change, Store
from kubesim.kube.clock import VirtualClock
from kubesim.kube.component import ComponentFactory, Done
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write
from kubesim.simulation.settings import SCHEDULER, Settings

if TYPE_CHECKING:  # The API server's process imports this module, and does without the scheduler and NumPy.
    from kubesim.scheduler.scheduler import Scheduler

T = TypeVar("T")

SETTLE_SECONDS = 24 * 3600  # of virtual time
# A component that is still writing after this many rounds at one instant, beyond one for each object, is in a loop.
SPARE_ROUNDS = 10_000


class LocalClient:
    def __init__(self, name: str, factory: ComponentFactory, server: ApiServer) -> None:
        self.name = name
        self._server = server
        self._watched: dict[str, Resource] = {}
        self._changes: deque[tuple[Resource, Record, bool]] = deque()
        self._unsent: list[tuple[Write, Done | None]] = []
        self._callbacks: list[Callable[[], None]] = []
        self.component = factory(self, server.registry.clock)

    def watch(self, resource: Resource) -> None:
        if resource.name not in self._watched:
            self._watched[resource.name] = resource
            self._changes.extend((resource, record, False) for record in self._server.store.records(resource.name))

    def send(self, write: Write, done: Done | None = None) -> None:
        self._unsent.append((write, done))

    def offload(self, call: Callable[[], T], done: Callable[[T], None]) -> None:
        self._callbacks.append(lambda: done(call()))

    def offer(self, changes: Sequence[Change]) -> None:
        for storage, record, _, deleted in changes:
            if resource := self._watched.get(storage):
                self._changes.append((resource, record, deleted))

    @property
    def has_news(self) -> bool:
        return bool(self._changes or self._callbacks or self._unsent)

    def catch_up(self) -> None:
        while self._changes or self._callbacks:
            while self._changes:
                resource, record, deleted = self._changes.popleft()
                self.component.observe(resource, record.obj, deleted)
            callbacks, self._callbacks = self._callbacks, []
            for callback in callbacks:
                callback()

    def step(self) -> bool:
        """One stretch of work, and its writes. True if the component has more to do."""
        self.catch_up()
        more = self.component.work()
        unsent, self._unsent = self._unsent, []
        with self._server.store.transaction():
            for write, done in unsent:
                outcome = self._perform(write)
                if done:
                    self._callbacks.append(partial(done, outcome))
        return more

    def _perform(self, write: Write) -> ApiError | None:
        try:
            self._server.registry.perform(write, MANAGERS[self.name])
        except ApiError as error:
            return error
        return None


class LocalCluster:
    """Nothing happens between calls: the components run only inside `settle` and `advance`."""

    def __init__(
        self,
        settings: Settings,
        clock: VirtualClock | None = None,
        store: Store | None = None,
        factories: dict[str, ComponentFactory] | None = None,
    ) -> None:
        self.settings = settings
        self.clock = clock or VirtualClock()
        self.server = ApiServer(self.clock, str(settings.seed), store)
        self._factories = factories or {name: settings.factory(name) for name in settings.components}
        self._clients: dict[str, LocalClient] = {}
        self.server.store.listeners.append(self._publish)
        self.server.on_new_epoch.append(self._clients.clear)

    @property
    def clients(self) -> dict[str, LocalClient]:
        """The components start when first needed, and again after a reset or an import."""
        for name, factory in self._factories.items():
            if name not in self._clients:
                self._clients[name] = LocalClient(name, factory, self.server)
        return self._clients

    def restart(self, name: str, settings: Settings) -> None:
        """Starts one component afresh under other settings. If they are refused, nothing changes."""
        self._factories[name], self.settings = settings.factory(name), settings
        self._clients.pop(name, None)

    def fork(self, seed: int | None = None) -> "LocalCluster":
        """Shares the stored objects, copies the clock and the generators, and rebuilds the components' caches."""
        clock, store = VirtualClock(self.clock.now()), self.server.store.copy()
        if seed is not None:
            settings = replace(self.settings, seed=seed, scheduler=replace(self.settings.scheduler, seed=seed))
            return LocalCluster(settings, clock, store)
        fork = LocalCluster(self.settings, clock, store, dict(self._factories))
        fork.server.registry.identities = deepcopy(self.server.registry.identities)
        if SCHEDULER in self._clients:
            ours, theirs = (cast("Scheduler", each.clients[SCHEDULER].component) for each in (self, fork))
            theirs.placer = deepcopy(ours.placer)
        return fork

    def ask(self, name: str, question: str, arguments: Object | None = None) -> Object:
        if name not in self.clients:
            raise ApiError.unavailable(f"this needs the {name}, and the cluster was made without")
        self.clients[name].catch_up()
        return self.clients[name].component.answer(question, arguments or {})

    def settle(self, seconds: float = SETTLE_SECONDS) -> None:
        """Runs until nothing is left but background timers, jumping the clock over the finishing ones."""
        deadline = self.clock.now() + seconds
        self._run_until_idle()
        while waits := [
            f"{name}: {why}" for name, each in self.clients.items() if (why := each.component.waiting_for())
        ]:
            if not self._jump_to_next_timer(deadline):
                raise UserError(f"not settled after {seconds:g} s of virtual time; {'; '.join(waits)}")

    def advance(self, seconds: float) -> None:
        """Moves the clock on by exactly this much, firing every timer on the way."""
        end = self.clock.now() + seconds
        self._run_until_idle()
        while self._jump_to_next_timer(end):
            pass
        self.clock.jump_to(end)

    def _jump_to_next_timer(self, limit: float) -> bool:
        timers = (client.component.wake_at() for client in self.clients.values())
        moment = min((at for at in timers if at is not None), default=None)
        if moment is None or moment > limit:
            return False
        self.clock.jump_to(moment)
        self._run_until_idle()
        return True

    def _run_until_idle(self) -> None:
        clients, store, rounds = list(self.clients.values()), self.server.store, 0
        while True:
            eager = [client.step() for client in clients]
            busy = [client.name for client, more in zip(clients, eager, strict=True) if more or client.has_news]
            if not busy:
                return
            rounds += 1
            if rounds > SPARE_ROUNDS and rounds > SPARE_ROUNDS + sum(len(store.records(s)) for s in store.storages()):
                raise UserError(f"not settled after {rounds} rounds at one instant; still busy: {', '.join(busy)}")

    def _publish(self, changes: Sequence[Change]) -> None:
        for client in self._clients.values():
            client.offer(changes)
