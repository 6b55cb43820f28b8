"""`--data-dir`: the store's journal, in SQLite. Each of the store's transactions is one of SQLite's."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kubesim.apiserver.record import Record
from kubesim.apiserver.store import Change, Store
from kubesim.kube.errors import ApiError, UserError

FILE_NAME = "kubesim.db"
FORMAT_VERSION = 1
APPLICATION_ID = 0x6B73696D  # "ksim"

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


class Database:
    """Holds the folder against other servers until it is closed, or its process ends."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self.store = Store()
        self._writing = threading.Lock()  # A draft is written from another thread.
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
        self.store.journal = self._write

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
        self._connection.executescript(_SCHEMA if is_new else "BEGIN EXCLUSIVE; COMMIT;")
        if (verdict := self._scalar("PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(" ".join(str(verdict).split()))
        if not isinstance(revision := self._scalar("SELECT revision FROM state"), int):
            raise sqlite3.DatabaseError("it has no revision")
        self.store.load(revision, self._records())

    def _records(self) -> Iterator[tuple[str, Record]]:
        for storage, namespace, name, revision, json in self._connection.execute(
            "SELECT * FROM objects ORDER BY rowid"
        ):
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

    def _write(self, changes: Sequence[Change]) -> None:
        with self._writing:
            self._commit(changes)

    def _commit(self, changes: Sequence[Change]) -> None:
        execute = self._connection.execute
        try:
            execute("BEGIN")
            for storage, record, _, deleted in changes:
                if deleted:
                    execute(_REMOVE, (storage, *record.key))
                else:
                    execute(_PUT, (storage, *record.key, record.revision, record.json))
            execute("UPDATE state SET revision = ?", (changes[-1].record.revision,))
            execute("COMMIT")
        except sqlite3.Error as error:
            why = f"the write was not made, because the data folder cannot take it: {error}"
            raise ApiError(507, "InsufficientStorage", why) from None
        finally:
            if self._connection.in_transaction:
                with suppress(sqlite3.Error):
                    execute("ROLLBACK")
