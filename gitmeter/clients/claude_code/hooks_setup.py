"""What gitmeter installs for Claude Code, and the settings that disable it."""

import contextlib
import os
import sys
from collections.abc import Sequence

from gitmeter.clients.claude_code.hooks import (
    EVENT_NAMES,
    PROJECT_SETTINGS_PATH,
    SETTINGS_PATH,
    get_user_settings_path,
)
from gitmeter.clients.hook_json import read_json_object
from gitmeter.clients.hook_protocol import CommandFile, DisablingSetting, HookFiles

COMMAND_PATH = ".claude/commands/meter.md"
MANAGED_DIRECTORY = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")
_TIMEOUT_SECONDS = 10
_COMMAND_CONTENT = b"""---
description: Declare this session's task for gitmeter, or see its cost and budget
argument-hint: task NAME [--ticket REF] | status | budget [AMOUNT] | explain
disable-model-invocation: true
---
gitmeter's hook answers this command, but it did not run. Do nothing, except to tell the user to
run `git meter status` in a terminal.
"""


def create_hook_files() -> HookFiles:
    return HookFiles(
        settings_path=SETTINGS_PATH,
        event_names=EVENT_NAMES,
        entry_fields={kind: {"timeout": _TIMEOUT_SECONDS} for kind in EVENT_NAMES},
        client_option=None,
        find_disabling_setting=_find_disabling_setting,
        command_file=CommandFile(COMMAND_PATH, _COMMAND_CONTENT, marker=b"gitmeter's hook"),
        has_status_line=True,
        covers_linked_worktrees=sys.platform != "win32",
    )


def _find_disabling_setting(worktrees: Sequence[str]) -> DisablingSetting | None:
    managed_paths = _list_managed_settings_paths()
    paths = [
        get_user_settings_path(os.environ),
        os.path.join(worktrees[-1], PROJECT_SETTINGS_PATH),
        *(os.path.join(worktree, SETTINGS_PATH) for worktree in worktrees),
        *managed_paths,
    ]
    return _find_enabled_flag(managed_paths, "allowManagedHooksOnly") or _find_enabled_flag(
        paths, "disableAllHooks"
    )


def _find_enabled_flag(paths: list[str], key: str) -> DisablingSetting | None:
    """Return the setting if the last of `paths` that has `key` sets it to true."""
    for path in reversed(paths):
        value = read_json_object(path).get(key)
        if isinstance(value, bool):
            return DisablingSetting(path, f'"{key}": true') if value else None
    return None


def _list_managed_settings_paths() -> list[str]:
    paths = [os.path.join(MANAGED_DIRECTORY, "managed-settings.json")]
    directory = os.path.join(MANAGED_DIRECTORY, "managed-settings.d")
    with contextlib.suppress(OSError):
        names = sorted(name for name in os.listdir(directory) if name.endswith(".json"))
        paths += [os.path.join(directory, name) for name in names]
    return paths
