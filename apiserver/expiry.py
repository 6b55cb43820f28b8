"""The `expire` verb, which only components send. It stands in for etcd's leases on Events."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Reply, Request, success
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import dig

if TYPE_CHECKING:
    from kubesim.apiserver.registry import Registry


def expire(registry: "Registry", request: Request) -> Reply:
    """Removes the Events last seen before the body's `before`; without one, all of the namespace's."""
    records = registry.store.records(request.strategy.storage, request.namespace)
    before = request.body.get("before")
    for record in list(_stale(iter(records), before) if before else records):
        registry.store.discard(request.strategy.storage, record)
    return Reply(200, success())


def _stale(oldest_first: Iterator[Record], before: str) -> Iterator[Record]:
    for record in oldest_first:
        event = record.obj
        if is_dormant(event):
            continue
        if (event["metadata"].get("creationTimestamp") or "") >= before:
            return
        if max(event.get("lastTimestamp") or "", dig(event, "series", "lastObservedTime") or "") < before:
            yield record
