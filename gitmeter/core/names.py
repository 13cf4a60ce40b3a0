"""Validation of the names that users give to tasks, tickets and people."""

import re

from gitmeter.core.errors import UsageError

MAX_NAME_LENGTH = 200


def validate_name(value: str, parameter: str) -> str:
    """Return `value` trimmed, or raise a UsageError that names `parameter`, such as "--ticket"."""
    name = value.strip()
    prefix = f"Invalid {parameter}: expected 1 to {MAX_NAME_LENGTH} characters on one line, got"
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UsageError(f"{prefix} {len(name)}.")
    if (line_count := len(name.splitlines())) > 1:
        raise UsageError(f"{prefix} {line_count} lines.")
    if "\0" in name:
        raise UsageError(f"{prefix} a NUL character.")
    if re.search("[\ud800-\udfff]", name):
        raise UsageError(f"Invalid {parameter}: not valid UTF-8. Type it in a UTF-8 terminal.")
    return name
