"""The names and locations of Copilot CLI's files."""

import os
from collections.abc import Iterator
from stat import S_ISREG

CLIENT_NAME = "copilot-cli"
EVENTS_FILENAME = "events.jsonl"
SESSIONS_DIRECTORY_NAME = "session-state"


def walk_event_files(home_directory: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path and status of each session's events.

    A session's directory also holds any files that the agent saves there, so it is not searched.
    """
    sessions_directory = os.path.join(home_directory, SESSIONS_DIRECTORY_NAME)
    for name in os.listdir(sessions_directory) if os.path.isdir(sessions_directory) else ():
        path = f"{sessions_directory}{os.sep}{name}"
        if not name.endswith(".jsonl"):  # the earliest clients have no directory for a session
            path += os.sep + EVENTS_FILENAME
        try:
            stat = os.stat(path)
        except OSError:
            continue
        if S_ISREG(stat.st_mode):
            yield path, stat


def get_session_name(path: str) -> str:
    """Return the session id that `path` is named for."""
    directory, filename = os.path.split(os.path.abspath(path))
    return (
        os.path.basename(directory) if filename == EVENTS_FILENAME else filename.partition(".")[0]
    )
