"""Running the user's own status line command beside gitmeter's.

The client reruns gitmeter's command every second and kills the run in progress, so a slow command
would never finish. It runs detached instead and writes to a file, from which a later run shows it.
That file has a line with the input's checksum and the start time, a line with the process group
id, the command's output, and a NUL byte once the command has ended.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from gitmeter.core.filesystem import open_private_file
from gitmeter.model.status_lines import UserStatusLine
from gitmeter.operations.status_line_files import prepare_status_line_path, prune_status_line_files

WAIT_SECONDS = 0.7  # less than the interval between the client's runs
FIRST_WAIT_SECONDS = 10.0  # when there is no earlier output to show
TIMEOUT_SECONDS = 120.0
IDLE_FACTOR = 20  # with unchanged input, a command is repeated after this multiple of its duration
MAX_OUTPUT_BYTES = 64 * 1024
POLL_INTERVAL_SECONDS = 0.005
# The shell exits at once, since the client kills all descendants of a run, even in another session.
_SHELL_SCRIPT = 'echo $$; exec 3<&0; { "$0" -c "$1" <&3 3<&-; printf "\\0"; } &'
_CLOCK_FIELD_SUFFIX = b'duration_ms"'  # of the input fields that change while the client is idle


class _Run(NamedTuple):
    input_checksum: int
    start_time: float
    process_group_id: int | None
    output: bytes
    end_time: float | None


def run_user_command(status_line: UserStatusLine, session_id: str, payload: bytes) -> bytes:
    """Return the command's output for `payload`, or its latest output if it is slow."""
    key = crc32(f"{session_id} {status_line.command}".encode(errors="replace"))
    try:
        return _run_with_cache(status_line, payload, prepare_status_line_path(f"{key:08x}"))
    except OSError:  # the data directory is not writable, or there is no POSIX shell
        arguments = [*_get_fallback_shell(), status_line.command]
        return subprocess.run(arguments, input=payload, capture_output=True).stdout


def _get_fallback_shell() -> list[str]:
    """Return the arguments that precede a command. Without Git Bash, clients use PowerShell."""
    if sys.platform != "win32":
        return ["/bin/sh", "-c"]
    if shell := os.environ.get("SHELL"):
        return [shell, "-c"]
    directory = os.path.join(os.environ["SYSTEMROOT"], "System32", "WindowsPowerShell", "v1.0")
    return [os.path.join(directory, "powershell.exe"), "-NoProfile", "-Command"]


def _run_with_cache(status_line: UserStatusLine, payload: bytes, result_path: str) -> bytes:
    running_path = f"{result_path}.running"
    last_run = _read_run(result_path)
    last_output = last_run.output if last_run else b""
    if run := _read_run(running_path):
        if _is_running(run):
            if abs(time.time() - run.start_time) < TIMEOUT_SECONDS:
                return last_output
            _terminate_run(run)
        _store_result(running_path, result_path)
        return _read_output(result_path)
    input_checksum = _compute_input_checksum(payload)
    wait_seconds = FIRST_WAIT_SECONDS
    if last_run is None:
        prune_status_line_files()
    elif last_run.input_checksum == input_checksum and not _is_repeat_due(last_run, status_line):
        return last_output
    else:
        wait_seconds = WAIT_SECONDS
    try:
        process = _start_run(status_line.command, input_checksum, running_path)
    except FileExistsError:
        return last_output
    with suppress(subprocess.TimeoutExpired):
        process.communicate(payload, WAIT_SECONDS)
    _wait_for_run(running_path, result_path, wait_seconds)
    return _read_output(result_path)


def _read_output(path: str) -> bytes:
    run = _read_run(path)
    return run.output if run else b""


def _wait_for_run(running_path: str, result_path: str, timeout_seconds: float) -> None:
    """Make the run the result once it ends, unless a concurrent status line does that first."""
    deadline = time.monotonic() + timeout_seconds
    while (run := _read_run(running_path)) and time.monotonic() < deadline:
        if run.end_time is not None:
            _store_result(running_path, result_path)
            return
        time.sleep(POLL_INTERVAL_SECONDS)


def _store_result(running_path: str, result_path: str) -> None:
    with suppress(FileNotFoundError, PermissionError):  # Windows cannot rename an open file
        os.replace(running_path, result_path)


def _compute_input_checksum(payload: bytes) -> int:
    parts = payload.split(_CLOCK_FIELD_SUFFIX)
    return crc32(b"".join(part.lstrip(b": .0123456789") for part in parts))


def _is_repeat_due(run: _Run, status_line: UserStatusLine) -> bool:
    duration = WAIT_SECONDS if run.end_time is None else run.end_time - run.start_time
    interval = min(duration * IDLE_FACTOR, status_line.refresh_interval_seconds or TIMEOUT_SECONDS)
    return abs(time.time() - run.start_time) >= interval


def _start_run(command: str, input_checksum: int, path: str) -> subprocess.Popen[bytes]:
    shell = "/bin/sh"
    if sys.platform == "win32":
        shell = os.environ.get("SHELL", "")  # Git Bash sets it
    with open(path, "xb", buffering=0, opener=open_private_file) as file:
        try:
            file.write(f"{input_checksum} {time.time()}\n".encode())
            return subprocess.Popen(
                [shell, "-c", _SHELL_SCRIPT, shell, command],
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError, ValueError:
            file.close()
            os.unlink(path)
            raise


def _read_run(path: str) -> _Run | None:
    try:
        with open(path, "rb") as file:
            modified_time = os.fstat(file.fileno()).st_mtime
            header, group_id = file.readline(100).split(), file.readline(100).strip()
            output = file.read(MAX_OUTPUT_BYTES)
            has_ended = output.endswith(b"\0") or len(output) == MAX_OUTPUT_BYTES
    except FileNotFoundError:
        return None
    try:
        input_checksum, start_time = int(header[0]), float(header[1])
    except IndexError, ValueError:  # its writer has only just created it, or was killed
        input_checksum, start_time = 0, modified_time
    process_group_id = int(group_id) if group_id.isdigit() else None
    end_time = modified_time if has_ended else None
    return _Run(input_checksum, start_time, process_group_id, output.removesuffix(b"\0"), end_time)


def _is_running(run: _Run) -> bool:
    """Return False also if `run` was killed, and so has no end time."""
    if run.end_time is not None:
        return False
    if run.process_group_id is None:
        return time.time() - run.start_time < FIRST_WAIT_SECONDS
    if sys.platform != "win32":
        try:
            os.killpg(run.process_group_id, 0)
        except OSError:
            return False
    return True


def _terminate_run(run: _Run) -> None:
    """Stop a command that hangs, unless it is so old that its process id may have been reused."""
    is_recent = 0 < time.time() - run.start_time < TIMEOUT_SECONDS + FIRST_WAIT_SECONDS
    if sys.platform != "win32" and run.process_group_id and is_recent:
        with suppress(OSError):
            os.killpg(run.process_group_id, signal.SIGTERM)
