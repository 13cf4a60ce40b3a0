"""The details of OpenCode sessions."""

from functools import partial

from msgspec import Raw

from gitmeter.clients.jsonl.details import truncate_prompts
from gitmeter.clients.jsonl.records import decode_untyped_json, get_string
from gitmeter.clients.opencode.cursors import get_last_rowid
from gitmeter.clients.opencode.database import Database, read_snapshot
from gitmeter.clients.opencode.rows import (
    MessageRow,
    RowSelection,
    read_messages,
    read_parts,
    select_rowid_range,
)
from gitmeter.clients.opencode.schema import SHELL_TOOLS, Part
from gitmeter.clients.opencode.sessions import Session, SessionIndex, list_session_rowids
from gitmeter.clients.tool_details import ToolInvocation, ToolSchema, record_tool_invocation
from gitmeter.model.sessions import MAIN_AGENT_ID, AgentDetail, SessionDetail
from gitmeter.model.sources import Source

_TOOL_SCHEMA = ToolSchema(
    shell_tools=SHELL_TOOLS,
    search_tools=("grep", "glob", "websearch"),
    operations_by_tool={"read": "read", "write": "write", "edit": "edit", "multiedit": "edit"},
    path_keys=("filePath", "path"),
    patch_keys=("patchText",),
    todo_tool="todowrite",
)


def read_database_details(source: Source) -> list[SessionDetail]:
    """Return the session that `source` is restricted to, or else all of its sessions."""
    return read_snapshot(source.path, partial(_read_details, source)) if source.size else []


def _read_details(source: Source, database: Database) -> list[SessionDetail]:
    reader = _DetailReader(database)
    for table in database.message_tables:
        if source.session_id:
            selection = RowSelection(table, list_session_rowids(database, table, source.session_id))
        else:
            selection = select_rowid_range(table, 0, get_last_rowid(database, table))
        reader.read_selection(selection)
    for detail in reader.details.values():
        truncate_prompts(detail)
    return list(reader.details.values())


class _DetailReader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._sessions = SessionIndex(database)
        self.details: dict[str, SessionDetail] = {}

    def read_selection(self, selection: RowSelection) -> None:
        assistant_sessions: dict[int, Session] = {}  # by rowid
        prompted_agents: dict[int, AgentDetail] = {}
        for row in read_messages(self._database, self._sessions, selection):
            if row is None or row.is_copy:
                continue
            agent = self._ensure_agent(row.session)
            if row.role == "assistant":
                assistant_sessions[row.rowid] = row.session
                self._apply_reply(agent, row)
            elif row.role == "user":
                prompted_agents[row.rowid] = agent
                _apply_prompt(agent, row.message.text)
        for rowid, part in read_parts(self._database, selection, "tool"):
            if session := assistant_sessions.get(rowid):
                self._apply_tool_part(session, part)
        prompts = RowSelection(selection.table, list(prompted_agents))
        for rowid, part in read_parts(self._database, prompts, "text"):
            if not part.synthetic:
                _apply_prompt(prompted_agents[rowid], part.text)

    def _ensure_agent(self, session: Session) -> AgentDetail:
        if session.root_id not in self.details:
            self.details[session.root_id] = SessionDetail(session.root_id)
        detail = self.details[session.root_id]
        if session.parent_id is None:
            return detail.agents[MAIN_AGENT_ID]
        agent = detail.ensure_agent(session.id)
        if session.parent_id != session.root_id:
            agent.parent_id = session.parent_id
        return agent

    def _apply_reply(self, agent: AgentDetail, row: MessageRow) -> None:
        if row.session.parent_id:
            agent.type = agent.type or row.message.agent or row.message.mode
        for part in row.message.content or ():
            if part.type == "tool":
                self._apply_tool_part(row.session, part)

    def _apply_tool_part(self, session: Session, part: Part) -> None:
        if part.state is None:
            return
        detail, name = self.details[session.root_id], part.tool or part.name or ""
        invocation = ToolInvocation(name, decode_untyped_json(part.state.input), part.has_failed)
        record_tool_invocation(detail, _TOOL_SCHEMA, invocation, session.directory)
        metadata = part.state.metadata or part.state.structured
        if name == "task" and metadata and metadata.session_id not in (None, MAIN_AGENT_ID):
            subagent = detail.ensure_agent(metadata.session_id or "")
            subagent.spawning_tool_id = subagent.spawning_tool_id or part.call_id or part.id
            subagent.type = subagent.type or get_string(invocation.arguments, "subagent_type")


def _apply_prompt(agent: AgentDetail, text: Raw) -> None:
    agent.prompt = agent.prompt or get_string(decode_untyped_json(text))
