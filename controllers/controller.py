"""What a controller is: a function from cached state to the writes that would mend it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from kubesim.controllers.kinds import Kinds
from kubesim.kube.cache import Cache
from kubesim.kube.clock import Clock
from kubesim.kube.errors import ApiError
from kubesim.kube.events import EventRecorder
from kubesim.kube.objects import Key, Object
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write


class LookAgain(NamedTuple):
    at: float
    finishing: bool = False  # whether settling waits for it


Step = Write | LookAgain


@dataclass(frozen=True)
class World:
    cache: Cache
    clock: Clock
    events: EventRecorder
    seed: int
    kinds: Kinds  # all cached, if any controller `watches_everything`


class Controller(ABC):
    name: ClassVar[str]  # for `--controllers`; several classes may share one
    watches: ClassVar[tuple[Resource, ...]]
    reads: ClassVar[tuple[Resource, ...]] = ()  # cached too, but `affected` is not told of them
    # Also be told of every other kind, custom ones included. Those that no controller names are cached as metadata.
    watches_everything: ClassVar[bool] = False
    # If set, `affected` is told of other kinds only while an object of this one exists.
    idle_without: ClassVar[Resource | None] = None

    def __init__(self, world: World) -> None:
        self.world = world
        self.cache = world.cache
        self.clock = world.clock

    @abstractmethod
    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        """The keys to reconcile after this change, which the cache already shows."""

    @abstractmethod
    def reconcile(self, key: Key) -> Iterable[Step]:
        """The writes succeed or fail one by one. The key is held back until the cache shows them all.

        Each call replaces the key's earlier LookAgain; of several, the soonest counts.
        """

    def failed(self, key: Key, write: Write, error: ApiError) -> Iterable[Write]:
        """Reports the first write of a round that was refused. The key is retried after a backoff."""
        return ()
