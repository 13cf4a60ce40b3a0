"""The ledger's backup, and the corrupt files that a repair keeps.

Hold the ingest lock while writing a backup, so that `forget` cannot miss it.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.filesystem import (
    FileInUseError,
    open_private_file,
    remove_file,
    replace_file,
    wait_until_closed,
)
from gitmeter.core.paths import BACKUP_FILENAME, get_data_directory, get_data_path
from gitmeter.core.timestamps import DAY_MS, SECOND_MS, get_current_time_ms
from gitmeter.ledger.connection import Ledger, get_format_version

BACKUP_INTERVAL_MS = DAY_MS
CORRUPT_FILE_PREFIX = "corrupt-"
DRAFT_SUFFIX = ".draft"
SQLITE_FILE_SUFFIXES = ("-wal", "-shm", "-journal", "")


def get_backup_time_ms() -> int | None:
    try:
        return round(os.stat(get_data_path(BACKUP_FILENAME)).st_mtime * SECOND_MS)
    except FileNotFoundError:
        return None


def is_backup_due() -> bool:
    """A backup from the future, made while the clock was wrong, is due too."""
    backup_ms = get_backup_time_ms()
    return backup_ms is None or not 0 <= get_current_time_ms() - backup_ms < BACKUP_INTERVAL_MS


def has_calls_missing_from_backup(ledger: Ledger) -> bool:
    query = "SELECT total(record_count) FROM segments"
    backup_count = 0
    if os.path.exists(path := get_data_path(BACKUP_FILENAME)):
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as backup:
            (backup_count,) = backup.execute(query).fetchone()
    return bool(ledger.execute(query).fetchone()[0] > backup_count)


def create_backup(ledger: Ledger) -> None:
    """Replace the backup atomically. A corrupt ledger never replaces an existing backup."""
    path = get_data_path(BACKUP_FILENAME)
    draft_path = path + DRAFT_SUFFIX
    remove_database_files(draft_path)
    os.close(open_private_file(draft_path, os.O_CREAT | os.O_WRONLY))
    try:
        with closing(sqlite3.connect(draft_path)) as draft:
            ledger.backup(draft)
            draft.execute("PRAGMA journal_mode = DELETE")  # so that reading it creates no files
        if os.path.exists(path) and not is_database_intact(draft_path):
            raise CorruptLedgerError
        now_seconds = get_current_time_ms() / SECOND_MS
        os.utime(draft_path, (now_seconds, now_seconds))
        with suppress(FileInUseError):  # the ledger has the change, so the command has succeeded
            replace_file(draft_path, path)
    finally:
        remove_database_files(draft_path)


def is_database_intact(path: str) -> bool:
    """Return whether the existing file `path` is a ledger that passes SQLite's own check."""
    try:
        with closing(sqlite3.connect(path)) as database:
            is_consistent = database.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
            return is_consistent and get_format_version(database) > 0
    except sqlite3.DatabaseError:
        return False


def remove_database_files(path: str) -> None:
    for suffix in SQLITE_FILE_SUFFIXES:
        remove_file(path + suffix)


def set_aside_database(filename: str) -> str:
    """Rename a corrupt database in the data directory, with its log, and return its new path."""
    wait_until_closed(get_data_path(filename))
    new_path = get_data_path(f"{CORRUPT_FILE_PREFIX}{get_current_time_ms()}-{filename}")
    for suffix in SQLITE_FILE_SUFFIXES:
        if os.path.exists(path := get_data_path(filename + suffix)):
            replace_file(path, new_path + suffix)
    return new_path


def list_corrupt_files() -> list[str]:
    """Return the paths of the files that `set_aside_database` has kept."""
    return _list_data_files(lambda name: name.startswith(CORRUPT_FILE_PREFIX))


def remove_ledger_copies() -> None:
    """Delete the backup, the files that repairs kept, and the drafts of interrupted copies."""
    for path in list_corrupt_files() + _list_data_files(lambda name: DRAFT_SUFFIX in name):
        remove_file(path)
    remove_database_files(get_data_path(BACKUP_FILENAME))


def _list_data_files(is_selected: Callable[[str], bool]) -> list[str]:
    directory = get_data_directory()
    names = sorted(os.listdir(directory)) if os.path.isdir(directory) else []
    return [os.path.join(directory, name) for name in names if is_selected(name)]
