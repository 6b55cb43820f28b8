"""The API server without its sockets: the store, the registry, and what a new cluster holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from kubesim.apiserver.crds.serving import CustomResources
from kubesim.apiserver.dormancy import wake_on_change
from kubesim.apiserver.group_commit import GroupCommit
from kubesim.apiserver.identity import Identities
from kubesim.apiserver.listing import Lister
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.resources import BUILTIN_OBJECTS, builtin_strategies
from kubesim.apiserver.store import Store
from kubesim.apiserver.subresources import HANDLERS
from kubesim.apiserver.turns import Steps, at_once
from kubesim.apiserver.watching import Watchers
from kubesim.kube import writes
from kubesim.kube.clock import Clock
from kubesim.kube.objects import key_of


class Bulk(NamedTuple):
    """One commit that may be as large as a cluster."""

    steps: Callable[["ApiServer"], Steps[None]]  # makes its writes on the server that it is given
    starts_epoch: bool
    room: int = 0  # how many other changes may be committed while it is made


class ApiServer:
    def __init__(self, clock: Clock, seed: str, store: Store | None = None, *, as_it_is: bool = False) -> None:
        self.store = store or Store()
        # The revision is in the seed so that a store which lived before is never given a UID it already holds.
        self.registry = Registry(self.store, clock, Identities(f"{seed}/{self.store.revision}"), HANDLERS)
        for strategy in builtin_strategies(self.registry):
            self.registry.catalog.add(strategy)
        self.registry.write_hooks.append(wake_on_change)
        self.commits = GroupCommit(self.store)
        self.lister = Lister(self.store)
        self.watchers = Watchers(self.store)
        CustomResources(self.registry, self.watchers)
        # Each is called just before a new epoch's changes are published, to disconnect the components.
        self.on_new_epoch: list[Callable[[], None]] = []
        if not as_it_is:
            self._add_builtin_objects()

    def on(self, draft: Store) -> "ApiServer":
        """The same rules, clock and generators, on another store."""
        server = ApiServer(self.registry.clock, "", draft, as_it_is=True)
        server.registry.identities = self.registry.identities
        return server

    @contextmanager
    def new_epoch(self) -> Iterator[None]:
        """One transaction, after which the components list again. Their writes from before it are dropped."""
        with self.store.transaction():
            yield
            self.end_epoch()

    def end_epoch(self) -> None:
        for notify in self.on_new_epoch:
            notify()

    def write_at_once(self, bulk: Bulk) -> None:
        with self.new_epoch() if bulk.starts_epoch else self.store.transaction():
            at_once(bulk.steps(self))

    def reset(self) -> None:
        self.write_at_once(RESET)

    def resetting(self) -> Steps[None]:
        """Leaves only what a new cluster holds. Finalizers hold nothing back."""
        for storage in self.store.storages():
            for record in list(self.store.records(storage)):
                self.store.discard(storage, record)
                yield
        self._add_builtin_objects()

    def _add_builtin_objects(self) -> None:
        for resource, obj in BUILTIN_OBJECTS:
            if not self.store.get(resource.name, key_of(obj)):
                self.registry.perform(writes.create(resource, obj), "kube-apiserver")


RESET = Bulk(ApiServer.resetting, starts_epoch=True)
