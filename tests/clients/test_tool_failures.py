"""Tool totals do not depend on where the reading of a source pauses."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitmeter.clients.jsonl import parser
from gitmeter.clients.registry import get_client
from gitmeter.model.calls import CallEntry, merge_duplicate_calls
from gitmeter.model.segments import build_segment, decode_calls
from tests.support.limits import set_limits
from tests.support.rollouts import THREAD_ID, TURN_ID, build_usage
from tests.support.transcripts import (
    append_to_file,
    build_assistant_record,
    encode_line,
    format_timestamp,
)

TIME_MS = 1_790_000_000_000


def build_rollout_record(line_type, /, **payload):
    return {"timestamp": format_timestamp(TIME_MS), "type": line_type, "payload": payload}


def build_call_records(form, cwd, number, time_ms):
    if form == "claude-code":
        return [build_assistant_record(cwd, time_ms, message_number=number, tools=["Bash"])]
    usage = build_usage(100, 1)
    info = {"total_token_usage": build_usage(100 * number, number), "last_token_usage": usage}
    return [
        build_rollout_record("response_item", type="function_call", name="x", call_id=f"c{number}"),
        build_rollout_record("token_usage_record", response_id=f"r{number}", usage=usage)
        if form == "codex"
        else build_rollout_record("event_msg", type="token_count", info=info),
    ]


def build_failure_record(form, cwd, number):
    if form == "claude-code":
        block = {"type": "tool_result", "tool_use_id": f"toolu_{number}_0", "is_error": True}
        return {"type": "user", "message": {"content": [block]}, "cwd": str(cwd)}
    if form == "codex":
        item = {"type": "CommandExecution", "id": f"c{number}", "exit_code": 1}
        return build_rollout_record("event_msg", type="item_completed", item=item)
    return build_rollout_record(
        "response_item", type="function_call_output", call_id=f"c{number}", output="Exit code: 1"
    )


def encode_source(form, failure_delays):
    """Encode a call for each of `failure_delays`, whose tool fails that many calls later."""
    records = []
    if form != "claude-code":
        records.append(build_rollout_record("session_meta", id=THREAD_ID, cwd="/x"))
        records.append(build_rollout_record("turn_context", turn_id=TURN_ID, model="gpt-5.5"))
    call_count = len(failure_delays)
    for number in range(1, call_count + 1):
        records += build_call_records(form, "/x", number, TIME_MS + number)
        records += [
            build_failure_record(form, "/x", failed_number)
            for failed_number, delay in enumerate(failure_delays, 1)
            if delay is not None and min(failed_number + delay, call_count) == number
        ]
    return "".join(map(encode_line, records)).encode()


def read_in_pieces(client, path, content, offsets, max_bytes):
    """Grow `path` to each of `offsets`, read what is new, and return the merged tool totals."""
    entries, checkpoint = {}, None
    for start, end in zip([0, *offsets], [*offsets, len(content)], strict=True):
        append_to_file(path, content[start:end])
        is_complete = False
        while not is_complete:
            batch = client.read_source(
                client.build_source(str(path), path.stat()), checkpoint, max_bytes
            )
            checkpoint, is_complete = batch.checkpoint, batch.is_complete
            for item in batch.entries:
                for call in decode_calls(item.segment.encoded_calls):
                    entry = CallEntry(item.context, call)
                    entries[call.key] = merge_duplicate_calls(entries.get(call.key, entry), entry)
    return build_segment([entry.call for entry in entries.values()]).tools


@pytest.mark.parametrize("form", ["claude-code", "codex", "codex without usage records"])
@settings(suppress_health_check=list(HealthCheck))
@given(
    failure_delays=st.lists(st.none() | st.integers(0, 30), min_size=12, max_size=30),
    fractions=st.lists(st.floats(0, 1), max_size=8),
    max_bytes=st.sampled_from([1, 10**9]),
    max_searched_calls=st.sampled_from([4, 500]),
)
def test_any_split_gives_the_same_tool_totals(
    sandbox, form, failure_delays, fractions, max_bytes, max_searched_calls
):
    set_limits(sandbox.monkeypatch.setattr, block_bytes=1000)
    sandbox.monkeypatch.setattr(parser, "MAX_SEARCHED_CALLS", max_searched_calls)
    content = encode_source(form, failure_delays)
    offsets = sorted(int(fraction * len(content)) for fraction in fractions)
    path = Path(tempfile.mkdtemp(dir=sandbox.root)) / "source.jsonl"
    totals = read_in_pieces(get_client(form.split()[0]), path, content, offsets, max_bytes)
    assert sum(totals.use_counts.values()) == len(failure_delays)
    assert totals.error_count == sum(delay is not None for delay in failure_delays)


@pytest.mark.parametrize("is_ingested_between", [False, True])
def test_failure_long_after_its_call_reaches_the_ledger(sandbox, repository, is_ingested_between):
    for number in range(1, 1200):
        sandbox.append_call(repository, message_number=number, tools=["Bash"])
    if is_ingested_between:
        sandbox.run_cli("ingest")
    sandbox.append_record(build_failure_record("claude-code", repository, 1))
    totals = sandbox.run_json("tools")["totals"]
    assert (totals["tool_total"], totals["tool_errors"]) == (1199, 1)


def test_activity_exactly_on_a_threshold_is_not_rounded(sandbox, repository):
    sandbox.append_call(repository, tools=["Edit"] + ["Read"] * 9 + ["Bash"] * 40)
    assert sandbox.run_json("tools")["totals"]["activity"] == "mixed"
