"""Claude Code's status line: its payload, and the user's own command."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from gitmeter.clients.claude_code.hooks import (
    HOOK_ADAPTER,
    PROJECT_SETTINGS_PATH,
    SETTINGS_PATH,
    get_agent_directory,
    get_user_settings_path,
    list_config_directories,
)
from gitmeter.clients.hook_json import (
    get_number_field,
    get_object_field,
    get_string_field,
    parse_json_object,
    read_json_object,
)
from gitmeter.clients.hook_markers import SAVED_STATUS_LINE_KEY, STATUS_LINE_KEY, is_gitmeter_entry
from gitmeter.model.status_lines import StatusLineInput, UserStatusLine


def parse_status_line_input(data: bytes, environment: Mapping[str, str]) -> StatusLineInput:
    payload = parse_json_object(data)
    workspace = get_object_field(payload, "workspace")
    directory = (
        get_string_field(payload, "cwd")
        or get_string_field(workspace, "current_dir")
        or os.getcwd()
    )
    transcript_path = get_string_field(payload, "transcript_path")
    return StatusLineInput(
        client=HOOK_ADAPTER.client,
        session_id=get_string_field(payload, "session_id"),
        directory=directory,
        start_directory=get_string_field(workspace, "project_dir") or directory,
        source_path=transcript_path,
        client_directories=list_config_directories(transcript_path, environment),
        client_cost_usd=get_number_field(get_object_field(payload, "cost"), "total_cost_usd"),
        agent_directory=get_agent_directory(transcript_path),
    )


def find_user_status_line(
    start_directory: str, worktrees: Iterable[str], environment: Mapping[str, str]
) -> UserStatusLine | None:
    """Merge the user, project and local status lines by key, as Claude Code does."""
    paths = [
        get_user_settings_path(environment),
        os.path.join(start_directory, PROJECT_SETTINGS_PATH),
        *(os.path.join(worktree, SETTINGS_PATH) for worktree in worktrees),
    ]
    status_line: dict[str, Any] = {}
    for settings in map(read_json_object, paths):
        is_replaced = is_gitmeter_entry(settings.get(STATUS_LINE_KEY))
        key = SAVED_STATUS_LINE_KEY if is_replaced else STATUS_LINE_KEY
        status_line |= get_object_field(settings, key)
    command = get_string_field(status_line, "command")
    if not command.strip() or is_gitmeter_entry(status_line):
        return None
    return UserStatusLine(command, get_number_field(status_line, "refreshInterval"))
