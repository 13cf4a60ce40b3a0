"""The `usage` of a Messages API response, as one call or several."""

from msgspec.structs import replace

from gitmeter.clients.jsonl.records import OptionalCount, OptionalName, Record
from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, CallEntry

MIN_UNIQUE_MESSAGE_ID_LENGTH = 20  # a gateway may give one shorter id to every response


class CacheCreation(Record):
    ephemeral_1h_input_tokens: OptionalCount = None
    ephemeral_5m_input_tokens: OptionalCount = None


class ServerToolUse(Record):
    web_search_requests: OptionalCount = None


class Counters(Record):
    input_tokens: OptionalCount = None
    cache_creation_input_tokens: OptionalCount = None
    cache_read_input_tokens: OptionalCount = None
    output_tokens: OptionalCount = None
    server_tool_use: ServerToolUse | None = None
    cache_creation: CacheCreation | None = None


class Iteration(Counters):
    type: OptionalName = None
    model: OptionalName = None


class Usage(Counters):
    inference_geo: OptionalName = None
    iterations: list[Iteration] | None = None
    speed: OptionalName = None


def build_call(counters: Counters, key: int, time_ms: int, message_id: str) -> Call:
    cache_write = counters.cache_creation_input_tokens
    cache_write_1h = search_count = 0
    if cache_write and counters.cache_creation:
        cache_write_1h = counters.cache_creation.ephemeral_1h_input_tokens or 0
        if cache_write_1h > cache_write:
            cache_write_1h = cache_write
    if counters.server_tool_use:
        search_count = counters.server_tool_use.web_search_requests or 0
    return Call(
        key,
        time_ms,
        counters.input_tokens,
        counters.output_tokens,
        counters.cache_read_input_tokens,
        cache_write,
        cache_write_1h,
        search_count,
        message_id,
    )


def has_zero_usage(call: Call) -> bool:
    """Return whether a counter is known and all known ones are zero."""
    counters = (call.input, call.output, call.cache_read, call.cache_write)
    return 0 in counters and not any(counters)


def is_zeroed_copy(usage: Usage) -> bool:
    """Return whether zero `usage` is a fork's copy, which keeps the split of its cache writes."""
    split = usage.cache_creation or CacheCreation()
    return bool(split.ephemeral_1h_input_tokens or split.ephemeral_5m_input_tokens)


def qualify_message_id(call: Call, session_id: str) -> str:
    """Return a unique id for a call whose own is shorter than MIN_UNIQUE_MESSAGE_ID_LENGTH."""
    suffix = f"@{call.time_ms}" if has_zero_usage(call) else call.prompt_tokens
    return f"{call.message_id}:{session_id}:{suffix}"


def compute_usage_fingerprint(call: Call, session_id: str) -> str:
    """Return a substitute for the message id of a call that is recorded without one."""
    return f"{session_id}:{call.input}:{call.output}:{call.cache_read}:{call.cache_write}"


def extract_iteration_calls(
    context: CallContext, call: Call, iterations: list[Iteration]
) -> list[CallEntry[CallContext]]:
    """Return the iterations that the top-level counters of `call` exclude.

    Also set `call.cache_write_1h` from the iterations that those counters include.
    """
    has_fallback = any(iteration.type == "fallback_message" for iteration in iterations)
    included_type = "fallback_message" if has_fallback else "message"
    cache_writes_1h = []
    entries = []
    for index, iteration in enumerate(iterations):
        if iteration.type == included_type:
            if iteration.cache_creation:
                cache_writes_1h.append(iteration.cache_creation.ephemeral_1h_input_tokens or 0)
        elif iteration_context := _build_iteration_context(context, iteration):
            key = compute_digest(f"{call.key}/{index}")
            iteration_call = build_call(iteration, key, call.time_ms, f"{call.message_id}/{index}")
            if not has_zero_usage(iteration_call):
                entries.append(CallEntry(iteration_context, iteration_call))
    if cache_writes_1h:
        call.cache_write_1h = min(sum(cache_writes_1h), call.cache_write or 0)
    return entries


def _build_iteration_context(context: CallContext, iteration: Iteration) -> CallContext | None:
    """Return the context of an excluded `iteration`, or None if it is not billed."""
    if iteration.type == "advisor_message":
        context = replace(context, agent=AgentKind.ADVISOR)
    elif iteration.type == "compaction":
        context = replace(context, agent=AgentKind.COMPACTION)
    elif iteration.type != "message" or not iteration.output_tokens:
        return None  # an attempt before a fallback is billed only if it has output
    if iteration.model in (None, context.model):
        return context
    return replace(context, model=iteration.model, requested_model=None, speed=None)
