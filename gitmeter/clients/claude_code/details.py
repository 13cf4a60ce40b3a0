"""The details of Claude Code sessions, from their transcripts."""

import os
from typing import Any

from msgspec import field

from gitmeter.clients.anthropic_api.details import apply_tool_uses
from gitmeter.clients.anthropic_api.tool_uses import (
    ToolUse,
    extract_prompt,
    parse_tool_result,
    parse_tool_use,
)
from gitmeter.clients.claude_code.layout import AGENT_FILE_PREFIX, TRANSCRIPT_SUFFIX
from gitmeter.clients.claude_code.metadata import read_agent_metadata
from gitmeter.clients.jsonl.reader import read_records
from gitmeter.clients.jsonl.records import OptionalName, Record, get_list, get_string
from gitmeter.model.sessions import MAIN_AGENT_ID, SessionDetail

# User messages with these prefixes come from the client, and are not prompts.
_GENERATED_MESSAGE_PREFIXES = ("<local-command-", "<command-", "<task-notification>")


class Message(Record):
    id: OptionalName = None
    content: Any = None


class ProgressData(Record, rename="camel"):
    message: DetailLine | str | None = None
    agent_id: OptionalName = None
    prompt: str | None = None


class DetailLine(Record, rename="camel"):
    type: OptionalName = None
    uuid: OptionalName = None
    parent_uuid: OptionalName = None
    session_id: OptionalName = None
    request_session_id: OptionalName = None
    forked_from: Record | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    agent_id: OptionalName = None
    message: Message | None = None
    tool_use_result: Any = None
    data: ProgressData | None = None
    parent_tool_use_id: OptionalName = field(default=None, name="parentToolUseID")


class _SessionBuilder:
    def __init__(self, session_id: str) -> None:
        self.detail = SessionDetail(session_id)
        self.tool_uses: dict[str, ToolUse] = {}

    def apply_agent_metadata(self, agent_id: str, metadata: Any, transcript_path: str) -> None:
        agent = self.detail.ensure_agent(agent_id)
        if agent.type is not None:
            return
        agent.type = get_string(metadata, "agentType")
        agent.parent_id = get_string(metadata, "parentAgentId") or MAIN_AGENT_ID
        agent.spawning_tool_id = get_string(metadata, "toolUseId")
        if not agent.spawning_tool_id:
            # The transcripts of a workflow's agents are in a directory named for its run.
            run_id = os.path.basename(os.path.dirname(transcript_path))
            agent.spawning_tool_id = self._find_workflow_tool_id(run_id)

    def _find_workflow_tool_id(self, run_id: str) -> str | None:
        for tool_id, tool_use in self.tool_uses.items():
            if tool_use.result and tool_use.result.workflow_run_id == run_id:
                return tool_id
        return None

    def add_message(self, agent_id: str, line: DetailLine, content: object) -> None:
        agent = self.detail.ensure_agent(agent_id)
        if line.type == "user" and not agent.prompt:
            prompt = extract_prompt(content)
            is_generated = line.is_meta or prompt.startswith(_GENERATED_MESSAGE_PREFIXES)
            if agent_id != MAIN_AGENT_ID or not is_generated:
                agent.prompt = prompt or None
        for block in get_list(content):
            block_type = get_string(block, "type")
            if block_type == "tool_use":
                self._add_tool_use(agent_id, block)
            elif block_type == "tool_result":
                self._add_tool_result(block, line.tool_use_result)

    def _add_tool_use(self, agent_id: str, block: dict[str, Any]) -> None:
        tool_id = get_string(block, "id")
        if tool_id and tool_id not in self.tool_uses:
            name = get_string(block, "name") or ""
            self.tool_uses[tool_id] = parse_tool_use(agent_id, name, block.get("input"))

    def _add_tool_result(self, block: dict[str, Any], metadata: object) -> None:
        tool_use = self.tool_uses.get(get_string(block, "tool_use_id") or "")
        if tool_use and tool_use.result is None:
            is_error = block.get("is_error") is True
            content = block.get("content")
            tool_use.result = parse_tool_result(tool_use.name, is_error, content, metadata)


def read_transcript_details(paths: list[str]) -> list[SessionDetail]:
    """Return the sessions in `paths`, where a main transcript precedes those of its agents."""
    builders: dict[str, _SessionBuilder] = {}
    for path in paths:
        _read_transcript(path, builders)
    for builder in builders.values():
        apply_tool_uses(builder.detail, builder.tool_uses)
    return [builder.detail for builder in builders.values()]


def _read_transcript(path: str, builders: dict[str, _SessionBuilder]) -> None:
    metadata = read_agent_metadata(path)
    session_id = os.path.basename(path).removesuffix(TRANSCRIPT_SUFFIX)
    # The oldest clients record no agent id, so the uuid of an agent's first line serves as one.
    agent_ids_by_uuid: dict[str | None, str] = {}
    for line in read_records(path, DetailLine):
        session_id = line.session_id or session_id
        is_copied = line.forked_from or line.request_session_id not in (None, session_id)
        if is_copied or line.type not in ("user", "assistant", "progress"):
            continue
        if session_id not in builders:
            builders[session_id] = _SessionBuilder(session_id)
        builder = builders[session_id]
        agent_id = MAIN_AGENT_ID
        if line.data and line.data.agent_id and isinstance(line.data.message, DetailLine):
            agent_id = line.data.agent_id
            agent = builder.detail.ensure_agent(agent_id)
            agent.spawning_tool_id = agent.spawning_tool_id or line.parent_tool_use_id
            agent.prompt = agent.prompt or line.data.prompt
            line = line.data.message
        elif line.is_sidechain and line.agent_id:
            agent_id = line.agent_id
            if metadata or agent_id not in builder.detail.agents:
                builder.apply_agent_metadata(agent_id, metadata, path)
        elif line.is_sidechain:
            agent_id = agent_ids_by_uuid.get(line.parent_uuid) or line.uuid or "sidechain"
            agent_ids_by_uuid[line.uuid] = agent_id
            if line.message and line.message.id:
                builder.detail.agent_ids_by_message[line.message.id] = agent_id
        if line.message:
            builder.add_message(agent_id, line, line.message.content)


def list_sibling_agent_paths(transcript_path: str) -> list[str]:
    """Return the session's agent files beside `transcript_path`, where older clients put them."""
    directory = os.path.dirname(transcript_path)
    session_id = _read_session_id(transcript_path)
    paths = []
    for filename in os.listdir(directory or os.curdir):
        if filename.startswith(AGENT_FILE_PREFIX) and filename.endswith(TRANSCRIPT_SUFFIX):
            path = os.path.join(directory, filename)
            try:
                if _read_session_id(path) == session_id:
                    paths.append(path)
            except OSError:  # it may belong to any session
                continue
    return paths


def _read_session_id(path: str) -> str | None:
    session_ids = (line.session_id for line in read_records(path, DetailLine))
    return next(filter(None, session_ids), None)
