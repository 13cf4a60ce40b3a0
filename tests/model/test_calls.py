"""Token totals, and the merging of duplicate calls."""

import itertools

from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, CallEntry, merge_duplicate_calls

SUBAGENT = AgentKind.SUBAGENT


def build_entry(
    *, output=1, agent=AgentKind.MAIN, time_ms=5, session_id="b", agent_type=None, **call_fields
):
    context = CallContext(
        directory="", client="client", session_id=session_id, agent=agent, agent_type=agent_type
    )
    counters = {"input": 0, "output": output, "cache_read": None, "cache_write": 0}
    return CallEntry(context, Call(key=1, time_ms=time_ms, **counters, **call_fields))


def test_merge_prefers_total_then_main_thread_then_time_then_session_id():
    entries_by_rank = [
        build_entry(output=2, agent=SUBAGENT, time_ms=9, session_id="z"),
        build_entry(output=1, agent=AgentKind.MAIN, time_ms=9, session_id="z"),
        build_entry(output=1, agent=SUBAGENT, time_ms=1, session_id="z"),
        build_entry(output=1, agent=SUBAGENT, time_ms=2, session_id="a"),
        build_entry(output=1, agent=SUBAGENT, time_ms=2, session_id="b"),
    ]
    for winner, loser in itertools.combinations_with_replacement(entries_by_rank, 2):
        assert merge_duplicate_calls(winner, loser) == winner
        assert merge_duplicate_calls(loser, winner) == winner


def test_merge_prefers_compaction_to_main_thread():
    compaction = build_entry(agent=AgentKind.COMPACTION)
    assert merge_duplicate_calls(build_entry(), compaction) == compaction


def test_merge_unites_tool_uses():
    winner = build_entry(output=2, tool_names={"a": "Read"}, failed_tool_ids=("a",))
    loser = build_entry(output=1, tool_names={"b": "Edit"}, failed_tool_ids=("b",))
    assert merge_duplicate_calls(winner, loser) == build_entry(
        output=2, tool_names={"a": "Read", "b": "Edit"}, failed_tool_ids=("a", "b")
    )


def test_merge_fills_unknown_agent_type():
    winner = build_entry(output=2, agent=SUBAGENT)
    loser = build_entry(agent=SUBAGENT, agent_type="Explore")
    expected = build_entry(output=2, agent=SUBAGENT, agent_type="Explore")
    assert merge_duplicate_calls(winner, loser) == expected


def test_merge_keeps_known_agent_type():
    winner = build_entry(output=2, agent=SUBAGENT, agent_type="Plan")
    loser = build_entry(agent=SUBAGENT, agent_type="Explore")
    assert merge_duplicate_calls(winner, loser).context.agent_type == "Plan"


def test_merge_gives_main_thread_no_agent_type():
    loser = build_entry(agent=SUBAGENT, agent_type="Explore")
    assert merge_duplicate_calls(build_entry(output=2), loser).context.agent_type is None


def test_total_counts_each_counter_once():
    counters = {"input": 1, "output": 2, "cache_read": 4, "cache_write": 8, "cache_write_1h": 8}
    assert Call(key=0, time_ms=0, **counters).total_tokens == 15


def test_total_of_unknown_counters_is_zero():
    call = Call(key=0, time_ms=0, input=None, output=None, cache_read=None, cache_write=None)
    assert call.total_tokens == 0
