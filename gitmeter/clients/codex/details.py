"""The details of Codex sessions, from their rollouts."""

import os
import re
import shlex
from datetime import datetime
from typing import Any

import msgspec

from gitmeter.clients.codex import threads
from gitmeter.clients.codex.replay import ReplayTracker
from gitmeter.clients.codex.schema import Payload
from gitmeter.clients.codex.tools import (
    FAILED_STATUSES,
    SCRIPT_TOOL,
    TOOL_CALL_TYPES,
    WEB_SEARCH_TYPE,
    has_failing_exit_code,
)
from gitmeter.clients.jsonl.details import truncate_prompts, update_todos
from gitmeter.clients.jsonl.reader import read_records
from gitmeter.clients.jsonl.records import (
    OptionalName,
    Record,
    decode_untyped_json,
    get_list,
    get_string,
    get_value,
)
from gitmeter.clients.tool_details import record_patch
from gitmeter.model.sessions import MAIN_AGENT_ID, SessionDetail, ShellCommand, TodoItem

_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_OPERATIONS_BY_CHANGE_TYPE = {"add": "write", "update": "edit", "delete": "delete"}
# A script's plan is recorded only as source code, in which keys may or may not be quoted.
_SCRIPTED_STEP_PATTERN = re.compile(
    r"""step["']?\s*:\s*(["'])((?:\\.|(?!\1)[^\\]){1,500})\1\s*,\s*"""
    r"""["']?status["']?\s*:\s*["'](\w+)"""
)


class DetailLine(Record):
    timestamp: datetime | None = None
    type: OptionalName = None
    payload: dict[str, Any] | None = None


def read_rollout_details(paths: list[str]) -> list[SessionDetail]:
    details: dict[str, SessionDetail] = {}
    # A thread may repeat the tool calls and items of another.
    seen_tool_ids: set[str] = set()
    seen_item_ids: set[str] = set()
    for path in paths:
        metadata = threads.read_thread_metadata(path)
        session_id = threads.resolve_session_id(metadata, path)
        detail = details.setdefault(session_id, SessionDetail(session_id))
        _ThreadReader(detail, metadata, seen_tool_ids, seen_item_ids).read_rollout(path)
    for detail in details.values():
        truncate_prompts(detail)
    return list(details.values())


