"""Has the API server drop old Events, which the controllers never cache."""

from collections.abc import Iterator

from kubesim.controllers.controller import Controller, LookAgain, Step, World
from kubesim.kube import writes
from kubesim.kube.clock import timestamp
from kubesim.kube.objects import Key, Object
from kubesim.kube.resources import NAMESPACES, Resource

EVENT_SECONDS = 3600
SWEEP_SECONDS = 600


class EventExpiry(Controller):
    name = "event-expiry"
    watches = (NAMESPACES,)  # There always is one, and so a first look.

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._next_sweep = self.clock.now() + SWEEP_SECONDS

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        yield "", "events"

    def reconcile(self, key: Key) -> Iterator[Step]:
        if (now := self.clock.now()) >= self._next_sweep:
            self._next_sweep = now + SWEEP_SECONDS
            yield writes.expire_events(before=timestamp(now - EVENT_SECONDS))
        yield LookAgain(self._next_sweep)
