"""Gemini CLI's hooks."""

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

EVENT_NAMES = {
    HookEventKind.SESSION_START: "SessionStart",
    HookEventKind.PROMPT: "BeforeAgent",
    # A stop from AfterTool would replace the result of a tool that has run with an error.
    HookEventKind.TOOL_BATCH: "BeforeTool",
    HookEventKind.TURN_END: "AfterAgent",
    HookEventKind.SESSION_END: "SessionEnd",
}
_SESSION_DEPTH = 3  # below the tmp directory: PROJECT/chats/SESSION


class GeminiCliHookAdapter:
    client = "gemini-cli"

    def is_own_invocation(self, client_option: str | None, environment: Mapping[str, str]) -> bool:
        return client_option == self.client

    def parse_event(self, payload: Mapping[str, str], environment: Mapping[str, str]) -> HookEvent:
        event = parse_common_fields(self.client, EVENT_NAMES, payload)
        return event._replace(
            is_from_user=True,  # no field distinguishes a headless run
            client_directories=list_absolute_paths(
                find_home_directory(event.transcript_path, "tmp", _SESSION_DEPTH)
            ),
        )

    def format_reply(self, event: HookEvent, reply: HookReply) -> JsonObject:
        # A blocked prompt is dropped from the history, whereas `continue: false` would keep it.
        return format_common_reply(event, reply)

    def get_hook_files(self) -> HookFiles:
        from gitmeter.clients.gemini_cli.hooks_setup import create_hook_files

        return create_hook_files()


HOOK_ADAPTER: HookAdapter = GeminiCliHookAdapter()
