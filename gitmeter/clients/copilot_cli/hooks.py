"""Copilot CLI, which runs the hooks in Claude Code's local settings with its own payloads."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from gitmeter.clients.claude_code import hooks as claude_code_hooks
from gitmeter.clients.hook_payloads import (
    find_home_directory,
    format_common_reply,
    list_absolute_paths,
    parse_common_fields,
)
from gitmeter.model.hook_events import HookEvent, HookReply

if TYPE_CHECKING:
    from gitmeter.clients.hook_protocol import HookAdapter, HookFiles, JsonObject

_EVENTS_DEPTH = 2  # below the session-state directory: SESSION/events.jsonl


class CopilotCliHookAdapter:
    client = "copilot-cli"

    def is_own_invocation(self, client_option: str | None, environment: Mapping[str, str]) -> bool:
        # Only hooks get this variable, so a client that Copilot's shell starts does not have it.
        return client_option is None and "COPILOT_PROJECT_DIR" in environment

    def parse_event(self, payload: Mapping[str, str], environment: Mapping[str, str]) -> HookEvent:
        event = parse_common_fields(self.client, claude_code_hooks.EVENT_NAMES, payload)
        return event._replace(
            is_from_user=True,  # no field distinguishes a headless run
            client_directories=list_absolute_paths(
                environment.get("COPILOT_HOME"),
                find_home_directory(event.transcript_path, "session-state", _EVENTS_DEPTH),
            ),
        )

    def format_reply(self, event: HookEvent, reply: HookReply) -> JsonObject:
        if reply.is_blocking:
            return format_common_reply(event, reply)
        return {"type": "progress", "message": reply.message}  # it shows no `systemMessage`

    def get_hook_files(self) -> HookFiles:
        from gitmeter.clients.claude_code.hooks_setup import create_hook_files
        from gitmeter.clients.hook_protocol import OptionalClient

        home_directory = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        return create_hook_files()._replace(
            find_disabling_setting=lambda worktrees: None,
            covers_linked_worktrees=False,
            optional_client=OptionalClient(
                home_directories=(os.path.abspath(home_directory),),
                executable_name="copilot",
                trust_step="trust this directory when it asks",
            ),
        )


HOOK_ADAPTER: HookAdapter = CopilotCliHookAdapter()
