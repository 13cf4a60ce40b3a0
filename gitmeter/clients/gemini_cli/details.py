"""The details of Gemini CLI sessions."""

import re
from typing import NamedTuple

from gitmeter.clients.gemini_cli.chat import create_chat_state, parse_header
from gitmeter.clients.gemini_cli.companions import get_agent_type
from gitmeter.clients.gemini_cli.documents import read_chat_records
from gitmeter.clients.gemini_cli.schema import SHELL_TOOL, ChatRecord, ToolCall
from gitmeter.clients.jsonl.details import truncate_prompts
from gitmeter.clients.jsonl.records import convert_to_epoch_ms, decode_untyped_json, get_string
from gitmeter.clients.tool_details import ToolInvocation, ToolSchema, record_tool_invocation
from gitmeter.model.sessions import MAIN_AGENT_ID, SessionDetail, TodoItem

_TOOL_SCHEMA = ToolSchema(
    shell_tools=(SHELL_TOOL,),
    search_tools=("grep_search", "search_file_content", "glob", "google_web_search"),
    operations_by_tool={"read_file": "read", "write_file": "write", "replace": "edit"},
    path_keys=("file_path", "absolute_path"),
    todo_tool="write_todos",
    todo_content_key="description",
)
_CONTEXT_PREFIX = "<session_context>"  # of a user message that the client itself writes
_CREATED_TASK_PATTERN = re.compile(rb"Created task (\w+)")
_STATUSES_BY_TRACKER_STATUS = {"open": "pending", "closed": "completed"}


class _ToolUse(NamedTuple):
    agent_id: str
    directory: str
    tool_call: ToolCall


class _Session(NamedTuple):
    detail: SessionDetail
    tool_uses: dict[tuple[str | None, str], _ToolUse]  # by message id and tool call id


def read_chat_details(paths: list[str]) -> list[SessionDetail]:
    sessions: dict[str, _Session] = {}
    for path in paths:
        _read_chat(path, sessions)
    for detail, tool_uses in sessions.values():
        for tool_use in tool_uses.values():
            _apply_tool_use(detail, tool_use)
        truncate_prompts(detail)
    return [session.detail for session in sessions.values()]


def _read_chat(path: str, sessions: dict[str, _Session]) -> None:
    state = create_chat_state(path)
    for record in read_chat_records(path):
        if record.session_id:
            parse_header(state, record)
        if record.timestamp is None or convert_to_epoch_ms(record.timestamp) < state.start_ms:
            continue
        context = state.context
        if context.session_id not in sessions:
            sessions[context.session_id] = _Session(SessionDetail(context.session_id), {})
        detail, tool_uses = sessions[context.session_id]
        agent = detail.ensure_agent(context.agent_id or MAIN_AGENT_ID)
        agent.type = agent.type or context.agent_type
        if record.type == "user" and not agent.prompt:
            agent.prompt = _extract_prompt(record)
        for index, tool_call in enumerate(record.tool_calls or () if record.tokens else ()):
            tool_use = _ToolUse(agent.id, context.directory, tool_call)
            tool_uses[record.id, tool_call.id or str(index)] = tool_use


def _extract_prompt(message: ChatRecord) -> str | None:
    content = decode_untyped_json(message.content)
    parts = content if isinstance(content, list) else [content]
    texts = filter(None, (get_string(part) or get_string(part, "text") for part in parts))
    return "\n".join(text for text in texts if not text.startswith(_CONTEXT_PREFIX)) or None


def _apply_tool_use(detail: SessionDetail, tool_use: _ToolUse) -> None:
    tool_call = tool_use.tool_call
    arguments = decode_untyped_json(tool_call.args)
    invocation = ToolInvocation(tool_call.name or "", arguments, tool_call.has_failed)
    record_tool_invocation(detail, _TOOL_SCHEMA, invocation, tool_use.directory)
    if tool_call.agent_id and tool_call.agent_id != MAIN_AGENT_ID:
        subagent = detail.ensure_agent(tool_call.agent_id)
        subagent.parent_id = tool_use.agent_id
        subagent.type = get_agent_type(tool_call)
        subagent.spawning_tool_id = tool_call.id
        subagent.prompt = get_string(arguments, "prompt") or subagent.prompt
    elif tool_call.name == "tracker_create_task":
        if match := _CREATED_TASK_PATTERN.search(tool_call.result):
            title = get_string(arguments, "title") or ""
            detail.todos[match[1].decode()] = TodoItem(title, "pending")
    elif tool_call.name == "tracker_update_task":
        todo = detail.todos.get(get_string(arguments, "id") or "")
        if todo and not invocation.has_failed:
            status = get_string(arguments, "status") or todo.status
            todo.status = _STATUSES_BY_TRACKER_STATUS.get(status, status)
            todo.content = get_string(arguments, "title") or todo.content
