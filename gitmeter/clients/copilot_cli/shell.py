"""The session of a shell command. In a sub-agent, the environment has an id of that agent's own."""

import os
from contextlib import suppress

from gitmeter.clients.copilot_cli.layout import (
    EVENTS_FILENAME,
    SESSIONS_DIRECTORY_NAME,
    get_session_name,
    walk_event_files,
)

MAX_SEARCHED_SESSIONS = 20
TAIL_BYTES = 8 * 1024 * 1024


def resolve_shell_session_id(shell_session_id: str, home_directories: list[str]) -> str:
    """Return the session that `shell_session_id` names, or that ran the sub-agent which it names.

    The sub-agent has just made a call, so its id is near the end of a recently written file.
    """
    relative_path = os.path.join(SESSIONS_DIRECTORY_NAME, shell_session_id, EVENTS_FILENAME)
    if any(os.path.exists(os.path.join(home, relative_path)) for home in home_directories):
        return shell_session_id
    marker = b'"sourceSessionId":"%s"' % os.fsencode(shell_session_id)
    with suppress(OSError):
        files = [file for home in home_directories for file in walk_event_files(home)]
        files.sort(key=lambda file: file[1].st_mtime_ns, reverse=True)
        for path, stat in files[:MAX_SEARCHED_SESSIONS]:
            with suppress(OSError), open(path, "rb") as file:
                file.seek(max(0, stat.st_size - TAIL_BYTES))
                if marker in file.read(TAIL_BYTES):
                    return get_session_name(path)
    return shell_session_id
