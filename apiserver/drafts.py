"""Makes a bulk write on a copy of the store, in turns, and then swaps the copy in as one commit.

Readers see the store as it was until that moment. Ordinary writes go on too, and come first: they take the revisions
that the draft leaves free below its own, and are copied into it. One that would clash with the draft is undone, and
made again afterwards.
"""

import asyncio
from collections.abc import Sequence

from kubesim.apiserver.group_commit import Held
from kubesim.apiserver.server import ApiServer, Bulk
from kubesim.apiserver.store import PACKED_RESOURCES, Change, Journal, Store
from kubesim.apiserver.turns import Steps, in_turns, releasing
from kubesim.kube.objects import is_terminating
from kubesim.kube.resources import CRDS, NAMESPACES, SERVICES

_SHARED_OUT = (SERVICES.name, CRDS.name)  # No two of them may have the same address, port or name for a kind.
_NAMESPACES = NAMESPACES.name


class _Draft:
    def __init__(self, live: Store, room: int) -> None:
        self.store = live.copy()
        self.store.revision += room
        self.last_free_revision = self.store.revision
        self._has_room = room > 0
        self.ended = asyncio.Event()

    def hold_clashes(self, changes: Sequence[Change]) -> None:
        before = {(storage, record.key): previous for storage, record, previous, _ in reversed(changes)}
        if (
            changes[-1].record.revision > self.last_free_revision
            or any(self.store.get(*place) is not previous for place, previous in before.items())
            or any(map(_reaches_other_objects, changes))
        ):
            raise Held(self.ended)

    async def make_durable(self, journal: Journal, changes: Sequence[Change]) -> None:
        try:
            rest = await in_turns(journal.writing_ahead(changes)) if self._has_room else changes
            self.last_free_revision = 0  # The journal takes one writer at a time.
            await asyncio.to_thread(journal.write, rest)
        except Exception:
            journal.abandon_ahead()
            raise


def _reaches_other_objects(change: Change) -> bool:
    """The draft may be filling a namespace that this would end."""
    if change.storage == _NAMESPACES:
        return change.deleted or is_terminating(change.record.obj)
    return change.storage in _SHARED_OUT


def _grouping(changes: list[Change]) -> Steps[dict[str, list[Change]]]:
    groups: dict[str, list[Change]] = {}
    for change in changes:
        groups.setdefault(change.storage, []).append(change)
        if change.storage in PACKED_RESOURCES:
            change.record.pack()
        yield
    return groups


class Drafts:
    def __init__(self, server: ApiServer) -> None:
        self._server = server
        self._one_at_a_time = asyncio.Lock()

    async def write(self, bulk: Bulk) -> None:
        """All or nothing. Once asked for, it goes on even if its caller hangs up."""
        await asyncio.shield(self._write(bulk))

    async def _write(self, bulk: Bulk) -> None:
        live = self._server.store
        async with self._one_at_a_time:
            draft = _Draft(live, bulk.room)
            changes = draft.store.begin_draft()
            live.guard = draft.hold_clashes
            live.listeners.append(draft.store.follow)
            try:
                try:
                    await in_turns(bulk.steps(self._server.on(draft.store)))
                    changes.by_storage = await in_turns(_grouping(changes))
                    if live.journal and changes:
                        await draft.make_durable(live.journal, changes)
                finally:
                    live.guard = None
                    live.listeners.remove(draft.store.follow)
                    draft.ended.set()  # Those who wait go on at the next pause, which is after the swap.
                if bulk.starts_epoch:
                    self._server.end_epoch()
                changes += live.adopt(draft.store, changes)
            finally:
                draft.store.end_draft()
                changes.by_storage = {}
                await in_turns(releasing(changes))
