"""Codex's hooks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from gitmeter.clients.hook_payloads import (
    find_home_directory,
    format_common_reply,
    list_absolute_paths,
    parse_common_fields,
)
from gitmeter.model.hook_events import HookEvent, HookEventKind, HookReply

if TYPE_CHECKING:
    from gitmeter.clients.hook_protocol import HookAdapter, HookFiles, JsonObject

# No reply to a tool hook ends Codex's turn: `continue: false` only replaces the tool's output.
EVENT_NAMES = {
    HookEventKind.SESSION_START: "SessionStart",
    HookEventKind.PROMPT: "UserPromptSubmit",
    HookEventKind.TURN_END: "Stop",
    HookEventKind.SESSION_END: "SessionEnd",
}
_ROLLOUT_DEPTH = 4  # below the sessions directory: YYYY/MM/DD/ROLLOUT


class CodexHookAdapter:
    client = "codex"

    def is_own_invocation(self, client_option: str | None, environment: Mapping[str, str]) -> bool:
        return client_option == self.client

    def parse_event(self, payload: Mapping[str, str], environment: Mapping[str, str]) -> HookEvent:
        event = parse_common_fields(self.client, EVENT_NAMES, payload)
        return event._replace(
            # No field distinguishes `codex exec`, so only a sub-agent's prompt is excluded.
            is_from_user=not event.is_from_agent,
            is_notification=event.is_from_agent,
            client_directories=list_absolute_paths(
                environment.get("CODEX_HOME"),
                find_home_directory(event.transcript_path, "sessions", _ROLLOUT_DEPTH),
            ),
        )

    def format_reply(self, event: HookEvent, reply: HookReply) -> JsonObject:
        # Codex's output schema rejects `suppressOriginalPrompt`.
        return format_common_reply(event, reply)

    def get_hook_files(self) -> HookFiles:
        from gitmeter.clients.codex.hooks_setup import create_hook_files

        return create_hook_files()


HOOK_ADAPTER: HookAdapter = CodexHookAdapter()
