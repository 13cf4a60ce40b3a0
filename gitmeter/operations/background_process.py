"""Starting an ingest that outlives its caller. The status line imports this."""

import os
import sys
from typing import Literal

from gitmeter.operations.hook_command import get_launcher_arguments
from gitmeter.operations.session_files import SessionFiles

# Every source; one session's; or one session's, for a status line that holds the refresh lease.
type IngestMode = Literal["all", "session", "status-line"]


def spawn_ingest(
    delay_seconds: float, directory: str, mode: IngestMode, files: SessionFiles | None
) -> None:
    """Start a detached `launch.py --ingest`."""
    arguments = [*get_launcher_arguments(), "--ingest", str(delay_seconds)]
    if files:
        arguments += [mode, files.client, files.session_id]
        arguments += [files.source_path, files.agent_directory]
    _spawn_detached_process([*arguments, directory])


def _spawn_detached_process(arguments: list[str]) -> None:
    if sys.platform == "win32":
        import subprocess

        subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP,
        )
    else:
        # A client kills a status line with all its descendants, so the shell orphans the process.
        # Importing subprocess would add a fifth to the run time of the status line.
        command = ["/bin/sh", "-c", '"$@" &', "sh", *arguments]
        file_actions = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        os.posix_spawn(command[0], command, os.environ, file_actions=file_actions, setpgroup=0)
