"""What Claude's tool uses contribute to a SessionDetail."""

from gitmeter.clients.anthropic_api.tool_uses import ToolResult, ToolUse
from gitmeter.clients.jsonl.details import truncate_prompts, update_todos
from gitmeter.clients.jsonl.records import get_list, get_string
from gitmeter.model.sessions import (
    MAIN_AGENT_ID,
    AgentDetail,
    SessionDetail,
    ShellCommand,
    TodoItem,
)

_FILE_OPERATIONS_BY_TOOL = {
    "Read": "read",
    "Write": "write",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
}
_SEARCH_KEYS_BY_TOOL = {"Grep": "pattern", "Glob": "pattern", "WebSearch": "query"}
_SHELL_TOOLS = ("Bash", "PowerShell")
_TASK_KEY_PREFIX = "\0"  # separates task ids from the TODO items that are keyed by their content


def apply_tool_uses(detail: SessionDetail, tool_uses: dict[str, ToolUse]) -> None:
    """Complete `detail` from all of its `tool_uses`, which are by id and in time order."""
    for tool_use in tool_uses.values():
        _apply_tool_use(detail, tool_use)
    subagents = [agent for agent in detail.agents.values() if agent.parent_id]
    _match_spawns_by_result(subagents, tool_uses)
    _match_spawns_by_prompt(subagents, tool_uses)
    for agent in subagents:
        if spawn := tool_uses.get(agent.spawning_tool_id or ""):
            _apply_spawn(agent, spawn)
    truncate_prompts(detail)
    indexes: dict[str | None, int] = {tool_id: index for index, tool_id in enumerate(tool_uses)}
    subagents.sort(key=lambda agent: indexes.get(agent.spawning_tool_id, len(indexes)))
    detail.agents = {agent.id: agent for agent in [detail.agents[MAIN_AGENT_ID], *subagents]}


def _apply_tool_use(detail: SessionDetail, tool_use: ToolUse) -> None:
    name, arguments = tool_use.name, tool_use.input
    if name in _FILE_OPERATIONS_BY_TOOL:
        if path := get_string(arguments, "file_path") or get_string(arguments, "notebook_path"):
            detail.record_file_access(path, _FILE_OPERATIONS_BY_TOOL[name])
    elif name in _SEARCH_KEYS_BY_TOOL:
        if search_term := get_string(arguments, _SEARCH_KEYS_BY_TOOL[name]):
            detail.searches.append(search_term)
    elif name in _SHELL_TOOLS:
        if command := get_string(arguments, "command"):
            detail.commands.append(ShellCommand(command, failed=tool_use.is_error))
    else:
        _apply_todo_change(detail, tool_use)


def _apply_todo_change(detail: SessionDetail, tool_use: ToolUse) -> None:
    result = tool_use.result or ToolResult()
    if result.is_error or result.is_unsuccessful:
        return
    arguments = tool_use.input
    subject = get_string(arguments, "subject")
    if tool_use.name == "TodoWrite":
        update_todos(detail, get_list(arguments, "todos"), "content")
    elif tool_use.name == "TaskCreate" and subject:
        task_id = result.created_task_id or subject
        detail.todos[_TASK_KEY_PREFIX + task_id] = TodoItem(subject, "pending")
    elif tool_use.name == "TaskUpdate":
        item = detail.todos.get(f"{_TASK_KEY_PREFIX}{arguments.get('taskId')}")
        if item:
            item.content = subject or item.content
            item.status = get_string(arguments, "status") or item.status


def _match_spawns_by_result(subagents: list[AgentDetail], tool_uses: dict[str, ToolUse]) -> None:
    """Match each agent to the first tool use whose result has the agent's id."""
    tool_ids_by_agent: dict[str, str] = {}
    for tool_id, tool_use in tool_uses.items():
        if tool_use.result and tool_use.result.spawned_agent_id:
            tool_ids_by_agent.setdefault(tool_use.result.spawned_agent_id, tool_id)
    for agent in subagents:
        agent.spawning_tool_id = agent.spawning_tool_id or tool_ids_by_agent.get(agent.id)


def _match_spawns_by_prompt(subagents: list[AgentDetail], tool_uses: dict[str, ToolUse]) -> None:
    """Match each remaining agent to the first unmatched tool use that has the agent's prompt."""
    matched_tool_ids = {agent.spawning_tool_id for agent in subagents}
    tool_ids_by_prompt: dict[str | None, list[str]] = {}
    for tool_id, tool_use in reversed(tool_uses.items()):
        if tool_use.spawn_prompt and tool_id not in matched_tool_ids:
            tool_ids_by_prompt.setdefault(tool_use.spawn_prompt, []).append(tool_id)
    for agent in subagents:
        if not agent.spawning_tool_id and (tool_ids := tool_ids_by_prompt.get(agent.prompt)):
            agent.spawning_tool_id = tool_ids.pop()


def _apply_spawn(agent: AgentDetail, spawn: ToolUse) -> None:
    if spawn.agent_id != agent.id:
        agent.parent_id = spawn.agent_id
    agent.type = agent.type or get_string(spawn.input, "subagent_type")
    agent.prompt = spawn.spawn_prompt or agent.prompt
