"""The ingests that hooks start, and what hooks record for them."""

import pytest

from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from tests.support.hooks import EVENT_NAMES, count_background_ingests
from tests.support.sandbox import wait_until
from tests.support.transcripts import SESSION_2


def test_prompt_starts_no_ingest_and_only_stop_delays_one(client):
    for event_name in EVENT_NAMES:
        client.send_event(event_name)
    assert client.ingest_delays == [0, 1, 0]


@pytest.mark.processes
def test_burst_of_hooks_leaves_one_waiting_ingest(sandbox, repository, client):
    sandbox.append_call(repository, "before_hooks")
    with acquire_lock(INGEST_LOCK):
        for event_name in ("SessionStart", "Stop", "SessionEnd") * 2:
            assert client.run_installed_hook(event_name) == ""
        wait_until(lambda: count_background_ingests(repository) == 1)
        sandbox.append_call(repository, "while_waiting")
    wait_until(lambda: count_background_ingests(repository) == 0)
    sandbox.get_transcript_path().unlink()
    assert sandbox.get_stored_calls() == {"before_hooks", "while_waiting"}


def test_prompt_hook_records_session_and_client_directory(sandbox, repository, client):
    sandbox.run_cli("task", "login")
    sandbox.claude_directory = sandbox.root / "second"
    client.submit_prompt(transcript_path=str(sandbox.get_transcript_path()))
    sandbox.append_call(repository / "removed-worktree", "recorded_session")
    sandbox.append_call(repository / "removed-worktree", "other_session", session=SESSION_2)
    assert sandbox.get_stored_calls() == {"recorded_session"}
