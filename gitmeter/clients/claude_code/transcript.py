"""The parser that extracts calls and their tool uses from a Claude Code transcript."""

import os
from datetime import datetime

from msgspec.structs import replace

from gitmeter.clients.anthropic_api.usage import Usage
from gitmeter.clients.claude_code import responses, teams
from gitmeter.clients.claude_code.layout import CLIENT_NAME
from gitmeter.clients.claude_code.prefilter import select_transcript_lines
from gitmeter.clients.claude_code.schema import ApiError, Message, TranscriptLine
from gitmeter.clients.claude_code.state import (
    SIDE_QUESTION_PREFIX,
    TranscriptState,
    create_transcript_state,
    record_cumulative_usage,
    track_session,
)
from gitmeter.clients.jsonl.parser import JsonlFormat
from gitmeter.clients.jsonl.records import convert_to_epoch_ms
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import CallContext


def parse_transcript_lines(state: TranscriptState, lines: list[TranscriptLine]) -> None:
    # This is the hottest loop in gitmeter, so rare cases are handled outside it.
    previous_context_key: tuple[object, ...] = ()
    previous_response_key: tuple[object, ...] = ()
    response_timestamp = datetime.min
    tool_names: dict[str, str] = {}
    for line in lines:
        if line.cwd != state.directory or state.is_tracking:
            track_session(state, line)
        if line.type != "assistant":
            if state.open_responses:  # this line may separate two responses with equal keys
                previous_response_key = ()
            nested_line = _parse_other_line(state, line)
            if nested_line is None:
                continue
            line = nested_line
        message = line.message
        if message is None or message.model == "<synthetic>" or line.forked_from:
            continue
        if line.request_session_id and line.request_session_id != line.session_id:
            continue  # another session paid for it
        if (timestamp := line.timestamp) is None:
            state.malformed_line_count += 1
            continue
        usage = message.usage or Usage()
        request_id = line.request_id or line.request_ref
        # A later line of the same response would lose the merge, so it only adds its tool uses.
        # The key has the time zone because naive and aware timestamps cannot be compared.
        response_key = (
            message.id,
            request_id,
            usage,
            line.session_id,
            line.is_sidechain,
            message.stop_reason,
            timestamp.tzinfo,
        )
        if response_key != previous_response_key or timestamp < response_timestamp:
            previous_response_key, response_timestamp = response_key, timestamp
            context_key = (
                line.session_id,
                line.cwd,
                line.git_branch,
                line.is_sidechain,
                line.agent_id,
                line.attribution_agent,
                line.team_name,
                line.requested_model,
                message.model,
                usage.speed,
                usage.inference_geo,
            )
            if context_key != previous_context_key:
                previous_context_key = context_key
                context = _build_context(state, line, message, usage)
            time_ms = convert_to_epoch_ms(timestamp)
            tool_names = responses.add_response(state, context, time_ms, request_id, message, usage)
            if line.request_id and (message.stop_reason is None or state.unfinished_keys):
                responses.track_stop_reason(state, line.request_id, message)
        if type(message.content) is list:
            for block in message.content:
                if block.type == "tool_use" and block.id and block.name:
                    tool_names[block.id] = block.name


def _parse_other_line(state: TranscriptState, line: TranscriptLine) -> TranscriptLine | None:
    """Parse a line of a type other than `assistant`. Return any assistant line that it wraps."""
    if line.type == "user":
        if state.open_responses:
            responses.end_open_response(state, line)
        if line.team_name:  # a hook can run an ingest before the first response
            _find_lead_session_id(state, line)
        if line.message and type(line.message.content) is list:
            for block in line.message.content:
                if block.is_error and block.tool_use_id:
                    state.mark_tool_failed(block.tool_use_id)
    elif line.type == "cost-state":
        record_cumulative_usage(state, line)
    elif line.subtype == "api_error":
        if isinstance(line.error, ApiError) and line.error.request_id:
            responses.record_api_error(state, line.error.request_id)
    elif line.type == "progress" and (nested_line := _unwrap_progress_line(line)):
        if nested_line.type == "assistant":
            return nested_line
        return _parse_other_line(state, nested_line)
    return None


def _unwrap_progress_line(line: TranscriptLine) -> TranscriptLine | None:
    """Return the sub-agent's line that older clients wrap in a `progress` line."""
    if line.data is None or not isinstance(nested_line := line.data.message, TranscriptLine):
        return None
    return replace(
        line,
        type=nested_line.type,
        message=nested_line.message,
        request_id=nested_line.request_id,
        timestamp=nested_line.timestamp or line.timestamp,
        is_sidechain=True,
        agent_id=line.data.agent_id,
        data=None,
    )


def _find_lead_session_id(state: TranscriptState, line: TranscriptLine) -> str | None:
    """Return the lead of the line's team. It is kept in `state`, since a team can be deleted."""
    if not (line.team_name and line.timestamp):
        return None
    if line.team_name not in state.lead_session_ids:
        path, time_ms = os.fsdecode(state.path), convert_to_epoch_ms(line.timestamp)
        session_id = teams.read_configured_lead(path, line.team_name, time_ms)
        if session_id is None and line.agent_name:  # a lead's own lines have no agent name
            session_id = teams.find_spawning_session(path, line.team_name, time_ms)
        state.lead_session_ids[line.team_name] = session_id
    lead_session_id = state.lead_session_ids[line.team_name]
    return None if lead_session_id == line.session_id else lead_session_id


def _build_context(
    state: TranscriptState, line: TranscriptLine, message: Message, usage: Usage
) -> CallContext:
    is_subagent = bool(line.is_sidechain)
    is_side_question = (line.agent_id or "").startswith(SIDE_QUESTION_PREFIX)
    return CallContext(
        client=CLIENT_NAME,
        session_id=line.session_id or state.default_session_id,
        directory=line.cwd or "",
        branch=line.git_branch,
        model=message.model,
        requested_model=line.requested_model,
        agent=AgentKind.SUBAGENT if is_subagent else AgentKind.MAIN,
        agent_type=(state.agent_type or line.attribution_agent) if is_subagent else None,
        agent_id=line.agent_id if is_subagent else None,
        lead_session_id=_find_lead_session_id(state, line),
        speed=usage.speed,
        inference_region=usage.inference_geo,
        # The transcript of a side question replays its parent's messages under new request ids.
        is_provisional=state.is_side_question or is_side_question,
    )


TRANSCRIPT_FORMAT = JsonlFormat(
    TranscriptLine, create_transcript_state, parse_transcript_lines, select_transcript_lines
)
