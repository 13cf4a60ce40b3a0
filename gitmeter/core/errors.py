"""Expected errors, and the conversion of system errors into them."""

import errno
import os
import sqlite3

from gitmeter.core.filesystem import FileInUseError
from gitmeter.core.paths import get_ledger_path


class GitmeterError(Exception):
    """An error that the user can fix. The message is one line with the cause and the remedy."""

    exit_code = 1


class UsageError(GitmeterError):
    """Invalid command-line arguments."""

    exit_code = 2


class CorruptLedgerError(GitmeterError):
    def __init__(self, is_empty: bool = False) -> None:
        self.is_empty = is_empty
        condition = "empty" if is_empty else "corrupt"
        super().__init__(
            f"The ledger {get_ledger_path()} is {condition}. Run `git meter doctor --repair` to "
            "restore it from the backup and the clients' files."
        )


_DISK_FULL = "The disk is full, and no data was lost. Free some space and run the command again."
_NOT_WRITABLE = (
    "The ledger {path} cannot be written. Check its directory's permissions and free space, "
    "or, in an agent's sandbox, run the command outside the sandbox."
)
_SQLITE_MESSAGES = {
    sqlite3.SQLITE_FULL: _DISK_FULL,
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
    sqlite3.SQLITE_IOERR: "The ledger {path} cannot be written, and no data was lost. "
    "Check that the disk is not full and run the command again.",
    sqlite3.SQLITE_BUSY: "The ledger {path} is locked by another process. Try again in a moment.",
}
_CORRUPT_SCHEMA_PREFIXES = ("no such table", "no such column", "Could not decode")
_PRIMARY_RESULT_CODE_MASK = 0xFF


def is_debug_enabled() -> bool:
    """Return whether a bug should be raised with its traceback."""
    return bool(os.environ.get("GITMETER_DEBUG"))


def convert_to_expected_error(error: BaseException) -> GitmeterError | None:
    """Return the user-facing form of `error`, or None if `error` is a bug.

    Any `sqlite3.Error` is taken to be the ledger's: clients report theirs as `SourceError`.
    """
    if isinstance(error, GitmeterError):
        return error
    if isinstance(error, sqlite3.Error):
        return _convert_sqlite_error(error)
    if isinstance(error, FileInUseError):
        return GitmeterError(
            f"Cannot change {error.filename}: {error.strerror}. "
            "Close that program or make the file writable, and run the command again."
        )
    if isinstance(error, OSError):
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return GitmeterError(_DISK_FULL)
        return GitmeterError(
            f"Cannot access {error.filename or 'a file'}: {error.strerror}. "
            "Check the path and its permissions."
        )
    return None


def _convert_sqlite_error(error: sqlite3.Error) -> GitmeterError | None:
    code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_RESULT_CODE_MASK
    is_corrupt = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    if is_corrupt or str(error).startswith(_CORRUPT_SCHEMA_PREFIXES):
        return CorruptLedgerError()
    message = _SQLITE_MESSAGES.get(code)
    return GitmeterError(message.format(path=get_ledger_path())) if message else None
