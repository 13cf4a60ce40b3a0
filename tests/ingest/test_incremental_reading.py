"""Transcripts that grow, move, shrink or disappear between ingests."""

import os

import pytest

from gitmeter.clients.registry import get_client
from tests.support.limits import set_limits
from tests.support.transcripts import SESSION_1, SESSION_2, append_to_file, encode_line


def test_unfinished_last_line_is_read_once_it_is_complete(sandbox, repository):
    path = sandbox.get_transcript_path()
    append_to_file(path, encode_line(sandbox.build_call(repository, "first")).removesuffix("}\n"))
    assert sandbox.get_stored_calls() == set()
    append_to_file(path, "}")
    assert sandbox.get_stored_calls() == {"first"}
    append_to_file(path, "\n" + encode_line(sandbox.build_call(repository, "second")))
    assert sandbox.get_stored_calls() == {"first", "second"}
    assert sandbox.run_json("status")["damaged_lines"] == 0


def test_malformed_line_is_counted_once_and_only_for_its_clone(sandbox, repository):
    sandbox.append_call(repository)
    sandbox.append_call(sandbox.create_repository("other"), session=SESSION_2)
    for session in (SESSION_1, SESSION_2):
        append_to_file(sandbox.get_transcript_path(session), '{"type":"assistant", broken\n')
    assert "1 malformed line" in sandbox.run_cli_unchecked("ingest").stderr
    sandbox.append_call(repository)
    assert "1 malformed line" in sandbox.run_cli("status")


def test_transcript_rewritten_at_the_same_size_is_read_again(sandbox, repository):
    first_line = encode_line(sandbox.append_call(repository, output=1))
    second_line = encode_line(sandbox.append_call(repository, output=2))
    assert sandbox.get_stored_output() == 1 + 2
    new_line = second_line.replace('tokens":2', 'tokens":4').replace("req_", "new_")
    sandbox.get_transcript_path().write_text(first_line + new_line)
    assert sandbox.get_stored_output() == 1 + 2 + 4


def test_replaced_transcript_adds_its_new_calls_and_repeats_none(sandbox, repository):
    path = sandbox.get_transcript_path()
    sandbox.append_call(repository, "first")
    sandbox.append_call(repository, "second")
    original_content = path.read_text()
    sandbox.run_cli("ingest")
    path.write_text(encode_line(sandbox.build_call(repository, "shorter file")))
    assert sandbox.get_stored_calls() == {"first", "second", "shorter file"}
    path.write_text(encode_line(sandbox.build_call(repository, "longer file")) + original_content)
    assert sandbox.get_stored_calls() == {"first", "second", "shorter file", "longer file"}


def test_moved_transcript_adds_only_its_new_calls(sandbox, repository):
    path = sandbox.get_transcript_path()
    sandbox.append_call(repository, "before move")
    sandbox.run_cli("ingest")
    moved_path = path.parent.with_name("-moved") / path.name
    os.renames(path, moved_path)
    append_to_file(moved_path, encode_line(sandbox.build_call(repository, "after move")))
    assert sandbox.get_stored_calls() == {"before move", "after move"}


def test_calls_outlive_their_transcript(sandbox, repository):
    sandbox.append_call(repository, "call")
    sandbox.run_cli("ingest")
    sandbox.get_transcript_path().unlink()
    assert sandbox.get_stored_calls() == {"call"}


def test_only_appended_bytes_are_read(sandbox, repository, monkeypatch):
    client = get_client("claude-code")
    read_source = client.read_source
    read_sizes = []

    def record_read_size(*arguments):
        batch = read_source(*arguments)
        read_sizes.append(batch.bytes_read)
        return batch

    for name in "abcd":  # a source with fewer calls is read again
        sandbox.append_call(repository, name)
    sandbox.run_cli("ingest")
    appended_line = encode_line(sandbox.append_call(repository, "e"))
    monkeypatch.setattr(client, "read_source", record_read_size)
    for _ in range(2):
        assert sandbox.get_stored_calls() == set("abcde")
    assert read_sizes == [len(appended_line.encode())]


@pytest.mark.processes
def test_large_transcripts_are_read_in_batches_by_worker_processes(
    sandbox, repository, monkeypatch
):
    set_limits(monkeypatch.setattr, job_bytes=20_000, block_bytes=4096)
    for session in (SESSION_1, SESSION_2):
        lines = [encode_line(sandbox.build_call(repository, session=session)) for _ in range(1200)]
        append_to_file(sandbox.get_transcript_path(session), "".join(lines))
    assert sandbox.get_output_by("session") == {SESSION_1: 1200, SESSION_2: 1200}
