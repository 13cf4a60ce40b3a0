"""Properties of the stored calls, for any transcripts and any consent intervals."""

import shutil

from hypothesis import given
from hypothesis import strategies as st

from tests.support.histories import HISTORIES, encode_history
from tests.support.ledgers import load_stored_calls
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.transcripts import append_to_file, parse_timestamp


@SANDBOX_SETTINGS
@given(calls=HISTORIES, rng=st.randoms(use_true_random=True))
def test_any_order_and_split_of_the_input_gives_the_same_ledger(sandbox, calls, rng):
    sandbox = create_example_sandbox(sandbox)
    repository = create_measured_repository(sandbox)
    empty_ledger = sandbox.ledger_path.read_bytes()
    remaining = encode_history(calls, repository, sandbox.get_time_ms())
    for session_id, content in remaining.items():
        append_to_file(sandbox.get_transcript_path(session_id), content)
    assert sandbox.get_stored_output() == sum(max(call.output_counts) for call in calls)
    expected_calls = load_stored_calls(sandbox)

    shutil.rmtree(sandbox.claude_directory)
    sandbox.ledger_path.write_bytes(empty_ledger)
    while remaining:
        session_id = rng.choice(sorted(remaining))
        content = remaining.pop(session_id)
        chunk_length = rng.randrange(9000)
        append_to_file(sandbox.get_transcript_path(session_id), content[:chunk_length])
        if content[chunk_length:]:
            remaining[session_id] = content[chunk_length:]
        if rng.random() < 0.7:
            sandbox.run_cli("ingest")
    sandbox.run_cli("ingest")
    assert load_stored_calls(sandbox) == expected_calls


def get_last_interval_end_ms(sandbox, repository):
    """Return the latest end among the closed consent intervals in git config."""
    lines = sandbox.run_git("config", "--get-regexp", "interval", cwd=repository).splitlines()
    return max(int(end_ms) for _key, _start_ms, end_ms, _signature in map(str.split, lines))


@SANDBOX_SETTINGS
@given(
    commands=st.lists(st.sampled_from(["on", "off"]), min_size=10, max_size=10),
    rng=st.randoms(use_true_random=True),
)
def test_exactly_the_calls_inside_consent_intervals_are_stored(sandbox, commands, rng):
    sandbox = create_example_sandbox(sandbox)
    repository = sandbox.create_repository("acme")
    first_ms = sandbox.get_time_ms()
    intervals = []
    start_ms = None
    for command in ["on", *commands, "off"]:
        sandbox.run_cli(command, cwd=repository)
        sandbox.advance_clock(rng.randrange(1, 90_000))
        if command == "on":
            start_ms = parse_timestamp(sandbox.run_json("status", cwd=repository)["since"])
        elif start_ms is not None:
            intervals.append(range(start_ms, get_last_interval_end_ms(sandbox, repository)))
            start_ms = None
    boundaries = [time_ms for interval in intervals for time_ms in (interval.start, interval.stop)]
    times_ms = [boundary + offset for boundary in boundaries for offset in (-2, -1, 0, 1)]
    times_ms += [rng.randint(first_ms, sandbox.get_time_ms()) for _ in range(40)]
    for time_ms in times_ms:
        sandbox.append_call(repository, time_ms=time_ms)
    sandbox.run_cli("ingest")
    expected = [
        time_ms for time_ms in times_ms if any(time_ms in interval for interval in intervals)
    ]
    stored_times_ms = [stored.call.time_ms for stored in load_stored_calls(sandbox).values()]
    assert sorted(stored_times_ms) == sorted(expected)
