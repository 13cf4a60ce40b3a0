"""Claude Code's hooks."""

import os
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

SETTINGS_PATH = ".claude/settings.local.json"
PROJECT_SETTINGS_PATH = ".claude/settings.json"
EVENT_NAMES = {
    HookEventKind.SESSION_START: "SessionStart",
    HookEventKind.PROMPT: "UserPromptSubmit",
    HookEventKind.TOOL_BATCH: "PostToolBatch",
    HookEventKind.TURN_END: "Stop",
    HookEventKind.SESSION_END: "SessionEnd",
}


class ClaudeCodeHookAdapter:
    client = "claude-code"

    def is_own_invocation(self, client_option: str | None, environment: Mapping[str, str]) -> bool:
        # The installed command has no `--client`. Copilot CLI runs it too, and sets this variable.
        return client_option in (None, self.client) and "COPILOT_PROJECT_DIR" not in environment

    def parse_event(self, payload: Mapping[str, str], environment: Mapping[str, str]) -> HookEvent:
        event = parse_common_fields(self.client, EVENT_NAMES, payload)
        # The completion of a background agent is submitted as a prompt too.
        is_notification = event.prompt.lstrip().startswith("<task-notification>")
        process_id = environment.get("CLAUDE_PID", "")
        return event._replace(
            is_from_user=_is_attended(environment) and not is_notification,
            client_directories=list_config_directories(event.transcript_path, environment),
            process_id=int(process_id) if process_id.isdecimal() else None,
            # /branch ends a session with the reason "resume", and starts one from "fork".
            has_next_session=payload.get("reason") in ("clear", "resume"),
            continues_previous_session=payload.get("source") in ("clear", "fork"),
            command_prefix="/meter",
            is_notification=is_notification,
            agent_directory=get_agent_directory(event.transcript_path),
        )

    def format_reply(self, event: HookEvent, reply: HookReply) -> JsonObject:
        document = format_common_reply(event, reply)
        if reply.is_blocking and event.kind is HookEventKind.PROMPT:
            document["hookSpecificOutput"] = {
                "hookEventName": event.name,
                "suppressOriginalPrompt": True,
            }
        return document

    def get_hook_files(self) -> HookFiles:
        from gitmeter.clients.claude_code.hooks_setup import create_hook_files

        return create_hook_files()


def _is_attended(environment: Mapping[str, str]) -> bool:
    attended = environment.get("CLAUDE_CODE_SESSION_ATTENDED")
    if attended is None:
        return environment.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
    return attended == "1"


def get_user_settings_path(environment: Mapping[str, str]) -> str:
    directory = environment.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return os.path.join(directory, "settings.json")


def list_config_directories(
    transcript_path: str, environment: Mapping[str, str]
) -> tuple[str, ...]:
    """Return CLAUDE_CONFIG_DIR and the directory that holds projects/PROJECT/TRANSCRIPT."""
    return list_absolute_paths(
        environment.get("CLAUDE_CONFIG_DIR"), find_home_directory(transcript_path, "projects", 2)
    )


def get_agent_directory(transcript_path: str) -> str:
    if not transcript_path:
        return ""
    return os.path.join(transcript_path.removesuffix(".jsonl"), "subagents")


HOOK_ADAPTER: HookAdapter = ClaudeCodeHookAdapter()
