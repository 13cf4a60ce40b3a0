"""`git meter statusline`."""

import os
import sys

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.clients.hook_status_line import parse_status_line_input
from gitmeter.operations.status_line import load_status_line
from gitmeter.output.status_line import get_line_width, render_status_line

HELP_GROUP = HelpGroup.MEASURING


def run_command() -> None:
    """Print the task and its cost on one line, for a status line or a shell prompt.

    With a client's status line payload on stdin, it adds the session's and today's cost. It
    always exits 0. `git meter on --statusline` installs a faster equivalent.

    Examples:
      git meter statusline
    """
    is_in_session = False
    try:
        status_input = parse_status_line_input(_read_payload(), os.environ)
        is_in_session = bool(status_input.session_id)
        line = load_status_line(status_input)
    except Exception:  # a client blanks the whole status line if its command fails
        line = "error"
    if text := render_status_line(line, is_in_session, get_line_width(is_in_session)):
        print(text)


def _read_payload() -> bytes:
    try:
        return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    except OSError:
        return b""
