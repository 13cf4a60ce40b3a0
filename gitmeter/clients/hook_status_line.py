"""The status line of the one client that has one. This imports only light standard modules."""

from gitmeter.clients.claude_code.hooks_status_line import (
    find_user_status_line,
    parse_status_line_input,
)

__all__ = ["find_user_status_line", "parse_status_line_input"]
