"""Which records of a Claude Code transcript are calls, and their counters."""

import pytest

from tests.support.datasets import scan_content
from tests.support.transcripts import SESSION_1, SESSION_2, build_assistant_record, encode_line

TIME_MS = 1_790_000_000_000


def scan_records(sandbox, *records):
    return scan_content(sandbox, "".join(map(encode_line, records)))


@pytest.mark.parametrize("value", [None, -1, "many", [], 1e30, float("nan"), 10**40], ids=repr)
def test_counter_that_is_not_a_count_is_unknown(sandbox, value):
    record = build_assistant_record("/x", TIME_MS, 5, usage={"cache_read_input_tokens": value})
    totals = scan_records(sandbox, record)
    assert (totals["cache_read"], totals["total"], totals["incomplete"]) == (None, 15, 1)


def test_sum_of_a_known_and_an_unknown_counter_is_the_known_one(sandbox):
    incomplete = build_assistant_record("/x", TIME_MS, usage={"cache_read_input_tokens": None})
    totals = scan_records(sandbox, incomplete, build_assistant_record("/x", TIME_MS))
    assert (totals["cache_read"], totals["calls"], totals["incomplete"]) == (0, 2, 1)


def test_call_without_counters_counts_with_an_unknown_total(sandbox):
    record = build_assistant_record("/x", TIME_MS)
    record["message"]["usage"] = {}
    totals = scan_records(sandbox, record)
    assert (totals["calls"], totals["total"], totals["incomplete"]) == (1, None, 1)


def test_gateway_line_with_zero_usage_adds_its_tools_to_the_following_call(sandbox):
    records = [
        build_assistant_record("/x", TIME_MS, 0, tools=["Read"], usage={"input_tokens": 0}),
        build_assistant_record("/x", TIME_MS + 1, 5, tools=["Edit"]),
    ]
    for record in records:
        record["message"]["id"] = "gateway"
        del record["requestId"]
    assert scan_records(sandbox, *records)["calls"] == 1
    (session,) = sandbox.run_json("show", "log.jsonl")["sessions"]
    assert session["tool_calls"] == {"Edit": 1, "Read": 1}


def test_request_ref_distinguishes_calls_with_one_message_id(sandbox):
    records = [
        build_assistant_record("/x", TIME_MS, message_number=1, requestId=None, requestRef=ref)
        for ref in ("a", "a", "b")
    ]
    assert scan_records(sandbox, *records)["calls"] == 2


@pytest.mark.parametrize(
    "fields", [{"requestSessionId": SESSION_2}, {"forkedFrom": {"sessionId": SESSION_2}}]
)
def test_record_copied_from_another_session_is_not_a_call(sandbox, fields):
    copied_record = sandbox.build_call("/x", "copied", **fields)
    own_record = sandbox.build_call("/x", "own", requestSessionId=SESSION_1)
    assert sandbox.calls.decode_names(scan_records(sandbox, copied_record, own_record)) == {"own"}
