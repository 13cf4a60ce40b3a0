"""The files through which runs of the status line cooperate."""

import os
import time

from gitmeter.core.filesystem import PRIVATE_DIRECTORY_MODE, open_private_file, remove_file
from gitmeter.core.paths import get_data_path

DIRECTORY_NAME = "status-line"
# A refresh that fails or is killed leaves its lease, so this is also the interval of retries.
LEASE_SECONDS = 10
MAX_FILE_AGE_SECONDS = 86_400
_LEASE_FILENAME = "refresh.lease"


def prepare_status_line_path(filename: str) -> str:
    """Return the path of `filename`. Its directory is created, but the data directory is not."""
    directory = get_data_path(DIRECTORY_NAME)
    if not os.path.isdir(directory) and os.path.isdir(os.path.dirname(directory)):
        os.makedirs(directory, PRIVATE_DIRECTORY_MODE, exist_ok=True)
    return os.path.join(directory, filename)


def acquire_refresh_lease() -> bool:
    """Return True if no background refresh is running, so that the caller must start one.

    A lock cannot serve, because it would have to pass from the caller to the process it starts.
    """
    try:
        path = prepare_status_line_path(_LEASE_FILENAME)
        if os.path.exists(path) and abs(time.time() - os.path.getmtime(path)) > LEASE_SECONDS:
            os.unlink(path)
        os.close(open_private_file(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    except OSError:
        return False
    return True


def release_refresh_lease() -> None:
    remove_file(os.path.join(get_data_path(DIRECTORY_NAME), _LEASE_FILENAME))


def prune_status_line_files() -> None:
    """Delete the files of sessions that have ended."""
    for entry in os.scandir(get_data_path(DIRECTORY_NAME)):
        if time.time() - entry.stat().st_mtime > MAX_FILE_AGE_SECONDS:
            remove_file(entry.path)


def remove_status_line_files() -> None:
    import shutil

    shutil.rmtree(get_data_path(DIRECTORY_NAME), ignore_errors=True)
