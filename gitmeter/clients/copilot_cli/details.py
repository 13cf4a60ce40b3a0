"""The details of Copilot CLI sessions."""

from msgspec import Struct

from gitmeter.clients.copilot_cli.events import CONTEXT_EVENT_TYPES, parse_context_event
from gitmeter.clients.copilot_cli.schema import Event, EventData
from gitmeter.clients.copilot_cli.state import create_event_state
from gitmeter.clients.copilot_cli.todos import replay_todo_queries
from gitmeter.clients.jsonl.details import truncate_prompts
from gitmeter.clients.jsonl.reader import read_records
from gitmeter.clients.jsonl.records import convert_to_epoch_ms, decode_untyped_json, get_string
from gitmeter.clients.tool_details import ToolInvocation, ToolSchema, record_tool_invocation
from gitmeter.model.sessions import MAIN_AGENT_ID, AgentDetail, SessionDetail

_TOOL_SCHEMA = ToolSchema(
    shell_tools=("bash", "powershell"),
    search_tools=("grep", "rg", "glob", "web_search"),
    operations_by_tool={"view": "read", "create": "write", "edit": "edit"},
    path_keys=("path",),
    patch_keys=("input", "patch"),
)


class _ToolUse(Struct):
    agent_id: str
    directory: str
    invocation: ToolInvocation


def read_event_details(paths: list[str]) -> list[SessionDetail]:
    return [_SessionReader(path).read_detail() for path in paths]


class _SessionReader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._state = create_event_state(path)
        self._detail = SessionDetail("")
        self._tool_uses: list[_ToolUse] = []
        self._tool_uses_by_id: dict[str | None, _ToolUse] = {}  # a provider may reuse an id

    def read_detail(self) -> SessionDetail:
        state, detail = self._state, self._detail
        for event in read_records(self._path, Event):
            if event.data and event.type in CONTEXT_EVENT_TYPES:
                parse_context_event(state, event, event.data)
            elif event.data and not self._is_copy(event):
                agent = detail.ensure_agent(event.agent_id or MAIN_AGENT_ID)
                self._parse_event(agent, event.type, event.data)
        detail.session_id = state.context.session_id
        queries = []
        for tool_use in self._tool_uses:
            record_tool_invocation(detail, _TOOL_SCHEMA, tool_use.invocation, tool_use.directory)
            name, arguments, has_failed = tool_use.invocation
            if name == "sql" and not has_failed:
                queries.append(get_string(arguments, "query") or "")
        detail.todos = replay_todo_queries(queries)
        truncate_prompts(detail)
        return detail

    def _is_copy(self, event: Event) -> bool:
        timestamp = event.timestamp
        return timestamp is not None and convert_to_epoch_ms(timestamp) < self._state.start_ms

    def _parse_event(self, agent: AgentDetail, event_type: str | None, data: EventData) -> None:
        tool_use = self._tool_uses_by_id.get(data.tool_call_id or "")
        if event_type == "user.message":
            agent.prompt = agent.prompt or get_string(decode_untyped_json(data.content))
        elif event_type == "assistant.message":
            for request in data.tool_requests or ():
                arguments = decode_untyped_json(request.arguments)
                invocation = ToolInvocation(request.name or "", arguments, has_failed=False)
                self._tool_uses.append(
                    _ToolUse(agent.id, self._state.context.directory, invocation)
                )
                self._tool_uses_by_id[request.tool_call_id] = self._tool_uses[-1]
        elif event_type == "tool.execution_complete" and tool_use:
            tool_use.invocation = tool_use.invocation._replace(has_failed=data.has_failed)
        elif event_type == "subagent.started" and agent.id != MAIN_AGENT_ID:
            agent.type, agent.spawning_tool_id = data.agent_name, data.tool_call_id
            if tool_use:
                agent.parent_id = tool_use.agent_id
                agent.prompt = get_string(tool_use.invocation.arguments, "prompt")
