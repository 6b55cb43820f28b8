"""Nodes and pods as rows that are small enough for a browser to hold them all. `web/src/state/cluster.ts` reads them.

A frame is `{"nodes": [row, ...]}`, `{"pods": [row, ...]}`, `{"expected": count}` before the first rows, or
`{"synced": true}` after them. A row starts with its namespace and name, and a deleted object's has nothing more.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any

import orjson

from kubesim.apiserver.store import Change, Store
from kubesim.apiserver.tables.pods import COLUMNS
from kubesim.kube.objects import EMPTY, Key, Object, condition_of, is_finished
from kubesim.kube.pod_resources import amounts_of, pod_requests
from kubesim.kube.resources import NODES, PODS

Send = Callable[[bytes], Awaitable[None]]

ROWS_PER_FRAME = 500  # Other requests are served between frames.
PAUSE_SECONDS = 0.15  # An object that changes several times in a pause is sent once.
KEEP_SECONDS = 60  # How long rows outlast the last page, for a reload.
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


class Overview:
    """Shared by every open page. It listens to the store only while there is one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows: dict[str, dict[Key, tuple[int, bytes]]] = {storage: {} for storage in CELLS}
        self._pages = 0
        self._expiry: asyncio.TimerHandle | None = None

    async def stream(self, send: Send) -> None:
        changed: dict[str, dict[Key, None]] = {storage: {} for storage in CELLS}
        stirred = asyncio.Event()

        def note(changes: Sequence[Change]) -> None:
            for change in changes:
                if change.storage in changed:
                    changed[change.storage][change.record.key] = None
                    stirred.set()

        self._store.listeners.append(note)
        self._pages += 1
        if self._expiry:
            self._expiry.cancel()
        try:
            await self._send_everything(send)
            while True:
                await stirred.wait()
                stirred.clear()
                for storage in CELLS:
                    keys, changed[storage] = list(changed[storage]), {}
                    await self._send_rows(send, storage, keys)
                await asyncio.sleep(PAUSE_SECONDS)
        finally:
            self._store.listeners.remove(note)
            self._pages -= 1
            if not self._pages:
                self._expiry = asyncio.get_running_loop().call_later(KEEP_SECONDS, overview_of.cache_clear)

    async def _send_everything(self, send: Send) -> None:
        nodes = [record.key for record in self._store.records(NODES.name)]
        unplaced_first = (*self._store.find(PODS.name, ("spec.nodeName", "")), *self._store.records(PODS.name))
        pods = list(dict.fromkeys(record.key for record in unplaced_first))
        await send(b'{"expected":%d}' % (len(nodes) + len(pods)))
        await self._send_rows(send, NODES.name, nodes)
        await self._send_rows(send, PODS.name, pods)
        await send(b'{"synced":true}')

    async def _send_rows(self, send: Send, storage: str, keys: Sequence[Key]) -> None:
        for start in range(0, len(keys), ROWS_PER_FRAME):
            rows = [self._row(storage, key) for key in keys[start : start + ROWS_PER_FRAME]]
            await send(b'{"%b":[%b]}' % (storage.encode(), b",".join(rows)))
            await asyncio.sleep(0)

    def _row(self, storage: str, key: Key) -> bytes:
        rows = self._rows[storage]
        if (record := self._store.get(storage, key)) is None:
            rows.pop(key, None)
            return orjson.dumps(key)
        revision, row = rows.get(key, (0, b""))
        if revision != record.revision:
            obj = record.obj
            metadata = obj["metadata"]
            cells = (*key, metadata.get("creationTimestamp"), metadata.get("labels", {}), *CELLS[storage](obj))
            row = bytes(memoryview(orjson.dumps(cells)))  # A copy sheds orjson's working buffer.
            rows[key] = record.revision, row
        return row


@cache
def overview_of(store: Store) -> Overview:
    return Overview(store)
