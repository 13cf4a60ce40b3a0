"""Overhead in forks, and beside streams that failed."""

import pytest

from tests.ingest.test_overhead import build_cost_state, build_request_record
from tests.support.transcripts import SESSION_2, append_to_file, encode_line, format_timestamp


@pytest.mark.parametrize(("is_prompt_consented", "expected"), [(True, 11), (False, 1)])
def test_fork_of_a_session_from_before_on_has_only_its_own_overhead(
    sandbox, repository, is_prompt_consented, expected
):
    parent_ms = sandbox.get_time_ms() - 3_600_000
    sandbox.append_record(build_cost_state(parent_ms, 987_000))
    sandbox.append_call(repository, output=500, time_ms=parent_ms, requestSessionId=SESSION_2)
    prompt_ms = sandbox.get_time_ms() if is_prompt_consented else parent_ms + 1
    sandbox.append_record({"type": "user", "timestamp": format_timestamp(prompt_ms)})
    sandbox.append_record(build_request_record())
    sandbox.append_call(repository, output=1)
    sandbox.append_record(build_cost_state(parent_ms, 987_011))
    assert sandbox.get_stored_output() == expected
    assert b"9870" not in sandbox.read_data_directory_bytes()


@pytest.mark.parametrize("is_subagent", [False, True], ids=["main", "subagent"])
@pytest.mark.parametrize(
    ("stop_reason", "failed_request_id", "expected_overhead"),
    [(None, "req_7", 100), ("end_turn", "req_7", 90), (None, "req_8", 90)],
)
def test_interrupted_call_is_not_subtracted_from_the_cumulative_usage(
    sandbox, repository, is_subagent, stop_reason, failed_request_id, expected_overhead
):
    start_ms = sandbox.get_time_ms()
    sandbox.append_record(build_request_record())
    sandbox.append_call(repository, output=1)
    path = sandbox.get_transcript_path()
    if is_subagent:
        path = path.with_suffix("") / "subagents/agent-a.jsonl"
    record = sandbox.build_call(repository, output=10, message_number=7, isSidechain=is_subagent)
    record["message"]["stop_reason"] = stop_reason
    error = {"type": "system", "subtype": "api_error", "error": {"requestId": failed_request_id}}
    for line in (record, error | {"cwd": str(repository)}):
        append_to_file(path, encode_line(line))
        sandbox.run_cli("ingest")
    sandbox.append_record(build_cost_state(start_ms, 101))
    assert sandbox.get_stored_output() == 11 + expected_overhead
