"""What gitmeter installs for Gemini CLI, and the settings that disable it."""

import os
from collections.abc import Sequence

from gitmeter.clients.gemini_cli.hooks import EVENT_NAMES, HOOK_ADAPTER
from gitmeter.clients.hook_json import get_object_field, read_json_object
from gitmeter.clients.hook_protocol import DisablingSetting, HookFiles, OptionalClient

SETTINGS_PATH = ".gemini/settings.json"
_HOOK_NAME = "gitmeter"
_TIMEOUT_MS = 10_000


def create_hook_files() -> HookFiles:
    return HookFiles(
        settings_path=SETTINGS_PATH,
        event_names=EVENT_NAMES,
        entry_fields={kind: {"name": _HOOK_NAME, "timeout": _TIMEOUT_MS} for kind in EVENT_NAMES},
        client_option=HOOK_ADAPTER.client,
        find_disabling_setting=_find_disabling_setting,
        optional_client=OptionalClient(
            home_directories=(os.path.dirname(_get_user_settings_path()),),
            executable_name="gemini",
            trust_step="start it at the root of the worktree and trust that directory",
        ),
    )


def _get_user_settings_path() -> str:
    home_directory = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return os.path.abspath(os.path.join(home_directory, SETTINGS_PATH))


def _find_disabling_setting(worktrees: Sequence[str]) -> DisablingSetting | None:
    is_enabled = None
    for path in (os.path.join(worktrees[-1], SETTINGS_PATH), _get_user_settings_path()):
        config = get_object_field(read_json_object(path), "hooksConfig")
        disabled_names = config.get("disabled")  # the lists of all levels are merged
        if isinstance(disabled_names, list) and _HOOK_NAME in disabled_names:
            return DisablingSetting(path, f'"{_HOOK_NAME}" in hooksConfig.disabled')
        if is_enabled is None and (is_enabled := config.get("enabled")) is False:
            return DisablingSetting(path, '"enabled": false in hooksConfig')
    return None
