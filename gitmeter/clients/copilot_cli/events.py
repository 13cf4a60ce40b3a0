"""The parser that extracts calls from a Copilot CLI session's events."""

from itertools import islice
from typing import Any

from msgspec.structs import replace

from gitmeter.clients.copilot_cli.prefilter import select_event_lines
from gitmeter.clients.copilot_cli.running_totals import finish_run
from gitmeter.clients.copilot_cli.schema import Event, EventData, Usage, WorkingContext
from gitmeter.clients.copilot_cli.state import (
    EventState,
    Reply,
    RunningTotal,
    build_call,
    create_event_state,
)
from gitmeter.clients.jsonl.parser import MAX_SEARCHED_CALLS, JsonlFormat
from gitmeter.clients.jsonl.records import convert_to_epoch_ms
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call
from gitmeter.model.sessions import MAIN_AGENT_ID

CONTEXT_EVENT_TYPES = ("session.start", "session.resume", "session.context_changed")


def parse_events(state: EventState, events: list[Event]) -> None:
    for event in events:
        event_type, data = event.type, event.data
        if data is None:
            continue
        if event_type == "assistant.message":
            _parse_reply(state, event, data)
        elif event_type == "session.usage_record":
            _parse_usage_record(state, event, data.usage)
        elif event_type == "tool.execution_complete":
            if data.tool_call_id and data.has_failed:
                _mark_tool_failed(state, data.tool_call_id)
        elif event_type in CONTEXT_EVENT_TYPES:
            parse_context_event(state, event, data)
        elif event_type == "subagent.started" and event.agent_id:
            state.agent_types[event.agent_id] = data.agent_name
        elif event_type == "session.compaction_complete":
            _add_call(state, event, data.compaction_tokens_used, is_compaction=True)
        elif event_type == "session.shutdown" and event.id and event.timestamp:
            finish_run(state, event.id, convert_to_epoch_ms(event.timestamp), data)


def parse_context_event(state: EventState, event: Event, data: EventData) -> None:
    if event.agent_id:
        if directory := (data.context or data).cwd:
            state.agent_directories[event.agent_id] = directory
        return
    time_ms = convert_to_epoch_ms(event.timestamp) if event.timestamp else None
    if event.type != "session.context_changed":
        state.has_usage_records = False
        if time_ms is not None:
            state.run.start_ms = min(state.run.start_ms, time_ms)
        if not (state.run.replies or state.run.recorded_totals):
            state.run.worktree_roots.clear()
    if event.type == "session.start":
        if start_time := data.start_time or event.timestamp:
            state.start_ms = convert_to_epoch_ms(start_time)
        session_id = data.session_id or state.context.session_id
        state.context = replace(state.context, session_id=session_id, model=data.selected_model)
    _enter_directory(state, data.context or data, time_ms)


def _enter_directory(state: EventState, context: WorkingContext, time_ms: int | None) -> None:
    if context.cwd:
        # The recorded branch lags behind a switch, so it is only a fallback for the reflog.
        state.context = replace(
            state.context,
            directory=context.cwd,
            initial_branch=context.branch,
            initial_branch_ms=time_ms,
        )
        state.worktree_root = context.git_root or context.cwd
    if state.worktree_root not in state.run.worktree_roots:
        state.run.worktree_roots.append(state.worktree_root)


def _parse_usage_record(state: EventState, event: Event, usage: Usage | None) -> None:
    state.has_usage_records = True
    if usage and (call := _add_call(state, event, usage, is_compaction=False)):
        state.last_call_keys[event.agent_id or MAIN_AGENT_ID] = call.key
        totals, model = state.run.recorded_totals, usage.model or ""
        (totals.get(model) or totals.setdefault(model, RunningTotal())).add_call(call)


def _add_call(
    state: EventState, event: Event, usage: Usage | None, is_compaction: bool
) -> Call | None:
    if usage is None or not (usage.input_tokens or usage.output_tokens):
        return None
    if event.id is None or event.timestamp is None:
        state.malformed_line_count += 1
        return None
    time_ms = convert_to_epoch_ms(event.timestamp)
    context = state.build_context(event.agent_id, usage.model, time_ms)
    if is_compaction:
        context = replace(context, agent=AgentKind.COMPACTION)
    return state.add_call(context, build_call(event.id, time_ms, usage))


def _parse_reply(state: EventState, event: Event, data: EventData) -> None:
    """Give the reply's tool uses to its call, whose usage record comes first if it has one."""
    if state.has_usage_records:
        call = state.get_last_call(event.agent_id)
    else:
        call = _add_unrecorded_reply(state, event, data)
    if call and data.tool_requests:
        for request in data.tool_requests:
            if request.tool_call_id and request.name:
                call.tool_names[request.tool_call_id] = request.name


def _add_unrecorded_reply(state: EventState, event: Event, data: EventData) -> Call | None:
    replies = state.run.replies
    if data.api_call_id and replies and replies[-1].api_call_id == data.api_call_id:
        return replies[-1].call
    if event.id is None or event.timestamp is None:
        return None
    call = build_call(event.id, convert_to_epoch_ms(event.timestamp), Usage())
    replies.append(Reply(event.agent_id, data.model, data.api_call_id, call))
    return call


def _mark_tool_failed(state: EventState, tool_id: str) -> None:
    for reply in islice(reversed(state.run.replies), MAX_SEARCHED_CALLS):
        if tool_id in reply.call.tool_names:
            reply.call.failed_tool_ids = tuple(sorted({*reply.call.failed_tool_ids, tool_id}))
            return
    state.mark_tool_failed(tool_id)


def _select_lines(_state: EventState, block: Any) -> list[list[Any]]:
    return [select_event_lines(block)]


EVENT_FORMAT = JsonlFormat(Event, create_event_state, parse_events, _select_lines)
