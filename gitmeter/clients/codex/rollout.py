"""The parser that extracts calls from a Codex rollout."""

from msgspec.structs import asdict, replace

from gitmeter.clients.codex.layout import CLIENT_NAME
from gitmeter.clients.codex.prefilter import select_rollout_lines
from gitmeter.clients.codex.replay import get_uuid_time_ms
from gitmeter.clients.codex.schema import Payload, RolloutLine, TokenCountInfo, Usage
from gitmeter.clients.codex.state import RolloutState, create_rollout_state
from gitmeter.clients.codex.tools import parse_completed_item, parse_response_item
from gitmeter.clients.jsonl.parser import JsonlFormat
from gitmeter.clients.jsonl.records import convert_to_epoch_ms
from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, CallEntry

_STANDARD_SERVICE_TIERS = ("default", "auto")  # fast mode is the tier "priority"


def parse_rollout_lines(state: RolloutState, lines: list[RolloutLine]) -> None:
    replay = state.replay
    for line in lines:
        line_type, payload = line.type, line.payload
        if payload is None:
            continue
        if replay.is_undecided:
            replay.track_line(line.timestamp)
        if line_type == "response_item":
            if not replay.is_inherited:
                parse_response_item(state, payload)
        elif line_type == "event_msg":
            _parse_event(state, line, payload)
        elif line_type == "token_usage_record":
            _parse_usage_record(state, line, payload)
        elif line_type == "turn_context":
            state.start_turn(payload.turn_id)
            if payload.cwd and payload.cwd != state.context.directory:
                state.enter_directory(payload.cwd)
            if payload.model and payload.model != state.context.model:
                state.context = replace(state.context, model=payload.model)
        elif line_type == "session_meta":
            replay.track_metadata(payload, line.timestamp)
            if not state.thread_id:  # a second one is the parent's
                state.start_thread(payload, line.timestamp)
        elif line_type == "compacted":
            key = _compute_key(payload.compaction_response_id)
            if entry := state.entries.get(key):
                state.add_call(replace(entry.context, agent=AgentKind.COMPACTION), entry.call)


def _parse_usage_record(state: RolloutState, line: RolloutLine, payload: Payload) -> None:
    state.has_usage_records = state.has_model_output = True
    turn_id = payload.turn_id or state.turn_id
    if payload.usage is None:
        return
    response_id = payload.response_id or f"{turn_id}:{line.timestamp}"
    if state.replay.is_fork and state.replay.is_inherited_record(payload):
        _retract_replayed_call(state, line, response_id, turn_id)
        return
    if payload.model and payload.model != state.context.model:
        state.context = replace(state.context, model=payload.model)
    _add_response(state, state.context, line, payload.usage, response_id, turn_id)


def _parse_event(state: RolloutState, line: RolloutLine, payload: Payload) -> None:
    event_type = payload.type
    if event_type == "token_count":
        if payload.info:
            _parse_token_count(state, line, payload.info)
    elif event_type == "item_completed":
        if payload.item and not state.replay.is_inherited:
            parse_completed_item(state, payload.item, payload.thread_id)
    elif payload.thread_settings:
        tier = payload.thread_settings.service_tier
        speed = None if tier in _STANDARD_SERVICE_TIERS else tier
        state.context = replace(state.context, speed=speed)
    elif event_type == "task_started":
        state.start_turn(payload.turn_id, payload.started_at)
    elif event_type in ("task_complete", "turn_aborted") and (call := state.get_last_call()):
        state.claim_pending_tools(call)


def _parse_token_count(state: RolloutState, line: RolloutLine, info: TokenCountInfo) -> None:
    """Track the thread's cumulative usage, which is all that older clients record of a call."""
    total_usage = info.total_token_usage
    if total_usage is None:
        return
    previous_usage, state.cumulative_usage = state.cumulative_usage, total_usage
    if state.has_usage_records or total_usage == previous_usage:
        return
    totals = f"{total_usage.input_tokens}:{total_usage.output_tokens}"
    if state.replay.is_inherited or (state.forked_from_id and not state.turn_id):
        scope = state.turn_id or state.forked_from_id or state.thread_id
        _retract_replayed_call(state, line, f"{scope}:{totals}", state.turn_id)
    if state.replay.is_inherited:
        return
    if state.forked_from_id and not state.has_model_output:
        return  # a fork's totals start from its parent's, which this event only repeats
    # The earliest rollouts have only the totals.
    usage = info.last_token_usage or _subtract_usage(total_usage, previous_usage or Usage())
    if usage.input_tokens:
        if usage.cache_write_input_tokens is None:  # older clients count them as input
            usage = replace(usage, cache_write_input_tokens=0)
        response_id = f"{state.turn_id or state.thread_id}:{totals}"
        # The call is provisional, since its turn may yet prove to have usage records.
        context = replace(state.context, is_provisional=True)
        _add_response(state, context, line, usage, response_id, state.turn_id)


def _retract_replayed_call(
    state: RolloutState, line: RolloutLine, response_id: str, turn_id: str
) -> None:
    """Remove the call that parser version 1 stored for `line` under `response_id`.

    That version recognized a replay only by a UUIDv7 `turn_id`, and keyed a fork's calls without
    a turn id by its parent.
    """
    if line.timestamp and not (state.forked_from_id and get_uuid_time_ms(turn_id)):
        call = Call(_compute_key(response_id), convert_to_epoch_ms(line.timestamp), 0, 0, 0, 0)
        state.retractions.append(CallEntry(replace(state.context, is_retraction=True), call))


def _compute_key(response_id: str | None) -> int:
    return compute_digest(f"{CLIENT_NAME}:{response_id}")


def _subtract_usage(total_usage: Usage, previous_usage: Usage) -> Usage:
    """Return the increase of each counter that `total_usage` has."""
    previous_counts = asdict(previous_usage)
    increases = {
        name: max(0, count - (previous_counts[name] or 0))
        for name, count in asdict(total_usage).items()
        if count is not None
    }
    return Usage(**increases)


def _add_response(
    state: RolloutState,
    context: CallContext,
    line: RolloutLine,
    usage: Usage,
    response_id: str,
    turn_id: str,
) -> None:
    """Add a call with the pending tool uses. `turn_id` becomes its message id."""
    if line.timestamp is None:
        state.malformed_line_count += 1
        return
    input_tokens, output_tokens = usage.input_tokens, usage.output_tokens
    cache_read, cache_write = usage.cached_input_tokens, usage.cache_write_input_tokens
    if input_tokens:
        input_tokens -= (cache_read or 0) + (cache_write or 0)
        if input_tokens < 0:
            input_tokens = 0
    elif input_tokens == 0 and not output_tokens:  # the provider reported no usage
        input_tokens = output_tokens = cache_read = cache_write = None
    if state.replay.is_fork:
        state.replay.is_undecided = state.replay.is_inherited = False
    state.last_call_key = key = _compute_key(response_id)
    time_ms = convert_to_epoch_ms(line.timestamp)
    call = Call(key, time_ms, input_tokens, output_tokens, cache_read, cache_write)
    call.message_id = turn_id or response_id
    state.claim_pending_tools(call)
    state.add_call(context, call)


ROLLOUT_FORMAT = JsonlFormat(
    RolloutLine, create_rollout_state, parse_rollout_lines, select_rollout_lines
)
