"""What a tool use adds to a SessionDetail, for clients whose tools differ only in their names."""

import os
import re
from typing import Any, NamedTuple

from gitmeter.clients.jsonl.details import update_todos
from gitmeter.clients.jsonl.records import get_list, get_string
from gitmeter.model.sessions import SessionDetail, ShellCommand

_OPERATIONS_BY_PATCH_ACTION = {"Add": "write", "Update": "edit", "Delete": "delete"}
_PATCH_HEADER_PATTERN = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)


class ToolInvocation(NamedTuple):
    name: str
    arguments: Any  # untyped JSON
    has_failed: bool


class ToolSchema(NamedTuple):
    """The names of one client's tools and of their arguments."""

    shell_tools: tuple[str, ...]  # these take `command`
    search_tools: tuple[str, ...]  # these take `pattern` or `query`
    operations_by_tool: dict[str, str]  # the `FileAccess.operation` of each tool that takes a path
    path_keys: tuple[str, ...]
    patch_keys: tuple[str, ...] = ()  # of `apply_patch`, which may also take a plain string
    todo_tool: str | None = None  # it takes the whole list as `todos`
    todo_content_key: str = "content"


def record_tool_invocation(
    detail: SessionDetail, schema: ToolSchema, invocation: ToolInvocation, directory: str
) -> None:
    """Add `invocation` to `detail`. Its paths may be relative to `directory`."""
    name, arguments, has_failed = invocation
    if name in schema.shell_tools:
        if command := get_string(arguments, "command"):
            detail.commands.append(ShellCommand(command, has_failed))
    elif name in schema.search_tools:
        if pattern := _get_first_string(arguments, ("pattern", "query")):
            detail.searches.append(pattern)
    elif name in schema.operations_by_tool:
        if path := _get_first_string(arguments, schema.path_keys):
            detail.record_file_access(
                os.path.join(directory, path), schema.operations_by_tool[name]
            )
    elif name == "apply_patch":
        patch = get_string(arguments) or _get_first_string(arguments, schema.patch_keys)
        record_patch(detail, patch or "", directory)
    elif name == schema.todo_tool and not has_failed:
        update_todos(detail, get_list(arguments, "todos"), schema.todo_content_key)


def record_patch(detail: SessionDetail, patch: str, directory: str) -> None:
    """Record the files that `patch`, in the format of `apply_patch`, changes."""
    for action, path in _PATCH_HEADER_PATTERN.findall(patch):
        detail.record_file_access(
            os.path.join(directory, path), _OPERATIONS_BY_PATCH_ACTION[action]
        )


def _get_first_string(arguments: object, keys: tuple[str, ...]) -> str | None:
    return next(filter(None, (get_string(arguments, key) for key in keys)), None)
