"""A call that appears in several lines or sessions is stored once."""

from tests.support.transcripts import SESSION_1, SESSION_2


def test_ingest_counts_only_new_calls(sandbox, repository):
    for number in (1, 2, 3):
        sandbox.append_call(repository, message_number=number)
    assert sandbox.run_json("ingest")["calls"] == 3
    for number in (1, 2, 4, 5, 6):
        sandbox.append_call(repository, output=5, message_number=number, session=SESSION_2)
    assert sandbox.run_cli("ingest") == "Read 1 file, stored 3 new calls.\n"


def test_call_that_finishes_after_off_is_retracted_alone(sandbox, repository):
    finished_names = {f"finished {index}" for index in range(5)}
    for name in sorted(finished_names):
        sandbox.append_call(repository, name)
    sandbox.append_call(repository, output=1, message_number=1)
    record_without_counters = sandbox.build_call(repository)
    record_without_counters["message"]["usage"] = {}
    sandbox.append_record(record_without_counters, SESSION_2)
    sandbox.run_cli("off")
    sandbox.append_call(repository, output=100, message_number=1)
    totals = sandbox.get_stored_totals()
    assert (totals["calls"], totals["incomplete"]) == (len(finished_names) + 1, 1)
    assert sandbox.calls.decode_names(totals | {"calls": len(finished_names)}) == finished_names


def test_call_that_moves_to_another_session_does_not_return_as_overhead(sandbox, repository):
    sandbox.append_record({"type": "api-request"}, SESSION_2)
    start_ms = sandbox.get_time_ms()
    sandbox.append_call(repository, output=1, session=SESSION_2)
    shared_record = sandbox.append_call(repository, output=2, session=SESSION_2)
    usage = {"claude-opus-4-8": {"outputTokens": 13}}
    cost_state = {"type": "cost-state", "startTime": start_ms, "modelUsage": usage}
    sandbox.append_record(cost_state, SESSION_2)
    assert sandbox.get_output_by("session") == {SESSION_2: 13}
    sandbox.append_record(shared_record | {"sessionId": SESSION_1}, SESSION_1)
    assert sandbox.get_stored_output() == 3
    assert sandbox.run_json("scan", sandbox.claude_directory)["totals"]["output"] == 3
