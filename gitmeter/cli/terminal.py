"""Results on stdout, with git's pager and colour settings, and notices on stderr."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping

from gitmeter.cli.pager import print_with_pager as print_with_pager
from gitmeter.cli.streams import print_message
from gitmeter.git.process import run_git
from gitmeter.output.json_documents import encode_json_document
from gitmeter.output.text_layout import TerminalStyle


def print_lines(lines: Iterable[str]) -> None:
    """Escape `lines` and print them on stdout, wrapped if that is a terminal."""
    for line in lines:
        print_message(line)


def print_notices(notices: Iterable[str]) -> None:
    """Escape `notices` and print them on stderr, wrapped if that is a terminal."""
    for notice in notices:
        print_message(notice, is_error=True)


def print_json(document: Mapping[str, object]) -> None:
    sys.stdout.write(encode_json_document(document))


def print_result(as_json: bool, document: Mapping[str, object], lines: Iterable[str]) -> None:
    """Print `document` if `as_json` is set, and otherwise `lines`."""
    if as_json:
        print_json(document)
    else:
        print_lines(lines)


def write_output(data: bytes, path: str | None = None) -> None:
    """Write `data` unchanged to the file `path`, or to stdout if `path` is None."""
    if path is None:
        sys.stdout.buffer.write(data)
    else:
        with open(path, "wb") as file:
            file.write(data)


def detect_terminal_style(settings: Mapping[str, str]) -> TerminalStyle:
    is_terminal = sys.stdout.isatty() or "GIT_PAGER_IN_USE" in os.environ
    has_color = _is_color_enabled(settings, is_terminal)
    return TerminalStyle(shutil.get_terminal_size().columns, has_color, is_terminal)


def _is_color_enabled(settings: Mapping[str, str], is_terminal: bool) -> bool:
    is_configured = "color.meter" in settings or "color.ui" in settings
    if os.environ.get("NO_COLOR") or not (is_terminal or is_configured):
        return False
    result = run_git(
        "config", "--get-colorbool", "color.meter", str(is_terminal), inherit_environment=True
    )
    return result.stdout == b"true\n"
