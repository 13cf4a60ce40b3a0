"""The last hook error, which `status` shows."""

import contextlib
import os

from gitmeter.core.errors import convert_to_expected_error
from gitmeter.core.filesystem import open_private_file
from gitmeter.core.paths import HOOK_ERROR_FILENAME, get_data_directory, get_data_path
from gitmeter.core.timestamps import format_local_time, get_current_time_ms


def describe_error(error: Exception) -> str:
    expected_error = convert_to_expected_error(error)
    if expected_error is None:
        return f"gitmeter has a bug ({type(error).__name__})."
    return str(expected_error)


def record_hook_error(error: Exception, context: str) -> None:
    """Store `error` with `context`, such as an event's name, if the data directory is writable.

    A message may quote a prompt or a path, so it is stored only if it names the data directory.
    """
    message = describe_error(error)
    if isinstance(error, OSError):
        summary = f"{error.strerror}."
    elif get_data_directory() in message:
        summary = message
    else:
        summary = f"{type(error).__name__}."
    line = f"{format_local_time(get_current_time_ms())} in {context}: {summary}\n"
    path = get_data_path(HOOK_ERROR_FILENAME)
    with contextlib.suppress(OSError), open(path, "wb", opener=open_private_file) as file:
        file.write(os.fsencode(line))
