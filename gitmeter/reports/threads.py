"""A session's stored calls, arranged in threads: the main one, and one for each sub-agent id."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from gitmeter.clients.registry import CLIENT_NAMES, get_client
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segments import StoredSegment, list_session_segments, load_calls
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import AVERAGED_MESSAGE_ID, Call, ConsentedContext
from gitmeter.model.records import UsageRecord
from gitmeter.model.sessions import MAIN_AGENT_ID
from gitmeter.model.usage import Rate

MIN_RETAINED_RATIO = 0.5


class ThreadKey(NamedTuple):
    client: str
    agent_id: str


class ThreadCall(Struct, gc=False):
    call: Call
    prompt: int | None  # its context size, or None unless its own counters are known
    model: str | None
    rate: Rate | None
    is_selected: bool  # whether the query matches it


class Thread(NamedTuple):
    agent_id: str | None  # None if `calls` are not known to follow each other
    calls: list[ThreadCall]  # in time order, including those that the query does not match
    compaction_times_ms: list[int]  # sorted


_get_time_ms = attrgetter("time_ms")


def load_threads(ledger: Ledger, session_id: str, records: list[UsageRecord]) -> Iterator[Thread]:
    """Yield each thread of `session_id` that has a call of `records`.

    An advisor's or a compaction's call is in no thread, and is yielded without an `agent_id`.
    """
    records_by_segment: dict[int, list[UsageRecord]] = {}
    for record in records:
        records_by_segment.setdefault(record.segment_id, []).append(record)
    segments_by_thread: dict[ThreadKey, list[StoredSegment]] = {}
    compaction_times_ms: dict[ThreadKey, list[int]] = {}
    for segment in list_session_segments(ledger, [session_id]):
        context = segment.context
        key = ThreadKey(context.client, context.agent_id or MAIN_AGENT_ID)
        if _is_in_known_thread(context):
            segments_by_thread.setdefault(key, []).append(segment)
            continue
        if context.agent is AgentKind.COMPACTION:
            times_ms = map(_get_time_ms, load_calls(ledger, segment.segment_id))
            compaction_times_ms.setdefault(key, []).extend(times_ms)
        if context.agent.is_itemized and segment.segment_id in records_by_segment:
            calls = _load_thread_calls(ledger, segment, records_by_segment[segment.segment_id])
            yield Thread(None, calls, [])
    for key, segments in segments_by_thread.items():
        if not any(segment.segment_id in records_by_segment for segment in segments):
            continue
        calls = []
        for segment in segments:
            segment_records = records_by_segment.get(segment.segment_id, [])
            calls += _load_thread_calls(ledger, segment, segment_records)
        calls.sort(key=attrgetter("call.time_ms"))
        compactions = sorted(compaction_times_ms.get(key, ()))
        if _has_unrecorded_compactions(key.client):
            compactions = [b.call.time_ms for a, b in pairwise(calls) if has_shrunk_context(a, b)]
        yield Thread(key.agent_id, calls, compactions)


def has_shrunk_context(previous: ThreadCall, current: ThreadCall) -> bool:
    """Return whether the prompt shrank as it does in a compaction, which may have no record."""
    if previous.prompt is None or current.prompt is None:
        return False
    return current.prompt < previous.prompt * MIN_RETAINED_RATIO


@cache
def _has_unrecorded_compactions(client_name: str) -> bool:
    return client_name in CLIENT_NAMES and not get_client(client_name).itemizes_compactions


def _is_in_known_thread(context: ConsentedContext) -> bool:
    if context.agent is AgentKind.SUBAGENT:
        return context.agent_id is not None
    return context.agent is AgentKind.MAIN


def _load_thread_calls(
    ledger: Ledger, segment: StoredSegment, records: list[UsageRecord]
) -> list[ThreadCall]:
    calls = load_calls(ledger, segment.segment_id)
    model, rate = segment.context.model, segment.rate
    has_context_size = segment.context.agent in (AgentKind.MAIN, AgentKind.SUBAGENT)
    thread_calls = [
        ThreadCall(call, _get_prompt_size(call) if has_context_size else None, model, rate, False)
        for call in calls
    ]
    for record in records:
        start_index = bisect_left(calls, record.first_ms, key=_get_time_ms)
        end_index = bisect_right(calls, record.last_ms, key=_get_time_ms)
        for thread_call in thread_calls[start_index:end_index]:
            thread_call.is_selected = True
    return thread_calls


def _get_prompt_size(call: Call) -> int | None:
    if call.input is None or call.cache_read is None or call.cache_write is None:
        return None
    if call.message_id == AVERAGED_MESSAGE_ID:
        return None
    return call.input + call.cache_read + call.cache_write
