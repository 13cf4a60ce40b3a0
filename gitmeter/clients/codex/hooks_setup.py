"""What gitmeter installs for Codex, and the setting that disables it."""

import os
from collections.abc import Sequence

from gitmeter.clients.codex.hooks import EVENT_NAMES, HOOK_ADAPTER
from gitmeter.clients.hook_json import get_object_field
from gitmeter.clients.hook_protocol import DisablingSetting, HookFiles, OptionalClient
from gitmeter.model.hook_events import HookEventKind

_TIMEOUT_SECONDS = 10
_SESSION_END_TIMEOUT_SECONDS = 3  # Codex warns about a longer one at every start
_FEATURE_NAMES = ("hooks", "codex_hooks")


def create_hook_files() -> HookFiles:
    timeouts = dict.fromkeys(EVENT_NAMES, _TIMEOUT_SECONDS)
    timeouts[HookEventKind.SESSION_END] = _SESSION_END_TIMEOUT_SECONDS
    return HookFiles(
        settings_path=".codex/hooks.json",
        event_names=EVENT_NAMES,
        entry_fields={kind: {"timeout": timeout} for kind, timeout in timeouts.items()},
        client_option=HOOK_ADAPTER.client,
        find_disabling_setting=_find_disabling_setting,
        optional_client=OptionalClient(
            home_directories=(_get_home_directory(),),
            executable_name="codex",
            trust_step="type /hooks in Codex and trust them",
        ),
    )


def _get_home_directory() -> str:
    return os.path.abspath(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))


def _find_disabling_setting(worktrees: Sequence[str]) -> DisablingSetting | None:
    import tomllib

    for directory in (os.path.join(worktrees[-1], ".codex"), _get_home_directory()):
        path = os.path.join(directory, "config.toml")
        try:
            with open(path, "rb") as file:
                features = get_object_field(tomllib.load(file), "features")
        except OSError, ValueError:
            continue
        for name in _FEATURE_NAMES:
            if isinstance(is_enabled := features.get(name), bool):
                return None if is_enabled else DisablingSetting(path, f"features.{name} = false")
    return None
