"""The lines of a response as calls: their keys, zero usage, and streams that failed."""

from msgspec.structs import replace

from gitmeter.clients.anthropic_api.usage import (
    MIN_UNIQUE_MESSAGE_ID_LENGTH,
    Usage,
    build_call,
    extract_iteration_calls,
    has_zero_usage,
    is_zeroed_copy,
    qualify_message_id,
)
from gitmeter.clients.claude_code.schema import Message, TranscriptLine
from gitmeter.clients.claude_code.state import OpenResponse, TranscriptState
from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, merge_message_ids
from gitmeter.model.usage import has_unknown_usage

_INLINE_THREAD_ID = "sidechain"  # the oldest clients record no agent id


def add_response(
    state: TranscriptState,
    context: CallContext,
    time_ms: int,
    request_id: str | None,
    message: Message,
    usage: Usage,
) -> dict[str, str]:
    """Add the calls of a response's line, and return the mapping that collects its tool names."""
    message_id = message.id or ""
    call = build_call(usage, 0, time_ms, message_id)
    has_short_id = len(message_id) < MIN_UNIQUE_MESSAGE_ID_LENGTH
    if has_short_id:
        call.message_id = qualify_message_id(call, context.session_id)
    call.key = compute_digest(f"{message_id}:{request_id}" if request_id else call.message_id)
    if not call.output and has_zero_usage(call):
        if is_zeroed_copy(usage):
            return {}
        call.clear_counters()
    if usage.iterations:
        for entry in extract_iteration_calls(context, call, usage.iterations):
            state.add_call(entry.context, entry.call)
    if has_short_id and not request_id:
        return _add_anonymous_response(state, context, call, message).tool_names
    return state.add_call(context, call).tool_names


def _get_thread_id(is_subagent: bool | None, agent_id: str | None) -> str:
    return (agent_id or _INLINE_THREAD_ID) if is_subagent else ""


def _add_anonymous_response(
    state: TranscriptState, context: CallContext, call: Call, message: Message
) -> Call:
    """Add a line whose ids do not identify its response, and return the call that it is part of.

    The key of a line with usage has the size of its prompt. A line without usage has no such key,
    so it belongs with the agent's adjacent lines.
    """
    thread_id = _get_thread_id(context.agent is AgentKind.SUBAGENT, context.agent_id)
    message_id = message.id or ""
    previous = state.open_responses.get(thread_id)
    previous_entry = None
    if previous and previous.message_id == message_id and _can_continue(previous, call, message):
        previous_entry = state.entries.get(previous.key)
    if has_unknown_usage(call):
        if previous_entry:
            return previous_entry.call
        context = replace(context, is_provisional=True)
    elif previous and previous_entry and has_unknown_usage(placeholder := previous_entry.call):
        call.tool_names, call.failed_tool_ids = placeholder.tool_names, placeholder.failed_tool_ids
        if previous.is_reported:  # the ledger removes it for having the id of `call`
            placeholder.message_id = merge_message_ids(placeholder.message_id, call.message_id)
        else:
            del state.entries[placeholder.key]
    state.open_responses[thread_id] = OpenResponse(call.key, message_id)
    return state.add_call(context, call)


def _can_continue(response: OpenResponse, call: Call, message: Message) -> bool:
    """A tool result ends a response, unless it precedes the last tool use and its usage."""
    if not response.has_tool_result:
        return True
    blocks = message.content if isinstance(message.content, list) else []
    return bool(call.total_tokens and blocks) and blocks[0].type == "tool_use"


def end_open_response(state: TranscriptState, line: TranscriptLine) -> None:
    """Apply a user line to the open response of its agent."""
    thread_id = _get_thread_id(line.is_sidechain, line.agent_id)
    if response := state.open_responses.get(thread_id):
        blocks = line.message.content if line.message else None
        if isinstance(blocks, list) and any(block.tool_use_id for block in blocks):
            response.has_tool_result = True
        else:
            del state.open_responses[thread_id]


def track_stop_reason(state: TranscriptState, request_id: str, message: Message) -> None:
    """Record whether the latest line of the response to `request_id` has a stop reason."""
    if message.stop_reason:
        state.unfinished_keys.pop(request_id, None)
        return
    state.unfinished_keys[request_id] = compute_digest(f"{message.id or ''}:{request_id}")
    if request_id == state.failed_request_id:
        record_api_error(state, request_id)


def record_api_error(state: TranscriptState, request_id: str) -> None:
    """Mark the response to `request_id` as interrupted if it has no stop reason."""
    state.failed_request_id = request_id
    if entry := state.entries.get(state.unfinished_keys.get(request_id, 0)):
        entry.context = replace(entry.context, is_interrupted=True)
