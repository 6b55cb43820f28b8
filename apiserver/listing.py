"""Lists, in pages that all come from one revision."""

import base64
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import orjson

from kubesim.apiserver.record import Record
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.store import Store
from kubesim.apiserver.turns import Steps, at_once, in_turns, sorting
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object

KEPT_SNAPSHOTS = 8
RECORDS_PER_STEP = 100  # A selector may have to decode each of them.
_TOO_OLD = (
    "The provided continue parameter is too old to display a consistent list result. "
    "You can start a new list without the continue parameter."
)


class Page(NamedTuple):
    records: list[Record]
    metadata: Object


def list_order(record: Record) -> str:
    return "/".join(record.key)


def too_new(revision: int, store: Store) -> ApiError:
    cause = {"reason": "ResourceVersionTooLarge", "message": "Too large resource version"}
    message = f"Timeout: Too large resource version: {revision}, current: {store.revision}"
    return ApiError(504, "Timeout", message, {"causes": [cause], "retryAfterSeconds": 1})


def _read_token(token: str) -> tuple[int, str]:
    try:
        content = orjson.loads(base64.urlsafe_b64decode(token + "=="))
        if type(content["rv"]) is int and type(content["start"]) is str:
            return content["rv"], content["start"]
    except (ValueError, KeyError, TypeError):
        pass
    raise ApiError.bad_request("invalid continue token: continue key is not valid")


def _token(revision: int, after: str) -> str:
    content = orjson.dumps({"v": "meta.k8s.io/v1", "rv": revision, "start": after})
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


class Lister:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Unfinished paged lists, so that each page does not sort the collection again.
        self._snapshots: OrderedDict[tuple[str, str, int], list[Record]] = OrderedDict()

    def page(self, selection: Selection, *, limit: int = 0, token: str = "", revision: int | None = None) -> Page:
        """At `revision` if one is given, else at the newest."""
        return at_once(self._paging(selection, limit, token, revision))

    async def page_in_turns(
        self, selection: Selection, *, limit: int = 0, token: str = "", revision: int | None = None
    ) -> Page:
        """The same page, while other requests are served. "The newest" is as of its first turn."""
        return await in_turns(self._paging(selection, limit, token, revision))

    def _paging(self, selection: Selection, limit: int, token: str, revision: int | None) -> Steps[Page]:
        after = ""
        if token:
            revision, after = _read_token(token)
        if revision is None or (revision == self._store.revision and not token):
            revision = self._store.revision
            candidates = selection.candidates(self._store)
            if limit <= 0 or len(candidates) <= limit:
                records = yield from sorting(list(candidates), list_order)
                return (yield from self._cut(selection, records, 0, 0, revision))
        key = selection.strategy.storage, selection.namespace, revision
        if not (records := self._snapshots.pop(key, [])):
            records = yield from sorting(list(self._records_at(key, bool(token))), list_order)
        page = yield from self._cut(selection, records, bisect_right(records, after, key=list_order), limit, revision)
        if "continue" in page.metadata:
            self._snapshots[key] = records
            if len(self._snapshots) > KEPT_SNAPSHOTS:
                self._snapshots.popitem(last=False)
        return page

    def _records_at(self, key: tuple[str, str, int], continuing: bool) -> Iterable[Record]:
        if key[2] > self._store.revision:
            raise too_new(key[2], self._store)
        try:
            return self._store.records_at(*key)
        except ApiError:
            too_old = _TOO_OLD if continuing else "The resourceVersion for the provided list is too old."
            raise ApiError.expired(too_old) from None

    @staticmethod
    def _cut(selection: Selection, records: list[Record], start: int, limit: int, revision: int) -> Steps[Page]:
        chosen: list[Record] = []
        for first in range(start, len(records), RECORDS_PER_STEP):
            yield
            matching = filter(selection.matches, records[first : first + RECORDS_PER_STEP])
            chosen += islice(matching, limit - len(chosen) if limit > 0 else None)
            if 0 < limit == len(chosen):
                break
        metadata: Object = {"resourceVersion": str(revision)}
        if 0 < limit == len(chosen) and chosen[-1] is not records[-1]:
            metadata["continue"] = _token(revision, list_order(chosen[-1]))
            if not selection.is_filtered:
                metadata["remainingItemCount"] = len(records) - start - limit
        return Page(chosen, metadata)
