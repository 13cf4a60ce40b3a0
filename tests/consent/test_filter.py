"""How the consent filter maps the directory of a call to a clone."""

from contextlib import closing

import pytest

from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import open_ledger
from gitmeter.ledger.hook_state import record_hook_session
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3, append_to_file, encode_line


def test_symlink_to_clone_is_measured(sandbox, repository):
    link = sandbox.root / "link"
    link.symlink_to(repository)
    sandbox.append_call(link, "call")
    assert sandbox.run_json("status", cwd=link)["measured"]
    assert sandbox.get_stored_calls() == {"call"}


@pytest.mark.parametrize("cwd", ["", ".", "src", "/a\0b", None])
def test_call_without_valid_absolute_directory_is_rejected(sandbox, repository, cwd):
    (repository / "src").mkdir()
    sandbox.append_call(repository, "valid")
    sandbox.append_record(sandbox.build_call(repository, "invalid") | {"cwd": cwd})
    assert sandbox.get_calls_by("agent") == {"main": {"valid"}}


def test_call_before_creation_of_clone_is_rejected(sandbox, repository):
    sandbox.append_call(sandbox.root / "late")
    sandbox.wait_for_later_birth_time()
    sandbox.run_cli("on", cwd=sandbox.create_repository("late"))
    assert sandbox.get_stored_calls() == set()


def test_missing_directory_needs_earlier_call_of_same_session_in_clone(sandbox, repository):
    missing = repository / ".claude/worktrees/x"
    sandbox.append_call(missing, "before_first_call")
    sandbox.append_call(repository, "first_call")
    record = sandbox.build_call(missing, "subagent", isSidechain=True, agentId="a1")
    subagent_path = sandbox.get_transcript_path().with_suffix("") / "subagents/agent-a1.jsonl"
    append_to_file(subagent_path, encode_line(record))
    sandbox.append_call(missing, "other_session", session=SESSION_2)
    assert sandbox.get_stored_calls() == {"first_call", "subagent"}


def test_missing_directory_outside_clone_is_rejected(sandbox, repository):
    sandbox.append_call(repository, "inside", session=SESSION_3)
    sandbox.append_call(sandbox.root / "outside", "outside", session=SESSION_3)
    assert sandbox.get_stored_calls() == {"inside"}


def test_missing_directory_is_accepted_from_first_call_of_session(sandbox, repository):
    sandbox.append_call(repository, "first")
    sandbox.append_call(repository / "missing", "missing_directory")
    sandbox.append_call(repository, "last", branch="another")
    assert sandbox.get_stored_calls() == {"first", "missing_directory", "last"}


def test_missing_directory_is_accepted_from_first_hook_of_session(sandbox, repository):
    sandbox.append_call(repository / "missing", "before_hook")
    with closing(open_ledger()) as ledger:
        (clone,) = list_clones(ledger)
        record_hook_session(ledger, clone.clone_id, SESSION_1, sandbox.get_time_ms())
    sandbox.append_call(repository / "missing", "after_hook")
    assert sandbox.get_stored_calls() == {"after_hook"}


def test_malformed_lines_count_in_clone_of_their_source(sandbox, repository):
    """A source without any call counts in every clone, and an unmeasured source in none."""
    other = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other)
    for session, cwd in {"own": repository, "other": other, "unmeasured": sandbox.root}.items():
        sandbox.append_call(cwd, session=session)
    line_counts = {"own": 1, "other": 2, "unmeasured": 4, "no-calls": 8}
    for session, line_count in line_counts.items():
        append_to_file(sandbox.get_transcript_path(session), "broken\n" * line_count)
    assert sandbox.run_json("status")["damaged_lines"] == 1 + 8
    assert sandbox.run_json("status", cwd=other)["damaged_lines"] == 2 + 8


def test_subagent_ids_are_stored(sandbox, repository):
    for agent_id in ("AGENT-1", "AGENT-2"):
        sandbox.append_call(repository, agent_id, isSidechain=True, agentId=agent_id)
    assert sandbox.get_stored_calls() == {"AGENT-1", "AGENT-2"}
    stored_bytes = sandbox.read_data_directory_bytes()
    assert b"AGENT-1" in stored_bytes
    assert b"AGENT-2" in stored_bytes
