"""Nodes and pods as rows that are small enough for a browser to hold them all. `web/src/state/cluster.ts` reads them.

A frame is `{"nodes": [row, ...]}`, `{"pods": [row, ...]}`, `{"expected": count}` before the first rows, or
`{"synced": true}` after them. A row starts with its namespace and name, and a deleted object's has nothing more.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from operator import attrgetter
from typing import Any

import orjson

from kubesim.apiserver.packed import PackedRecord
from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Change, Store, changes_to
from kubesim.apiserver.tables.pods import COLUMNS
from kubesim.apiserver.turns import Steps, in_turns
from kubesim.kube.objects import EMPTY, Key, Object, condition_of, is_finished
from kubesim.kube.pod_resources import amounts_of, pod_requests
from kubesim.kube.resources import NODES, PODS

Send = Callable[[bytes], Awaitable[None]]

ROWS_PER_FRAME = 500
PAUSE_SECONDS = 0.15  # An object that changes several times in a pause is sent once.
_KEY_OF_CHANGE = attrgetter("record.key")
_STATUS = next(column for column in COLUMNS if column.name == "Status")


def _node_cells(node: Object) -> tuple[Any, ...]:
    spec, status = node.get("spec", EMPTY), node.get("status", EMPTY)
    return (
        amounts_of(status.get("allocatable")),
        (condition_of(node, "Ready") or EMPTY).get("status", ""),
        spec.get("unschedulable", False),
        spec.get("taints", ()),
    )


def _pod_cells(pod: Object) -> tuple[Any, ...]:
    node = pod["spec"].get("nodeName", "")
    reason = "" if node else (condition_of(pod, "PodScheduled") or EMPTY).get("message", "")
    return pod_requests(pod), node, _STATUS.cell(pod, 0), is_finished(pod), reason


CELLS = {NODES.name: _node_cells, PODS.name: _pod_cells}


def _row_of(storage: str, record: Record) -> bytes:
    obj = orjson.loads(record.json_for_components()) if isinstance(record, PackedRecord) else record.obj
    metadata = obj["metadata"]
    cells = (*record.key, metadata.get("creationTimestamp"), metadata.get("labels", {}), *CELLS[storage](obj))
    return bytes(memoryview(orjson.dumps(cells)))  # A copy sheds orjson's working buffer.


class Overview:
    """Shared by every open page. It listens to the store only while there is one, so writes cost nothing otherwise."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # With its revision. At most one for each object that there was at the last visit or the last `prepare`.
        self._rows: dict[str, dict[Key, tuple[int, bytes]]] = {storage: {} for storage in CELLS}
        self._preparation: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        """Makes every row in the background, so that a first visit need not wait for imported pods to be decoded."""
        if self._preparation:
            self._preparation.cancel()
        self._preparation = asyncio.create_task(in_turns(self._preparing()))

    async def stream(self, send: Send) -> None:
        changed: dict[str, dict[Key, None]] = {storage: {} for storage in CELLS}
        stirred = asyncio.Event()

        def note(changes: Sequence[Change]) -> None:
            for storage, keys in changed.items():
                if its_changes := changes_to(storage, changes):
                    keys.update(dict.fromkeys(map(_KEY_OF_CHANGE, its_changes)))  # An import makes a cluster's worth.
                    stirred.set()

        self._store.listeners.append(note)
        try:
            await self._send_everything(send)
            await in_turns(self._forgetting())
            while True:
                await stirred.wait()
                stirred.clear()
                for storage in CELLS:
                    keys, changed[storage] = list(changed[storage]), {}
                    await self._send_rows(send, storage, keys)
                await asyncio.sleep(PAUSE_SECONDS)
        finally:
            self._store.listeners.remove(note)

    def _keys(self, storage: str) -> list[Key]:
        return [record.key for record in self._store.records(storage)]

    def _preparing(self) -> Steps[None]:
        yield from self._forgetting()
        for storage in CELLS:
            yield from self._reading(storage, self._keys(storage))

    def _forgetting(self) -> Steps[None]:
        """Drops the rows of objects that were deleted while no page was open."""
        for storage, rows in self._rows.items():
            for key in list(rows):
                if not self._store.get(storage, key):
                    rows.pop(key, None)
                yield

    async def _send_everything(self, send: Send) -> None:
        unplaced = [record.key for record in self._store.find(PODS.name, ("spec.nodeName", ""))]
        nodes, pods = self._keys(NODES.name), list(dict.fromkeys(unplaced + self._keys(PODS.name)))
        await send(b'{"expected":%d}' % (len(nodes) + len(pods)))
        await self._send_rows(send, NODES.name, nodes)
        await self._send_rows(send, PODS.name, pods)
        await send(b'{"synced":true}')

    async def _send_rows(self, send: Send, storage: str, keys: Sequence[Key]) -> None:
        for start in range(0, len(keys), ROWS_PER_FRAME):
            rows = await in_turns(self._reading(storage, keys[start : start + ROWS_PER_FRAME]))
            await send(b'{"%b":[%b]}' % (storage.encode(), b",".join(rows)))
            await asyncio.sleep(0)

    def _reading(self, storage: str, keys: Sequence[Key]) -> Steps[list[bytes]]:
        known, rows = self._rows[storage], []
        for key in keys:
            yield
            if (record := self._store.get(storage, key)) is None:
                known.pop(key, None)
                rows.append(orjson.dumps(key))
                continue
            revision, row = known.get(key, (0, b""))
            if revision != record.revision:
                known[key] = record.revision, (row := _row_of(storage, record))
            rows.append(row)
        return rows