class _ThreadReader:
    """Adds one thread to the `detail` of its session."""

    def __init__(
        self,
        detail: SessionDetail,
        metadata: Payload,
        seen_tool_ids: set[str],
        seen_item_ids: set[str],
    ) -> None:
        self._detail = detail
        self._metadata = metadata
        self._seen_tool_ids = seen_tool_ids
        self._seen_item_ids = seen_item_ids
        self._spawn_prompts: dict[str, str | None] = {}  # by tool id
        self._commands: dict[str, ShellCommand] = {}  # by tool id
        self._agent = detail.agents[MAIN_AGENT_ID]
        if agent_type := threads.get_agent_type(metadata):
            parent_id = threads.get_parent_thread_id(metadata)
            has_main_parent = parent_id in (None, detail.session_id)
            self._agent = detail.ensure_agent(metadata.id or "")
            self._agent.type = agent_type
            self._agent.parent_id = MAIN_AGENT_ID if has_main_parent else parent_id

    def read_rollout(self, path: str) -> None:
        replay = ReplayTracker()
        current_turn_id = None
        for line in read_records(path, DetailLine):
            payload = line.payload or {}
            if replay.is_undecided:
                replay.track_line(line.timestamp)
            if line.type == "session_meta":
                ancestor = Payload(id=get_string(payload, "id"))
                replay.track_metadata(
                    ancestor if replay.thread_id else self._metadata, line.timestamp
                )
            elif line.type == "turn_context" or payload.get("type") == "task_started":
                if (turn_id := get_string(payload, "turn_id")) and turn_id != current_turn_id:
                    current_turn_id, started_at = turn_id, payload.get("started_at")
                    replay.start_turn(turn_id, started_at if isinstance(started_at, int) else None)
            elif not replay.is_inherited:
                self._parse_payload(payload)

    def _parse_payload(self, payload: dict[str, Any]) -> None:
        payload_type, tool_id = get_string(payload, "type"), get_string(payload, "call_id")
        if payload_type == "user_message":
            self._agent.prompt = self._agent.prompt or get_string(payload, "message")
        elif payload_type in TOOL_CALL_TYPES and tool_id and tool_id not in self._seen_tool_ids:
            self._seen_tool_ids.add(tool_id)
            self._parse_tool_call(tool_id, payload)
        elif payload_type == WEB_SEARCH_TYPE:
            if query := get_string(payload, "action", "query"):
                self._detail.searches.append(query)
        elif payload_type == "function_call_output" and tool_id:
            self._parse_tool_output(tool_id, payload.get("output"))
        elif payload_type == "item_completed" and isinstance(payload.get("item"), dict):
            self._parse_item(payload["item"])

    def _parse_tool_call(self, tool_id: str, payload: dict[str, Any]) -> None:
        name, text = get_string(payload, "name"), get_string(payload, "input") or ""
        arguments = decode_untyped_json(get_string(payload, "arguments"))
        if name in _SHELL_TOOLS:
            command = get_value(arguments, "cmd") or get_value(arguments, "command")
            self._add_command(tool_id, command)
        elif name == "spawn_agent":
            self._spawn_prompts[tool_id] = get_string(arguments, "message")
        elif name == "update_plan":
            update_todos(self._detail, get_list(arguments, "plan"), "step")
        elif name == "apply_patch":
            patch = text or get_string(arguments, "input") or ""
            record_patch(self._detail, patch, self._metadata.cwd or "")
        elif name == "grep_files" and (pattern := get_string(arguments, "pattern")):
            self._detail.searches.append(pattern)
        elif name in ("read_file", "view_image"):
            path = get_string(arguments, "file_path") or get_string(arguments, "path") or ""
            self._record_file_access(path, "read")
        elif name == SCRIPT_TOOL and "update_plan" in text:
            for _quote, literal, status in _SCRIPTED_STEP_PATTERN.findall(text):
                content = get_string(decode_untyped_json(f'"{literal}"')) or literal
                self._detail.todos[content] = TodoItem(content, status)

    def _parse_tool_output(self, tool_id: str, output: object) -> None:
        if tool_id in self._spawn_prompts:
            result = decode_untyped_json(get_string(output))
            self._add_subagent(get_string(result, "agent_id"), tool_id)
        elif tool_id in self._commands and tool_id not in self._seen_item_ids:
            self._commands[tool_id].failed = has_failing_exit_code(msgspec.json.encode(output))

    def _parse_item(self, item: dict[str, Any]) -> None:
        item_id, item_type = get_string(item, "id") or "", item.get("type")
        if item_type == "UserMessage" and isinstance(item.get("content"), list):
            texts = (get_string(part, "text") or "" for part in item["content"])
            self._agent.prompt = self._agent.prompt or "\n".join(texts)
        elif item_type == "SubAgentActivity" and item.get("kind") == "started":
            self._add_subagent(get_string(item, "agent_thread_id"), item_id)
        elif item_id not in self._seen_item_ids:
            self._seen_item_ids.add(item_id)
            if item_id not in self._seen_tool_ids:
                self._parse_scripted_item(item_id, item)
            self._parse_command_outcome(item_id, item)

    def _parse_scripted_item(self, item_id: str, item: dict[str, Any]) -> None:
        """Add a command or edit that a script ran, and which so has no tool call of its own."""
        if item.get("type") == "CommandExecution":
            self._add_command(item_id, item.get("command"))
        if isinstance(changes := item.get("changes"), dict):
            for path, change in changes.items():
                change_type = get_string(change, "type") or ""
                self._record_file_access(path, _OPERATIONS_BY_CHANGE_TYPE.get(change_type, "edit"))

    def _parse_command_outcome(self, item_id: str, item: dict[str, Any]) -> None:
        """Record what only a command's item shows: its status, and what it read and searched."""
        if command := self._commands.get(item_id):
            command.failed = bool(item.get("exit_code")) or item.get("status") in FAILED_STATUSES
        for action in get_list(item, "parsed_cmd"):
            action_type = get_string(action, "type")
            if action_type == "search" and (query := get_string(action, "query")):
                self._detail.searches.append(query)
            elif action_type == "read" and (path := get_string(action, "path")):
                self._record_file_access(path, "read")

    def _add_command(self, tool_id: str, command: object) -> None:
        """Add `command`, which is a command line or a list of arguments."""
        if isinstance(command, list):
            arguments = [str(argument) for argument in command]
            is_shell_wrapper = arguments[1:-1] in (["-c"], ["-lc"])
            command = arguments[-1] if is_shell_wrapper else shlex.join(arguments)
        if isinstance(command, str):
            self._commands[tool_id] = ShellCommand(command)
            self._detail.commands.append(self._commands[tool_id])

    def _add_subagent(self, agent_id: str | None, tool_id: str) -> None:
        if agent_id:
            subagent = self._detail.ensure_agent(agent_id)
            subagent.parent_id = self._agent.id
            subagent.spawning_tool_id = tool_id
            subagent.prompt = self._spawn_prompts.get(tool_id)

    def _record_file_access(self, path: str, operation: str) -> None:
        """Record an access to `path`, which may be relative to the thread's directory."""
        self._detail.record_file_access(os.path.join(self._metadata.cwd or "", path), operation)
