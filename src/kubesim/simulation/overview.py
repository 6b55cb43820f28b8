"""Nodes and pods as rows that are small enough for a browser to hold them all. `web/src/state/cluster.ts` reads them.

A frame is `{"nodes": [run, ...]}`, `{"pods": [run, ...]}`, `{"expected": count}` before the first rows, or
`{"synced": true}` after them. A run is `[common, own, own, ...]`: the cells that neighbouring rows share, as replicas
do, then each row's own. Those start with the namespace and the name, and a deleted object's have nothing more.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter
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

Row = tuple[bytes, bytes]  # the cells that it may have in common with others, and its own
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
    reason = "" if pod["spec"].get("nodeName") else (condition_of(pod, "PodScheduled") or EMPTY).get("message", "")
    return pod_requests(pod), _STATUS.cell(pod, 0), is_finished(pod), reason


CELLS = {NODES.name: _node_cells, PODS.name: _pod_cells}


def _row_of(storage: str, record: Record) -> Row:
    obj = orjson.loads(record.json_for_components()) if isinstance(record, PackedRecord) else record.obj
    metadata, (namespace, name) = obj["metadata"], record.key
    common = (namespace, metadata.get("labels", {}), *CELLS[storage](obj))
    own = (name, metadata.get("creationTimestamp"), obj.get("spec", EMPTY).get("nodeName", ""))
    # A copy sheds orjson's working buffer.
    return bytes(memoryview(orjson.dumps(common))), bytes(memoryview(orjson.dumps(own)))


class Overview:
    """Shared by every open page. It listens to the store only while there is one, so writes cost nothing otherwise."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # With its revision. At most one for each object that there was at the last visit or the last `prepare`.
        self._rows: dict[str, dict[Key, tuple[int, Row]]] = {storage: {} for storage in CELLS}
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
            runs = (b",".join((common, *(own for _, own in run))) for common, run in groupby(rows, itemgetter(0)))
            await send(b'{"%b":[[%b]]}' % (storage.encode(), b"],[".join(runs)))
            await asyncio.sleep(0)

    def _reading(self, storage: str, keys: Sequence[Key]) -> Steps[list[Row]]:
        known, rows = self._rows[storage], []
        for key in keys:
            yield
            if (record := self._store.get(storage, key)) is None:
                known.pop(key, None)
                rows.append((orjson.dumps(key[:1]), orjson.dumps(key[1:])))
                continue
            if key not in known or known[key][0] != record.revision:
                known[key] = record.revision, _row_of(storage, record)
            rows.append(known[key][1])
        return rows
