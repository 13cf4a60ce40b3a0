"""An explanation agrees with a simple model on random sessions and filters."""

from collections import Counter
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmeter.ledger.connection import Transaction, close_all_connections, open_memory_ledger
from gitmeter.ledger.segment_writes import NewSegment, append_segments
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallEntry, ConsentedContext
from gitmeter.model.records import sum_records
from gitmeter.model.segments import group_into_segments
from gitmeter.model.usage import Rate
from gitmeter.reports.explanation import explain_records
from gitmeter.reports.periods import Calendar, Period
from gitmeter.reports.query import AxisFilter, Query, load_usage_records

START_MS = 1_800_000_000_000
RATES_BY_MODEL = {"a": Rate(30, 150, 3, 37, 60, 999), "b": Rate(11, 50, 1, 13, 22, 0), "free": None}
COUNTS = st.sampled_from([0, 1, 999, 1_000, 4_000]) | st.integers(0, 20_000)


class ModelCall(NamedTuple):
    time_ms: int
    session: str
    agent: AgentKind
    agent_id: str | None
    model: str
    branch: str
    input: int | None
    output: int
    read: int
    write_5m: int
    write_1h: int
    searches: int
    tools: list[str]

    @property
    def prompt(self):
        return self.input + self.read + self.write_5m + self.write_1h

    @property
    def has_thread(self):
        return self.agent is AgentKind.MAIN or (self.agent is AgentKind.SUBAGENT and self.agent_id)


@st.composite
def generate_calls(draw):
    calls, time_ms = [], START_MS
    agents = [(AgentKind.MAIN, None)] * 8 + [(AgentKind.SUBAGENT, "x")] * 3
    agents += [(kind, None) for kind in AgentKind] + [(AgentKind.COMPACTION, "x")]
    for _ in range(draw(st.integers(1, 25))):
        time_ms += draw(st.sampled_from([1, 1, 300_000, 300_001, 3_600_001, 86_400_000]))
        calls.append(
            ModelCall(
                time_ms,
                draw(st.sampled_from(["s", "s", "s", "t"])),
                *draw(st.sampled_from(agents)),
                model=draw(st.sampled_from(["a", "a", "a", "a", "b", "free"])),
                branch=draw(st.sampled_from(["main", "feat"])),
                input=draw(COUNTS) if draw(st.integers(0, 9)) < 9 else None,
                output=draw(st.integers(0, 500)),
                read=draw(COUNTS),
                write_5m=draw(COUNTS),
                write_1h=draw(st.sampled_from([0, 0, 2_000])),
                searches=draw(st.integers(0, 1)),
                tools=draw(st.lists(st.sampled_from(["Read", "Bash"]), max_size=2)),
            )
        )
    return calls


def store_calls(calls):
    entries = []
    for key, call in enumerate(calls):
        context = ConsentedContext(
            clone_id="clone",
            client="client",
            session_id=call.session,
            branch=call.branch,
            model=call.model,
            agent=call.agent,
            agent_id=call.agent_id,
        )
        counters = call.input, call.output, call.read, call.write_5m + call.write_1h, call.write_1h
        tool_names = {f"id{index}": name for index, name in enumerate(call.tools)}
        stored_call = Call(key, call.time_ms, *counters, call.searches, tool_names=tool_names)
        entries.append(CallEntry(context, stored_call))
    ledger = open_memory_ledger()
    with Transaction(ledger):
        segments = [
            NewSegment(entry.context, RATES_BY_MODEL[entry.context.model], entry.segment)
            for entry in group_into_segments(entries)
        ]
        append_segments(ledger, segments)
    return ledger


def predict_miss(calls, call):
    """Return the tokens that `call` rewrote, and why."""
    earlier_calls = [
        other
        for other in calls
        if other.time_ms < call.time_ms
        and (other.session, other.agent_id) == (call.session, call.agent_id)
    ]
    thread = [other for other in earlier_calls if other.has_thread]
    if not (call.has_thread and thread) or None in (call.input, thread[-1].input):
        return 0, None
    previous = thread[-1]
    tokens = min(previous.prompt - call.read, call.input + call.write_5m + call.write_1h)
    writers = [other for other in thread if other.write_5m or other.write_1h]
    lifetime_ms = 3_600_000 if writers and writers[-1].write_1h else 300_000
    conditions = {
        "compaction": any(
            other.agent is AgentKind.COMPACTION and other.time_ms > previous.time_ms
            for other in earlier_calls
        ),
        "model-switch": previous.model != call.model,
        "idle": call.time_ms - previous.time_ms > lifetime_ms,
        "prefix-change": True,
    }
    return (tokens, next(filter(conditions.get, conditions))) if tokens >= 1_000 else (0, None)


def predict_parts(call, rewritten_tokens):
    """Price `call` one token at a time."""
    if (rate := RATES_BY_MODEL[call.model]) is None:
        return Counter()
    prices = [rate.cache_write_1h] * call.write_1h + [rate.cache_write] * call.write_5m
    prices += [rate.input] * (call.input or 0)
    parts = Counter(
        output=call.output * rate.output,
        context_replay=call.read * rate.cache_read,
        cache_rewrite=sum(prices[:rewritten_tokens]),
        new_context=sum(prices[rewritten_tokens:]),
        other=call.searches * rate.search,
    )
    return Counter(other=parts.total()) if call.agent is AgentKind.OVERHEAD else parts


@settings(max_examples=100)
@given(generate_calls(), st.sampled_from([("main",), ("main", "feat")]), st.integers(0, 6))
def test_explanation_matches_the_model(calls, branches, skipped_count):
    start_ms = calls[skipped_count % len(calls)].time_ms
    query = Query(
        Calendar("UTC"), None, Period(start_ms=start_ms), (AxisFilter("branch", branches),)
    )
    ledger = store_calls(calls)
    records = load_usage_records(ledger, query)
    explanation = explain_records(ledger, records)
    close_all_connections()

    selected_calls = [c for c in calls if c.time_ms >= start_ms and c.branch in branches]
    expected_parts, expected_misses, expected_tools = Counter(), [], Counter()
    for call in selected_calls:
        tokens, cause = predict_miss(calls, call)
        parts, rate = predict_parts(call, tokens), RATES_BY_MODEL[call.model]
        expected_parts += parts
        expected_tools.update(call.tools if call.agent.is_itemized else [])
        if tokens:
            extra_cost = rate and parts["cache_rewrite"] - tokens * rate.cache_read
            expected_misses.append((call.session, call.time_ms, tokens, extra_cost, cause))
    prompts = [
        call.prompt
        for call in selected_calls
        if call.agent in (AgentKind.MAIN, AgentKind.SUBAGENT) and call.input is not None
    ]
    parts = Counter({name: cost or 0 for name, cost in explanation.parts._asdict().items()})
    assert parts == expected_parts
    assert parts.total() == (sum_records(records).cost or 0)
    assert expected_misses == [
        (miss.session_id, miss.time_ms, miss.tokens, miss.extra_cost, miss.cause)
        for miss in explanation.cache_misses
    ]
    assert (explanation.peak_context or 0) == max(prompts, default=0)
    assert {tool.name: tool.call_count for tool in explanation.tools} == expected_tools
    context_cost = parts["context_replay"] + parts["cache_rewrite"] + parts["new_context"]
    assert 0 <= round(sum(tool.carry_cost for tool in explanation.tools)) <= context_cost
