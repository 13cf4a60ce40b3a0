"""The status line that `on --statusline` installs: the user's own output, then gitmeter's line."""

import os
import sys

from gitmeter.clients.hook_status_line import parse_status_line_input
from gitmeter.model.status_lines import StatusLineInput
from gitmeter.operations.status_line import StatusLine, Unavailability, load_status_line
from gitmeter.operations.user_status_line import load_user_status_line
from gitmeter.output.status_line import get_line_width, render_status_line


def print_status_line() -> None:
    payload = sys.stdin.buffer.read()
    status_input = parse_status_line_input(payload, os.environ)
    line = _load_line(status_input)
    own_output = render_status_line(line, True, get_line_width(True)).encode(errors="replace")
    user_output = _load_user_output(status_input, payload).rstrip(b"\r\n")
    # The user's command may itself call `git meter statusline`.
    outputs = [user_output] if own_output in user_output else [user_output, own_output]
    sys.stdout.buffer.write(b"".join(output + b"\n" for output in outputs if output))
    sys.stdout.buffer.flush()


def _load_line(status_input: StatusLineInput) -> StatusLine | Unavailability:
    try:
        return load_status_line(status_input)
    except Exception as error:
        _record_error(error)
        return "error"


def _load_user_output(status_input: StatusLineInput, payload: bytes) -> bytes:
    try:
        if user_status_line := load_user_status_line(status_input):
            from gitmeter.hooks.user_command import run_user_command

            return run_user_command(user_status_line, status_input.session_id, payload)
    except Exception as error:
        _record_error(error)
    return b""


def _record_error(error: Exception) -> None:
    from gitmeter.hooks.error_log import record_hook_error

    record_hook_error(error, "the status line")
