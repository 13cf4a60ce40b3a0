"""Opening the ledger, and transactions on it."""

import os
import sqlite3

from gitmeter.core.errors import CorruptLedgerError, GitmeterError
from gitmeter.core.filesystem import PRIVATE_DIRECTORY_MODE, open_private_file
from gitmeter.core.paths import (
    BACKUP_FILENAME,
    KEY_FILENAME,
    get_data_directory,
    get_data_path,
    get_ledger_path,
)

type Ledger = sqlite3.Connection

FORMAT_VERSION = 3
BUSY_TIMEOUT_SECONDS = 30.0
SQLITE_HEADER_BYTES = 100

_open_connections: list[Ledger] = []


class Transaction:
    """Take the write lock on entry, so that what is read inside still holds at the commit.

    A nested transaction is part of the outermost one.
    """

    _BEGIN_STATEMENT = "BEGIN IMMEDIATE"

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._is_outermost = not ledger.in_transaction

    def __enter__(self) -> None:
        if self._is_outermost:
            self._ledger.execute(self._BEGIN_STATEMENT)

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._is_outermost:
            try:
                if error_type is None:
                    self._ledger.commit()
            finally:
                self._ledger.rollback()


class ReadTransaction(Transaction):
    """Read one consistent snapshot, without blocking a writer."""

    _BEGIN_STATEMENT = "BEGIN DEFERRED"


def has_ledger() -> bool:
    return os.path.exists(get_ledger_path())


def has_ever_consented() -> bool:
    """Return whether the key or the backup exists. Both are written after the ledger's tables."""
    return any(os.path.exists(get_data_path(name)) for name in (KEY_FILENAME, BACKUP_FILENAME))


def open_memory_ledger() -> Ledger:
    """Return an empty ledger in memory. It enforces no foreign keys, so calls need no clone."""
    from gitmeter.ledger.migrations.runner import migrate_ledger

    ledger = sqlite3.connect(":memory:", isolation_level=None)
    _open_connections.append(ledger)
    migrate_ledger(ledger)
    return ledger


def open_ledger(create: bool = False, timeout_seconds: float = BUSY_TIMEOUT_SECONDS) -> Ledger:
    """Open and migrate the user's ledger.

    If it is missing and the user has a key or a backup, it was lost, and is recovered. Otherwise
    the user has never consented: it is created if `create` is set, or else is empty and in memory.
    """
    has_existed = has_ever_consented()
    if has_ledger():
        if has_existed and os.path.getsize(get_ledger_path()) < SQLITE_HEADER_BYTES:
            raise CorruptLedgerError(is_empty=True)
    elif has_existed:
        from gitmeter.ledger.recovery import recover_missing_ledger

        recover_missing_ledger()
    elif create:
        _create_ledger_file()
    else:
        return open_memory_ledger()
    ledger = sqlite3.connect(get_ledger_path(), timeout=timeout_seconds, isolation_level=None)
    _open_connections.append(ledger)
    format_version = get_format_version(ledger)
    if format_version > FORMAT_VERSION:
        ledger.close()
        raise GitmeterError(
            f"The ledger {get_ledger_path()} has format {format_version}, from a newer gitmeter; "
            f"this one reads up to format {FORMAT_VERSION}. Upgrade gitmeter."
        )
    if format_version < FORMAT_VERSION:
        from gitmeter.ledger.migrations.runner import migrate_ledger

        migrate_ledger(ledger)
    ledger.execute("PRAGMA foreign_keys = ON")
    ledger.execute("PRAGMA synchronous = NORMAL")
    ledger.execute("PRAGMA secure_delete = FAST")
    ledger.execute("PRAGMA cache_size = -8000")
    ledger.execute("PRAGMA temp_store = MEMORY")  # or each statement journal is written to a file
    ledger.execute("PRAGMA wal_autocheckpoint = 800")
    return ledger


def open_read_only_ledger(timeout_seconds: float = BUSY_TIMEOUT_SECONDS) -> Ledger | None:
    """Open the ledger for queries only. Return None if it is missing or in another format."""
    if not has_ledger():
        return None
    ledger = sqlite3.connect(get_ledger_path(), timeout=timeout_seconds, isolation_level=None)
    _open_connections.append(ledger)
    # Unlike mode=ro, this leaves no -wal and -shm files behind when it is the last to close.
    ledger.execute("PRAGMA query_only = ON")
    return ledger if get_format_version(ledger) == FORMAT_VERSION else None


def _create_ledger_file() -> None:
    directory = get_data_directory()
    os.makedirs(directory, PRIVATE_DIRECTORY_MODE, exist_ok=True)
    if not os.listdir(directory):
        os.chmod(directory, PRIVATE_DIRECTORY_MODE)
    os.close(open_private_file(get_ledger_path(), os.O_CREAT | os.O_WRONLY))


def close_all_connections() -> None:
    """Close this process's connections. The last one merges the write-ahead log into the ledger."""
    while _open_connections:
        _open_connections.pop().close()


def get_format_version(ledger: Ledger) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def get_data_version(ledger: Ledger) -> int:
    """Return a number that changes when another connection commits."""
    return int(ledger.execute("PRAGMA data_version").fetchone()[0])


def vacuum_ledger(ledger: Ledger) -> None:
    """Remove the bytes of deleted rows from the ledger file and its write-ahead log."""
    ledger.execute("PRAGMA temp_store = DEFAULT")  # VACUUM makes a copy of the whole ledger
    ledger.execute("VACUUM")
    is_blocked = ledger.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if is_blocked:
        raise GitmeterError(
            "The calls are erased, but another gitmeter process is reading the ledger. "
            "Their bytes are overwritten when that process exits."
        )
