"""A Codex fork replays its ancestors' calls with new timestamps. None of them counts."""

import json

import pytest

from tests.support.rollouts import FORK_THREAD_ID, LATER_TURN_ID, THREAD_ID, Rollout, build_usage
from tests.support.samples import SAMPLES_DIRECTORY, relocate_sample
from tests.support.transcripts import append_to_file, parse_timestamp

OWN_CALL_COUNTS = {  # of the last rollout in each sample
    "codex-fork-same-millisecond": 1,
    "codex-fork-uuid4-replay": 1,
    "codex-nested-fork-no-turn-ids": 2,
}
UUID4_TURN_ID = "42e41424-ebb7-4d0d-b97f-3f9cd15f8773"


@pytest.mark.parametrize("is_read_by_line", [False, True], ids=["whole", "by line"])
@pytest.mark.parametrize("has_ancestors", [False, True], ids=["alone", "with ancestors"])
@pytest.mark.parametrize("sample_name", OWN_CALL_COUNTS)
def test_calls_from_before_on_are_not_stored(sandbox, sample_name, has_ancestors, is_read_by_line):
    repository = sandbox.create_repository("acme")
    sample_directory = SAMPLES_DIRECTORY / "reported" / sample_name
    contents = relocate_sample(sample_directory, repository, sandbox.get_time_ms())
    fork_path, fork_content = contents.popitem()
    for path, content in contents.items() if has_ancestors else ():
        append_to_file(sandbox.codex_directory / path, content)
    lines = fork_content.splitlines(keepends=True)
    sandbox.set_clock(parse_timestamp(json.loads(lines[0])["timestamp"]) - 10_000)
    sandbox.run_cli("on", "--no-hooks", cwd=repository)
    for piece in lines if is_read_by_line else [fork_content]:
        append_to_file(sandbox.codex_directory / fork_path, piece)
        sandbox.run_cli("ingest")
    totals = sandbox.get_stored_totals()
    call_count = OWN_CALL_COUNTS[sample_name]
    assert (totals["calls"], totals["output"]) == (call_count, 1000 * call_count)


def test_reading_again_removes_stored_replays(sandbox, repository):
    sample_directory = SAMPLES_DIRECTORY / "reported/codex-nested-fork-no-turn-ids"
    contents = relocate_sample(sample_directory, repository, sandbox.get_time_ms())
    fork_path, fork_content = contents.popitem()
    # Without these fields the replay is not recognized, and is keyed by the thread.
    metadata, _, _, *lines = map(json.loads, fork_content.splitlines())
    parent_id = metadata["payload"].pop("forked_from_id")
    metadata["payload"] |= {"session_id": metadata["payload"]["id"], "id": parent_id}
    path = sandbox.codex_directory / fork_path
    append_to_file(path, "".join(json.dumps(line) + "\n" for line in [metadata, *lines]))
    assert sandbox.get_stored_totals()["calls"] == 6
    path.write_bytes(fork_content)
    assert sandbox.get_stored_totals()["calls"] == 2


def test_own_turn_with_a_uuid4_id_counts(sandbox, repository):
    fork = Rollout(sandbox, repository, FORK_THREAD_ID, forked_from_id=THREAD_ID)
    fork.start_turn(UUID4_TURN_ID)
    fork.append_token_count(build_usage(100, 1), build_usage(100, 1))
    fork.start_turn(LATER_TURN_ID)
    fork.append_token_count(build_usage(200, 3), build_usage(100, 2))
    assert sandbox.get_stored_output() == 3


def test_slow_replay_is_recognized_by_start_time_and_thread_id(sandbox, repository):
    fork = Rollout(sandbox, repository, FORK_THREAD_ID, forked_from_id=THREAD_ID)
    fork.append_line("event_msg", type="task_started", turn_id=UUID4_TURN_ID, started_at=1)
    fork.append_token_count(build_usage(100, 1), build_usage(100, 1))
    fork.start_turn("another")
    fork.append_line("token_usage_record", thread_id=THREAD_ID, usage=build_usage(100, 2))
    fork.append_line("token_usage_record", thread_id=FORK_THREAD_ID, usage=build_usage(100, 4))
    assert sandbox.get_stored_output() == 4


def test_sibling_forks_without_turn_ids_and_with_equal_totals_both_count(sandbox, repository):
    for thread_id in (FORK_THREAD_ID, LATER_TURN_ID):
        fork = Rollout(sandbox, repository, thread_id, forked_from_id=THREAD_ID)
        fork.append_token_count(build_usage(100, 1), build_usage(100, 1))
    assert sandbox.get_stored_totals()["calls"] == 2
