"""Read-only access to OpenCode's database, which also holds credentials and has a live writer."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from gitmeter.clients.opencode.layout import WAL_SUFFIX, build_source
from gitmeter.clients.protocol import SourceError

BUSY_TIMEOUT_SECONDS = 2
MAX_READ_ATTEMPTS = 3
CACHED_PAGE_COUNT = 100  # most pages are read once, and a small cache stays in the processor's
_SQLITE_HEADER = b"SQLite format 3\0"
_COLUMNS_BY_TABLE = {
    "session": {"id", "parent_id", "directory", "title", "time_created"},
    "message": {"id", "session_id", "time_created", "data"},
    "part": {"id", "message_id", "data"},
    "session_message": {"id", "session_id", "type", "time_created", "data"},
}
_OPTIONAL_TABLE = "session_message"


class Database(sqlite3.Connection):
    path: str
    message_tables: tuple[str, ...]  # the two session APIs each have their own


class _UnknownSchemaError(SourceError):
    def __init__(self, missing_item: str) -> None:
        super().__init__(f"unknown OpenCode schema without {missing_item}; upgrade gitmeter")


def read_snapshot[T](path: str, read: Callable[[Database], T]) -> T:
    """Return `read(database)`, which sees one consistent state of the database at `path`.

    Even a read-only connection creates the -wal and -shm files, and takes exclusive locks to do
    so. If there is no journal, no writer is connected, so the file is read without any lock, and
    read again if it has changed meanwhile.
    """
    path = os.path.realpath(path)
    for _ in range(MAX_READ_ATTEMPTS):
        initial_state = build_source(path)
        if os.path.exists(path + WAL_SUFFIX) or os.path.exists(f"{path}-journal"):
            # With readonly_shm, a WAL that a killed writer left is not recovered in place.
            has_wal_index = os.path.exists(f"{path}-shm")
            return _run_read(path, f"readonly_shm={has_wal_index:d}", read)
        try:
            result = _run_read(path, "immutable=1", read)
        except SourceError:
            if build_source(path) == initial_state:
                raise
        else:
            if build_source(path) == initial_state:
                return result
    raise SourceError("it changed during each read")


def _run_read[T](path: str, uri_parameter: str, read: Callable[[Database], T]) -> T:
    uri = f"{Path(path).as_uri()}?mode=ro&{uri_parameter}"
    try:
        database = Database(uri, timeout=BUSY_TIMEOUT_SECONDS, uri=True, autocommit=True)
        with closing(database):
            database.path = path
            database.execute(f"PRAGMA cache_size = {CACHED_PAGE_COUNT}")
            database.execute("BEGIN")
            database.message_tables = _list_message_tables(database)
            database.set_authorizer(_check_authorization)
            return read(database)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise SourceError(str(error)) from None


def _list_message_tables(database: Database) -> tuple[str, ...]:
    """Raise SourceError unless the schema has every column in _COLUMNS_BY_TABLE."""
    tables = []
    for table, required_columns in _COLUMNS_BY_TABLE.items():
        rows = database.execute("SELECT name FROM pragma_table_info(?)", [table])
        if columns := {name for (name,) in rows}:
            if missing_columns := required_columns - columns:
                raise _UnknownSchemaError(f"the column {table}.{min(missing_columns)}")
            tables.append(table)
        elif table != _OPTIONAL_TABLE:
            raise _UnknownSchemaError(f"the table {table}")
    return tuple(table for table in tables if table.endswith("message"))


def _check_authorization(action: int, table: str | None, *_: str | None) -> int:
    """Deny reading any table outside _COLUMNS_BY_TABLE, even through a view."""
    is_denied = action == sqlite3.SQLITE_READ and table not in (*_COLUMNS_BY_TABLE, "json_each")
    return sqlite3.SQLITE_DENY if is_denied else sqlite3.SQLITE_OK


def has_known_schema(path: str) -> bool:
    """Return whether `path` is a database with OpenCode's tables."""
    with open(path, "rb") as file:
        if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
            return False
    try:
        return read_snapshot(path, lambda _: True)
    except SourceError:
        return False
