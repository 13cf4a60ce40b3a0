"""Overhead: billed work that only a session's cumulative usage shows."""

import pytest

from gitmeter.ingest.overhead import compute_remainder
from gitmeter.model.usage import TokenCounts
from tests.support.transcripts import (
    SESSION_1,
    append_to_file,
    encode_line,
    format_timestamp,
)

DAY_SECONDS = 86_400


def build_request_record(session=SESSION_1):
    return {"type": "api-request", "sessionId": session}


def build_cost_state(start_ms, output_count, session=SESSION_1):
    usage = {"claude-opus-4-8": {"outputTokens": output_count}}
    return {"type": "cost-state", "sessionId": session, "startTime": start_ms, "modelUsage": usage}


def append_subagent_call(sandbox, cwd, output_count, time_ms):
    record = sandbox.build_call(
        cwd, output=output_count, time_ms=time_ms, isSidechain=True, agentId="a"
    )
    path = sandbox.get_transcript_path().with_suffix("") / "subagents/agent-a.jsonl"
    append_to_file(path, encode_line(record))


def build_output_counts(**output_by_model):
    return {model: TokenCounts(output=output) for model, output in output_by_model.items()}


@pytest.fixture
def start_ms(sandbox, repository):
    """Start a session that is not a fork, and return its start time."""
    sandbox.append_record(build_request_record())
    return sandbox.get_time_ms()


def test_overhead_has_the_time_and_branch_of_the_last_covered_call(sandbox, repository, start_ms):
    sandbox.append_call(repository, output=1, branch="a")
    sandbox.append_call(repository, output=2, branch="b")
    for _ in range(2):
        sandbox.append_record(build_cost_state(start_ms, 13))
    sandbox.advance_clock(DAY_SECONDS)
    sandbox.append_call(repository, output=4, branch="c")
    sandbox.append_record(build_cost_state(start_ms, 117))
    assert sandbox.get_output_by("branch", "--agent", "overhead") == {"b": 10, "c": 100}
    assert list(sandbox.get_output_by("day", "--agent", "overhead").values()) == [10, 100]
    assert sandbox.run_json("report")["totals"]["calls"] == 3


def test_overhead_shrinks_when_a_covered_call_is_read_later(sandbox, repository, start_ms):
    sandbox.append_call(repository, output=1)
    sandbox.append_record(build_cost_state(start_ms, 111))
    assert sandbox.get_output_by("agent") == {"main": 1, "overhead": 110}
    append_subagent_call(sandbox, repository, 100, sandbox.get_time_ms())
    assert sandbox.get_output_by("agent") == {"main": 1, "subagent": 100, "overhead": 10}


def test_cumulative_usage_ends_at_the_next_timestamp_in_the_transcript(
    sandbox, repository, start_ms
):
    sandbox.append_call(repository, output=1)
    sandbox.append_record(build_cost_state(start_ms, 111))
    append_subagent_call(sandbox, repository, 100, sandbox.get_time_ms())
    sandbox.run_cli("ingest")
    end_ms = sandbox.get_time_ms()
    sandbox.append_record({"type": "user", "timestamp": format_timestamp(end_ms)})
    append_subagent_call(sandbox, repository, 5, end_ms)
    assert sandbox.get_output_by("agent") == {"main": 1, "subagent": 105, "overhead": 10}


def test_session_that_started_before_consent_has_no_overhead(sandbox, repository, start_ms):
    sandbox.append_call(repository, output=1)
    sandbox.append_record(build_cost_state(start_ms - 60_000, 987_654))
    assert sandbox.get_output_by("agent") == {"main": 1}
    assert b"987654" not in sandbox.read_data_directory_bytes()


def test_session_that_spans_two_consent_intervals_has_no_overhead(sandbox, repository, start_ms):
    sandbox.append_call(repository, output=1)
    sandbox.run_cli("off")
    sandbox.run_cli("on")
    sandbox.append_call(repository, output=2)
    sandbox.append_record(build_cost_state(start_ms, 100))
    assert sandbox.get_output_by("agent") == {"main": 3}


@pytest.mark.parametrize("is_measured", [False, True], ids=["unmeasured", "measured"])
@pytest.mark.parametrize("is_ingested_first", [False, True], ids=["one ingest", "two ingests"])
def test_session_with_a_covered_call_in_another_clone_has_no_overhead(
    sandbox, repository, is_measured, is_ingested_first
):
    other_repository = sandbox.create_repository("other")
    if is_measured:
        sandbox.run_cli("on", cwd=other_repository)
    sandbox.append_record(build_request_record())
    start_ms = sandbox.get_time_ms()
    sandbox.append_call(repository, output=1)
    sandbox.append_record(build_cost_state(start_ms, 100))
    if is_ingested_first:
        assert sandbox.get_stored_output() == 100
    append_subagent_call(sandbox, other_repository, 2, start_ms)
    assert sandbox.get_stored_output() == (3 if is_measured else 1)


def test_rejected_call_after_the_cumulative_usage_keeps_the_overhead(sandbox, repository, start_ms):
    sandbox.append_call(repository, output=1)
    sandbox.append_record(build_cost_state(start_ms, 11))
    sandbox.append_call(sandbox.root, output=2)
    assert sandbox.get_stored_output() == 11


def test_forked_session_has_no_overhead(sandbox, repository):
    start_ms = sandbox.get_time_ms()
    sandbox.append_call(repository, output=1)  # in a fork, calls precede the first request
    sandbox.append_record(build_request_record())
    sandbox.append_record(build_cost_state(start_ms, 100))
    assert sandbox.get_stored_output() == 1


def test_every_session_is_reconciled_whatever_its_id(sandbox, repository):
    session_ids = [f"{number}{suffix}" for number in range(50) for suffix in ("", "\0x", "'{}")]
    for index, session_id in enumerate(session_ids):
        start_ms = sandbox.get_time_ms()
        for record in (
            build_request_record(),
            sandbox.build_call(repository, session=session_id, time_ms=start_ms),
            build_cost_state(start_ms, 3, session_id),
        ):
            sandbox.append_record(record, session=f"file{index}")
    overhead_by_session = sandbox.get_output_by("session", "--agent", "overhead")
    assert overhead_by_session == dict.fromkeys(session_ids, 2)


@pytest.mark.parametrize("record_type", ["api-request", "user", "assistant"])
def test_cumulative_usage_after_a_truncated_line_is_read(
    sandbox, repository, start_ms, record_type
):
    sandbox.append_call(repository, output=1)
    truncated_line = encode_line({"type": record_type, "cwd": str(repository), "version": "2"})[:-5]
    append_to_file(sandbox.get_transcript_path(), truncated_line)
    sandbox.append_record(build_cost_state(start_ms, 11))
    timestamp = format_timestamp(sandbox.get_time_ms())
    sandbox.append_record({"type": "user", "cwd": str(repository), "timestamp": timestamp})
    append_subagent_call(sandbox, repository, 4, sandbox.get_time_ms())
    assert sandbox.get_output_by("agent") == {"main": 1, "subagent": 4, "overhead": 10}


@pytest.mark.parametrize(
    ("cumulative", "itemized", "expected"),
    [
        ({"alias": 100, "small": 5}, {"real": 100}, {"small": 5}),
        ({"a": 10, "b": 9}, {"a": 13, "b": 1}, {"b": 5}),
        ({"a": 10}, {"a": 11}, {}),
    ],
)
def test_remainder_is_capped_by_the_difference_over_all_models(cumulative, itemized, expected):
    remainder = compute_remainder(
        build_output_counts(**cumulative), build_output_counts(**itemized)
    )
    assert remainder == build_output_counts(**expected)
