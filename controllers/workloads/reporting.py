"""Events as kube-controller-manager reports them: similar ones are combined, and floods cut off."""

from collections.abc import Iterator
from functools import partial

from kubesim.controllers.controller import World
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write

BURST = 25
REFILL_SECONDS = 300
SIMILAR_LIMIT = 10
MEMORY_SECONDS = 600
COMBINED = "(combined from similar events): "


class Reporter:
    """Reports on one object."""

    def __init__(self, world: World, source: str, resource: Resource) -> None:
        self._world, self._source, self._resource = world, source, resource
        self._recent: dict[str, tuple[float, set[str]]] = {}  # by reason: when it was last given, and the messages
        self._spent_until = {False: 0.0, True: 0.0}  # Warnings have an allowance of their own.

    def report(self, obj: Object, reason: str, message: str, *, warning: bool = False) -> Iterator[Write]:
        now = self._world.clock.now()
        spent_until = max(self._spent_until[warning], now) + REFILL_SECONDS
        if spent_until > now + BURST * REFILL_SECONDS:
            return
        self._spent_until[warning] = spent_until
        last_at, messages = self._recent.get(reason, (now, set()))
        messages = messages if now - last_at <= MEMORY_SECONDS else set()
        self._recent[reason] = now, messages
        event = partial(self._world.events.event, self._source, self._resource, obj, reason, warning=warning)
        if len(messages) < SIMILAR_LIMIT - 1 or message in messages:
            messages.add(message)
            yield event(message)
        else:
            write = event(COMBINED)
            yield write._replace(body={**write.body, "message": COMBINED + message})
