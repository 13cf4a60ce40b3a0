"""Private and atomic file operations."""

import errno
import os
import sys
import time
from collections.abc import Callable

PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700
HAS_SHARING_VIOLATIONS = sys.platform == "win32"  # an open file cannot be renamed or deleted
SHARING_TIMEOUT_SECONDS = 2.0
_SHARING_RETRY_SECONDS = 0.02


class FileInUseError(PermissionError):
    """Windows kept refusing to replace, rename or delete `filename`."""

    def __init__(self, path: str) -> None:
        super().__init__(errno.EACCES, "it is read-only, or open in another program", path)


def open_private_file(path: str, flags: int) -> int:
    """Open `path` with owner-only permissions if it is created. Use it as `open`'s `opener`."""
    return os.open(path, flags, PRIVATE_FILE_MODE)


def read_optional_file(path: str) -> bytes | None:
    """Return the content of `path`, or None if it does not exist."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def write_file_atomically(path: str, data: bytes, mode: int = PRIVATE_FILE_MODE) -> None:
    temporary_path = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary_path, "wb", opener=open_private_file) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(temporary_path, mode)
        replace_file(temporary_path, path)
    finally:
        remove_file(temporary_path)


def remove_file(path: str) -> None:
    """Delete `path` if it exists."""
    if os.path.lexists(path):
        _retry_while_in_use(lambda: os.unlink(path), path)


def replace_file(source_path: str, path: str) -> None:
    _retry_while_in_use(lambda: os.replace(source_path, path), path)


def wait_until_closed(path: str) -> None:
    """Raise FileInUseError if `path` exists and stays open, so that it could not be deleted."""
    if HAS_SHARING_VIOLATIONS and os.path.lexists(path):
        replace_file(path, path)


def _retry_while_in_use(change_file: Callable[[], None], path: str) -> None:
    """Hooks, editors and virus scanners keep a file open only briefly."""
    deadline = time.monotonic() + SHARING_TIMEOUT_SECONDS
    while True:
        try:
            return change_file()
        except PermissionError:
            if not HAS_SHARING_VIOLATIONS:
                raise
            if time.monotonic() >= deadline:
                raise FileInUseError(path) from None
        time.sleep(_SHARING_RETRY_SECONDS)


def get_file_size(path: str) -> int:
    """Return the size of `path` in bytes, or 0 if it is missing or inaccessible."""
    try:
        return os.path.getsize(path)
    except OSError, ValueError:
        return 0
