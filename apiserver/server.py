"""The API server without its sockets: the store, the registry, and what a new cluster holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kubesim.apiserver.crds.serving import CustomResources
from kubesim.apiserver.dormancy import wake_on_change
from kubesim.apiserver.group_commit import GroupCommit
from kubesim.apiserver.identity import Identities
from kubesim.apiserver.listing import Lister
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.resources import BUILTIN_OBJECTS, builtin_strategies
from kubesim.apiserver.store import Store
from kubesim.apiserver.subresources import HANDLERS
from kubesim.apiserver.watching import Watchers
from kubesim.kube import writes
from kubesim.kube.clock import Clock
from kubesim.kube.objects import key_of


class ApiServer:
    def __init__(self, clock: Clock, seed: str, store: Store | None = None) -> None:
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
        self._add_builtin_objects()

    @contextmanager
    def new_epoch(self) -> Iterator[None]:
        """One transaction, after which the components list again. Their writes from before it are dropped."""
        with self.store.transaction():
            yield
            for notify in self.on_new_epoch:
                notify()

    def reset(self) -> None:
        """Leaves only what a new cluster holds. Finalizers hold nothing back."""
        with self.new_epoch():
            for storage in self.store.storages():
                for record in list(self.store.records(storage)):
                    self.store.remove(storage, record)
            self._add_builtin_objects()

    def _add_builtin_objects(self) -> None:
        for resource, obj in BUILTIN_OBJECTS:
            if not self.store.get(resource.name, key_of(obj)):
                self.registry.perform(writes.create(resource, obj), "kube-apiserver")
