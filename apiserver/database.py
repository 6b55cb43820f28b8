"""`--data-dir`: the store's journal, in SQLite. Each of the store's transactions is one of SQLite's.

An import's new rows are written ahead, in small batches between other commits. A row whose revision is past the one in
`state` does not count, and is removed before that one moves.
"""

import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from operator import attrgetter
from pathlib import Path

from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Change, Store
from kubesim.apiserver.turns import Steps
from kubesim.kube.errors import ApiError, UserError

FILE_NAME = "kubesim.db"
FORMAT_VERSION = 1
APPLICATION_ID = 0x6B73696D  # "ksim"
ROWS_PER_BATCH = 100
ROWS_PER_RESET = 1000  # Fewer deletions than this are not worth counting the rows for.

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE state (revision INTEGER NOT NULL);
INSERT INTO state VALUES (1);
-- The rowid gives the order of creation, since an update keeps it.
CREATE TABLE objects (
    resource TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, revision INTEGER NOT NULL, json BLOB NOT NULL,
    UNIQUE (resource, namespace, name)
);
COMMIT;
"""
_PUT = (
    "INSERT INTO objects VALUES (?, ?, ?, ?, ?) ON CONFLICT (resource, namespace, name) "
    "DO UPDATE SET revision = excluded.revision, json = excluded.json"
)
_REMOVE = "DELETE FROM objects WHERE resource = ? AND namespace = ? AND name = ?"
_Place = tuple[str, str, str]  # resource, namespace, name


class Database:
    """Holds the folder against other servers until it is closed, or its process ends."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self.store = Store()
        self._writing = threading.Lock()  # A draft is written from another thread.
        self._ahead: list[Change] = []
        self._abandoned: list[_Place] = []
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)  # It may come to hold Secrets.
            self._connection = sqlite3.connect(self._path, timeout=0, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise UserError(f"--data-dir: cannot use {folder}: {getattr(error, 'strerror', None) or error}") from None
        try:
            self._open()
        except (sqlite3.Error, UserError) as error:
            self.close()
            raise (error if isinstance(error, UserError) else self._refusal(error)) from None
        self.store.journal = self

    def close(self) -> None:
        with self._writing:
            self._connection.close()

    def _scalar(self, query: str) -> object:
        return (self._connection.execute(query).fetchone() or [None])[0]

    def _open(self) -> None:
        self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self._scalar("SELECT count(*) FROM sqlite_master")
        if not is_new and self._scalar("PRAGMA application_id") != APPLICATION_ID:
            raise UserError(f"--data-dir: {self._path} is not a kubesim database")
        if not is_new and (version := self._scalar("PRAGMA user_version")) != FORMAT_VERSION:
            raise UserError(f"--data-dir: {self._path} has format {version}, newer than this kubesim reads; upgrade it")
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute("PRAGMA synchronous = FULL")
        self._connection.execute("PRAGMA secure_delete = FAST")  # Some builds would overwrite all that a reset frees.
        self._connection.executescript(_SCHEMA if is_new else "BEGIN EXCLUSIVE; COMMIT;")
        if (verdict := self._scalar("PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(" ".join(str(verdict).split()))
        if not isinstance(revision := self._scalar("SELECT revision FROM state"), int):
            raise sqlite3.DatabaseError("it has no revision")
        self.store.load(revision, self._records(revision))

    def _records(self, committed: int) -> Iterator[tuple[str, Record]]:
        for storage, namespace, name, revision, json in self._connection.execute(
            "SELECT * FROM objects ORDER BY rowid"
        ):
            if isinstance(revision, int) and revision > committed:
                self._abandoned.append((storage, namespace, name))
                continue
            record = Record.packed((namespace, name), json, revision)
            try:
                record.obj["metadata"]  # SQLite checks its own structure, not what the rows hold.
            except (ValueError, KeyError, TypeError):
                raise sqlite3.DatabaseError(f"{storage} {name} cannot be read") from None
            yield storage, record

    def _refusal(self, error: sqlite3.Error) -> UserError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            return UserError(f"--data-dir: another kubesim is using {self._path.parent}")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            return UserError(f"--data-dir: cannot write {self._path}: {error}")
        return UserError(f"--data-dir: {self._path} is damaged ({error}); it was left as it is")

    def write(self, changes: Sequence[Change]) -> None:
        with self._writing:
            self._transact(changes, revision := changes[-1].record.revision)
            if self._ahead and revision > self._ahead[-1].record.revision:
                self._ahead = []

    def writing_ahead(self, changes: Sequence[Change]) -> Steps[Sequence[Change]]:
        size = 0
        new, rest, changed = list[Change](), list[Change](), set[_Place]()
        for change in changes[:-1]:  # The last one carries the commit's revision.
            place = (change.storage, *change.record.key)
            if change.previous is None and place not in changed:
                new.append(change)
                size += len(change.record.json)
            else:
                rest.append(change)
                changed.add(place)
            yield
        # One transaction that fills the disk gives its space back, and batches would not.
        if len(new) < ROWS_PER_BATCH or shutil.disk_usage(self._path.parent).free < 2 * size:
            return changes
        for start in range(0, len(new), ROWS_PER_BATCH):
            batch = new[start : start + ROWS_PER_BATCH]
            self._ahead += batch
            self._transact(batch, None)
            yield
        return [*rest, changes[-1]]

    def abandon_ahead(self) -> None:
        self._abandoned += [(change.storage, *change.record.key) for change in self._ahead]
        self._ahead = []

    def _after_any_reset(self, changes: Sequence[Change]) -> Sequence[Change]:
        """Changes that start by deleting every row empty the table, which is five times as quick."""
        deletions = sum(1 for _ in takewhile(attrgetter("deleted"), changes))
        if deletions < ROWS_PER_RESET or deletions != self._scalar("SELECT count(*) FROM objects"):
            return changes
        self._connection.execute("DELETE FROM objects")
        return changes[deletions:]

    def _transact(self, changes: Sequence[Change], revision: int | None) -> None:
        execute = self._connection.execute
        try:
            execute("BEGIN")
            if self._abandoned:
                self._connection.executemany(_REMOVE, self._abandoned)
            for storage, record, _, deleted in self._after_any_reset(changes):
                if deleted:
                    execute(_REMOVE, (storage, *record.key))
                else:
                    execute(_PUT, (storage, *record.key, record.revision, record.json))
            if revision:
                execute("UPDATE state SET revision = ?", (revision,))
            execute("COMMIT")
            self._abandoned.clear()
        except sqlite3.Error as error:
            why = f"the write was not made, because the data folder cannot take it: {error}"
            raise ApiError(507, "InsufficientStorage", why) from None
        finally:
            if self._connection.in_transaction:
                with suppress(sqlite3.Error):
                    execute("ROLLBACK")
