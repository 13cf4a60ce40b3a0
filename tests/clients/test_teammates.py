"""The lead session of a teammate that has its own transcript."""

import json

import pytest

from tests.support.ledgers import query_ledger
from tests.support.transcripts import (
    SESSION_1,
    SESSION_2,
    SESSION_3,
    append_to_file,
    encode_line,
    format_timestamp,
)

TEAMMATE = {"session": SESSION_2, "teamName": "Blue Team", "agentName": "reviewer"}


def write_config(sandbox, lead_session_id=SESSION_1):
    path = sandbox.claude_directory / "teams/blue-team/config.json"
    config = {"leadSessionId": lead_session_id, "createdAt": sandbox.get_time_ms()}
    append_to_file(path, json.dumps(config))
    return path


def append_spawn(sandbox, session):
    result = {"status": "teammate_spawned", "team_name": "Blue Team"}
    timestamp = format_timestamp(sandbox.get_time_ms())
    record = {"type": "user", "timestamp": timestamp, "sessionId": session, "toolUseResult": result}
    sandbox.append_record(record, session)


def get_leads(sandbox):
    sandbox.run_cli("ingest")
    return set(query_ledger(sandbox, "SELECT session_id, lead_session_id FROM segments"))


def test_teammate_keeps_its_lead_after_the_config_is_deleted(sandbox, repository):
    config_path = write_config(sandbox)
    sandbox.append_call(repository, teamName="Blue Team")
    sandbox.append_call(repository, **TEAMMATE)
    sandbox.run_cli("ingest")
    config_path.unlink()
    sandbox.append_call(repository, **TEAMMATE)
    assert get_leads(sandbox) == {(SESSION_1, None), (SESSION_2, SESSION_1)}


@pytest.mark.parametrize("is_name_reused", [False, True])
def test_lead_of_a_deleted_team_is_the_session_that_spawned_it(sandbox, repository, is_name_reused):
    append_spawn(sandbox, SESSION_1)
    sandbox.append_call(repository, **TEAMMATE)
    if is_name_reused:
        sandbox.advance_clock(3600)
        write_config(sandbox, SESSION_3)
        append_spawn(sandbox, SESSION_3)
    assert get_leads(sandbox) == {(SESSION_2, SESSION_1)}


def test_teammate_has_the_task_of_its_lead(sandbox, repository):
    sandbox.run_cli("task", "login", env={"CLAUDE_CODE_SESSION_ID": SESSION_1})
    write_config(sandbox)
    sandbox.append_call(repository, "review", branch="other", **TEAMMATE)
    assert sandbox.get_calls_by("task") == {"login": {"review"}}


def test_subagent_of_a_teammate_has_the_same_lead(sandbox, repository):
    write_config(sandbox)
    record = sandbox.build_call(repository, session=SESSION_2, isSidechain=True, agentId="a")
    path = sandbox.get_transcript_path(SESSION_2).with_suffix("") / "subagents/agent-a.jsonl"
    append_to_file(path, encode_line(record))
    sandbox.run_cli("ingest")
    sandbox.append_call(repository, **TEAMMATE)
    assert get_leads(sandbox) == {(SESSION_2, SESSION_1)}


@pytest.mark.parametrize("team_name", ["missing", "../../x", "\0", "x" * 1000], ids=range(4))
def test_unknown_team_has_no_lead(sandbox, repository, team_name):
    sandbox.append_call(repository, **TEAMMATE | {"teamName": team_name})
    assert get_leads(sandbox) == {(SESSION_2, None)}
