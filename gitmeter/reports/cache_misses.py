"""The calls that paid again for context that their thread had already sent."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from gitmeter.core.timestamps import SECOND_MS
from gitmeter.model.calls import Call
from gitmeter.model.explanations import CacheMiss, MissCause
from gitmeter.model.usage import Rate
from gitmeter.reports.threads import Thread, ThreadCall

MIN_REWRITTEN_TOKENS = 1000
SHORT_CACHE_LIFETIME_MS = 5 * 60 * SECOND_MS
LONG_CACHE_LIFETIME_MS = 60 * 60 * SECOND_MS


def find_cache_misses(session_id: str, thread: Thread) -> Iterator[CacheMiss]:
    """Yield the misses of the selected calls of `thread`."""
    if thread.agent_id is None:
        return
    lifetime_ms = SHORT_CACHE_LIFETIME_MS  # that of the thread's latest cache write
    for previous, current in pairwise(thread.calls):
        if previous.call.cache_write:
            is_long = previous.call.cache_write_1h > 0
            lifetime_ms = LONG_CACHE_LIFETIME_MS if is_long else SHORT_CACHE_LIFETIME_MS
        if not current.is_selected or previous.prompt is None or current.prompt is None:
            continue
        call, rate = current.call, current.rate
        tokens = min(previous.prompt, current.prompt) - (call.cache_read or 0)
        if tokens < MIN_REWRITTEN_TOKENS:
            continue
        cost = price_uncached_tokens(call, rate, tokens) if rate else 0
        extra_cost = None
        if rate and rate.cache_read is not None:
            extra_cost = max(0, cost - tokens * rate.cache_read)
        cause = _find_cause(thread, previous, current, lifetime_ms)
        yield CacheMiss(session_id, call.time_ms, tokens, cost, extra_cost, cause)


def price_uncached_tokens(call: Call, rate: Rate, tokens: int) -> int:
    """Price the first `tokens` of `call` after its cache read.

    A prompt has its one-hour cache write first, then its five-minute write, then its input.
    """
    written = min(tokens, call.cache_write or 0)
    written_1h = min(written, call.cache_write_1h)
    return (
        written_1h * (rate.cache_write_1h or 0)
        + (written - written_1h) * (rate.cache_write or 0)
        + (tokens - written) * (rate.input or 0)
    )


def has_compaction_between(thread: Thread, previous: ThreadCall, current: ThreadCall) -> bool:
    """A server-side compaction has the time of the call that it precedes."""
    times_ms = thread.compaction_times_ms
    index = bisect_right(times_ms, previous.call.time_ms)
    return index < len(times_ms) and times_ms[index] <= current.call.time_ms


def _find_cause(
    thread: Thread, previous: ThreadCall, current: ThreadCall, lifetime_ms: int
) -> MissCause:
    if has_compaction_between(thread, previous, current):
        return MissCause.COMPACTION
    if previous.model and current.model and previous.model != current.model:
        return MissCause.MODEL_SWITCH
    if current.call.time_ms - previous.call.time_ms > lifetime_ms:
        return MissCause.IDLE
    return MissCause.PREFIX_CHANGE
