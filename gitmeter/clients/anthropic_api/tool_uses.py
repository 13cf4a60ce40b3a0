"""The tool uses and tool results in Claude's messages."""

import re
from typing import Any

from msgspec import Struct

from gitmeter.clients.jsonl.records import get_string, get_value

SPAWNING_TOOLS = ("Agent", "Task")
# File contents and other large inputs are dropped, since no session detail shows them.
_RETAINED_INPUT_KEYS = (
    *("file_path", "notebook_path", "command", "pattern", "query"),
    *("todos", "subject", "taskId", "status", "subagent_type"),
)


class ToolResult(Struct):
    is_error: bool = False
    is_unsuccessful: bool = False  # the tool ran, and reported `success: false`
    spawned_agent_id: str | None = None
    workflow_run_id: str | None = None
    created_task_id: str | None = None


class ToolUse(Struct):
    agent_id: str
    name: str
    input: dict[str, Any]
    spawn_prompt: str | None = None  # set for SPAWNING_TOOLS
    result: ToolResult | None = None

    @property
    def is_error(self) -> bool:
        return self.result is not None and self.result.is_error


def parse_tool_use(agent_id: str, name: str, tool_input: object) -> ToolUse:
    arguments = tool_input if isinstance(tool_input, dict) else {}
    retained_input = {key: arguments[key] for key in _RETAINED_INPUT_KEYS if key in arguments}
    spawn_prompt = extract_prompt(arguments.get("prompt")) if name in SPAWNING_TOOLS else None
    return ToolUse(agent_id, name, retained_input, spawn_prompt)


def parse_tool_result(
    tool_name: str, is_error: bool, content: object, metadata: object = None
) -> ToolResult:
    """Parse a `tool_result` block. `metadata`, a transcript's `toolUseResult`, has precedence."""
    result = ToolResult(
        is_error=is_error,
        is_unsuccessful=get_value(metadata, "success") is False,
        spawned_agent_id=get_string(metadata, "agentId"),
        workflow_run_id=get_string(metadata, "runId"),
        created_task_id=get_string(metadata, "task", "id"),
    )
    if tool_name in SPAWNING_TOOLS and result.spawned_agent_id is None:
        agent_ids = re.findall(r"agentId: (\w+)", extract_text(content))
        result.spawned_agent_id = agent_ids[-1] if agent_ids else None
    elif tool_name == "TaskCreate" and result.created_task_id is None:
        match = re.search(r"#(\d+)", extract_text(content))
        result.created_task_id = match[1] if match else None
    return result


def extract_text(content: object) -> str:
    """Return the text of `content`, which is a string or a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(get_string(block, "text") or "" for block in content)
    return content if isinstance(content, str) else ""


def extract_prompt(content: object) -> str:
    """Return the text of `content` without the reminders that the client inserts."""
    head, *reminders = extract_text(content).split("<system-reminder>")
    tails = (reminder.partition("</system-reminder>")[2] for reminder in reminders)
    return (head + "".join(tails)).strip()
