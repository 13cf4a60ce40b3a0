"""Responses for which a gateway reported no usage."""

import pytest

from tests.support.rollouts import TURN_ID, Rollout, build_usage

PROMPT = {"type": "user", "message": {"content": "Go on."}}
RELAY = {"requestId": None}


def append_line(sandbox, repository, output, message_id, tools=(), prompt=10, **fields):
    """Append an assistant line. An `output` of 0 makes all its counters zero."""
    usage = {"input_tokens": prompt if output else 0}
    record = sandbox.build_call(repository, output=output, usage=usage, tools=tools, **fields)
    record["message"]["id"] = message_id
    sandbox.append_record(record)
    return record


def append_tool_result(sandbox, record, is_error=False):
    block = {"tool_use_id": record["message"]["content"][0]["id"], "is_error": is_error}
    sandbox.append_record({"type": "user", "cwd": record["cwd"], "message": {"content": [block]}})


def get_totals(sandbox, *names):
    totals = sandbox.run_json("report")["totals"] | sandbox.run_json("tools")["totals"]
    return [totals[name] for name in names]


@pytest.fixture(params=[False, True], ids=["one ingest", "an ingest after each line"])
def ingest_mode(request, sandbox, repository):
    append_record = sandbox.append_record

    def append_and_ingest(*arguments):
        append_record(*arguments)
        sandbox.run_cli("ingest")

    if request.param:
        sandbox.append_record = append_and_ingest


@pytest.mark.parametrize("model", ["claude-opus-4-8", "unlisted"])
def test_call_is_incomplete_and_not_unpriced(sandbox, repository, model):
    append_line(sandbox, repository, 0, "a" * 24, ["Read"], model=model)
    names = "calls", "incomplete", "unpriced", "total", "cost_usd", "tool_total"
    assert get_totals(sandbox, *names) == [1, 1, 0, None, None, 1]
    for command in ("report", "status", "log"):
        output = sandbox.run_cli(command)
        assert "unknown" in output and "unpriced" not in output
    append_line(sandbox, repository, 5, "b" * 24, model=model)
    assert get_totals(sandbox, *names[:4]) == [2, 1, int(model == "unlisted"), 15]
    sandbox.run_cli("export", "--output", "statement.json")
    assert sandbox.run_json("verify", "statement.json")["totals"]["calls"] == 2


@pytest.mark.usefixtures("ingest_mode")
@pytest.mark.parametrize("has_tool_result", [False, True])
@pytest.mark.parametrize("message_id", ["relay", "m" * 24])
@pytest.mark.parametrize("has_request_id", [False, True])
def test_later_line_with_usage_replaces_the_call(
    sandbox, repository, message_id, has_request_id, has_tool_result
):
    for index in range(2):
        line_id = message_id if message_id == "relay" else f"{message_id}{index}"
        fields = {"requestId": f"r{index}" if has_request_id else None, "prompt": 10 + index}
        first = append_line(sandbox, repository, 0, line_id, ["Read"], **fields)
        if has_tool_result:
            append_tool_result(sandbox, first, is_error=True)
        append_tool_result(
            sandbox, append_line(sandbox, repository, 5, line_id, ["Edit"], **fields)
        )
    names = "calls", "incomplete", "output", "tool_total", "tool_errors"
    assert get_totals(sandbox, *names) == [2, 0, 10, 4, 2 * has_tool_result]


@pytest.mark.usefixtures("ingest_mode")
def test_user_lines_separate_responses_with_one_short_id(sandbox, repository):
    for _ in range(3):
        append_line(sandbox, repository, 0, "relay", **RELAY)
        append_tool_result(sandbox, append_line(sandbox, repository, 0, "relay", ["Read"], **RELAY))
    append_line(sandbox, repository, 0, "relay", **RELAY)
    sandbox.append_record(PROMPT)
    append_line(sandbox, repository, 5, "relay", **RELAY)
    append_line(sandbox, repository, 0, "relay", ["Edit"], **RELAY)
    assert get_totals(sandbox, "calls", "incomplete", "output", "tool_total") == [5, 4, 5, 4]


def test_synthetic_line_and_zeroed_copy_are_not_calls(sandbox, repository):
    append_line(sandbox, repository, 0, "a" * 24, model="<synthetic>")
    usage = {"input_tokens": 0, "cache_creation": {"ephemeral_5m_input_tokens": 400}}
    sandbox.append_call(repository, output=0, usage=usage, tools=["Read"])
    assert get_totals(sandbox, "calls", "tool_total") == [0, 0]


def test_codex_record_with_zero_usage_is_an_incomplete_call(sandbox, repository):
    rollout = Rollout(sandbox, repository)
    rollout.start_turn(TURN_ID)
    rollout.append_line("token_usage_record", response_id="r", usage=build_usage(0, 0))
    assert get_totals(sandbox, "calls", "incomplete", "unpriced", "total") == [1, 1, 0, None]
