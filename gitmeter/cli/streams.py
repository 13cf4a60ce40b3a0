"""The encoding of the standard streams, and messages that wrap on a terminal."""

import io
import os
import sys

from gitmeter.core.escaping import escape_control_characters

DEFAULT_WIDTH = 80


def configure_streams() -> None:
    """Make redirected output UTF-8 with "\\n" line ends, whatever the platform and locale."""
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if stream.isatty():
            stream.reconfigure(errors=errors)
        else:
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")


def print_message(message: str, is_error: bool = False) -> None:
    """Escape `message` and print it: wrapped on a terminal, and otherwise as one line."""
    stream = sys.stderr if is_error else sys.stdout
    if not stream.isatty():
        print(escape_control_characters(message), file=stream)
        return
    from gitmeter.output.text_layout import wrap_message

    print(*wrap_message(message, _get_terminal_width(stream.fileno())), sep="\n", file=stream)


def _get_terminal_width(descriptor: int) -> int:
    """Unlike `shutil.get_terminal_size`, this also measures stderr while stdout is redirected."""
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return int(columns)
    try:
        return os.get_terminal_size(descriptor).columns or DEFAULT_WIDTH
    except OSError:
        return DEFAULT_WIDTH
