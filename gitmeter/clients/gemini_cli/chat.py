"""The parser that extracts calls from a Gemini CLI session."""

import os
from typing import Any

from msgspec.structs import replace

from gitmeter.clients.gemini_cli.companions import find_agent_type, read_start_directory
from gitmeter.clients.gemini_cli.documents import decode_document
from gitmeter.clients.gemini_cli.layout import CLIENT_NAME, get_parent_session_id
from gitmeter.clients.gemini_cli.prefilter import select_chat_lines
from gitmeter.clients.gemini_cli.schema import ChatRecord, Tokens, ToolCall, flatten_records
from gitmeter.clients.jsonl.parser import JsonlFormat, ParserState
from gitmeter.clients.jsonl.records import convert_to_epoch_ms
from gitmeter.core.escaping import escape_control_characters
from gitmeter.core.hashing import compute_digest
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext
from gitmeter.model.segments import group_into_segments
from gitmeter.model.sources import Checkpoint, Source, SourceBatch


class ChatState(ParserState):
    context: CallContext = CallContext(client=CLIENT_NAME, session_id="", directory="")
    has_header: bool = False
    start_ms: int = -MAX_TIMESTAMP  # older messages were imported from another session


def create_chat_state(path: str) -> ChatState:
    """Until the header is read, the file's stem stands for its session id."""
    stem = escape_control_characters(os.path.splitext(os.path.basename(path))[0])
    context = CallContext(client=CLIENT_NAME, session_id=stem, directory=read_start_directory(path))
    if parent_id := get_parent_session_id(path):
        context = replace(
            context,
            session_id=escape_control_characters(parent_id),
            agent=AgentKind.SUBAGENT,
            agent_id=stem,
            agent_type=find_agent_type(path, parent_id, stem),
        )
    return ChatState(context=context)


def parse_chat_records(state: ChatState, records: list[ChatRecord]) -> None:
    previous_id: str | None = None
    previous_tokens = call = None
    for record in flatten_records(records):
        if tokens := record.tokens:
            # A message is written again when its tool calls start, and when they end.
            if call is None or record.id != previous_id or tokens != previous_tokens:
                call = _add_message(state, record, tokens)
                previous_id, previous_tokens = record.id, tokens
            if call and record.tool_calls:
                _add_tool_calls(call, record.tool_calls)
        elif record.session_id:
            parse_header(state, record)


def parse_header(state: ChatState, header: ChatRecord) -> None:
    if state.has_header or not (session_id := header.session_id):
        return
    state.has_header = True
    if header.start_time:
        state.start_ms = convert_to_epoch_ms(header.start_time)
    if not state.context.directory:
        state.context = replace(state.context, directory_sha256=header.project_hash)
    if state.context.agent_id is None:
        state.context = replace(state.context, session_id=session_id)
        if header.kind == "subagent":  # its file is not in its parent's directory
            state.context = replace(state.context, agent=AgentKind.SUBAGENT, agent_id=session_id)


def _add_message(state: ChatState, message: ChatRecord, tokens: Tokens) -> Call | None:
    if message.type != "gemini":
        return None
    if message.timestamp is None or message.id is None:
        state.malformed_line_count += 1
        return None
    context = state.context
    if message.model and message.model != context.model:  # an empty reply has no model
        context = state.context = replace(context, model=message.model)
    input_tokens, output_tokens = tokens.input, tokens.output
    if not (input_tokens or output_tokens or tokens.cached or tokens.thoughts):
        return None
    if input_tokens is not None:
        input_tokens = max(0, input_tokens - (tokens.cached or 0)) + (tokens.tool or 0)
    if output_tokens is not None:
        output_tokens += tokens.thoughts or 0
    time_ms = convert_to_epoch_ms(message.timestamp)
    if time_ms < state.start_ms:
        # An import does not record where the call was made, so no clone's consent covers it.
        context = replace(context, directory="", directory_sha256=None, is_provisional=True)
    key = compute_digest(f"{CLIENT_NAME}:{message.id}")
    return state.add_call(
        context, Call(key, time_ms, input_tokens, output_tokens, tokens.cached, cache_write=0)
    )


def _add_tool_calls(call: Call, tool_calls: list[ToolCall]) -> None:
    for index, tool_call in enumerate(tool_calls):
        if tool_call.name:
            tool_id = tool_call.id or str(index)
            call.tool_names[tool_id] = tool_call.name
            if tool_call.status != "scheduled" and tool_call.has_failed:
                call.failed_tool_ids = tuple(sorted({*call.failed_tool_ids, tool_id}))


def _select_lines(state: ChatState, block: Any) -> list[list[Any]]:
    return [select_chat_lines(block, state.has_header)]


def read_document_source(source: Source) -> SourceBatch:
    """Read a JSON document whole. If it was rewritten after the listing, the next ingest does."""
    with open(source.path, "rb") as file:
        content = file.read(source.size)
        stat = os.fstat(file.fileno())
    checkpoint = Checkpoint(state=b"")
    if not content or (stat.st_size, stat.st_mtime_ns) != (source.size, source.modified_ns):
        return SourceBatch([], checkpoint, source.size)
    state = create_chat_state(source.path)
    records, is_complete = decode_document(content)
    parse_chat_records(state, records)
    checkpoint.malformed_line_count = state.malformed_line_count + (not is_complete)
    return SourceBatch(group_into_segments(state.entries.values()), checkpoint, source.size)


CHAT_FORMAT = JsonlFormat(ChatRecord, create_chat_state, parse_chat_records, _select_lines)
