"""Raising a client's `parser_version` reads its sources again."""

import pytest

from gitmeter.clients.registry import get_client
from tests.support.costs import ReportedCost, append_million_token_call, get_reported_cost
from tests.support.database_client import register_database_client
from tests.support.datasets import install_sample
from tests.support.ledgers import load_stored_calls
from tests.support.rollouts import Rollout
from tests.support.transcripts import SESSION_2


def raise_parser_version(sandbox, client_name):
    client = get_client(client_name)
    sandbox.monkeypatch.setattr(client, "parser_version", client.parser_version + 1)


def test_only_that_clients_sources_are_read_again_and_only_once(sandbox, repository):
    sandbox.append_call(repository)
    sandbox.append_call(repository, session=SESSION_2)
    Rollout(sandbox, repository).append_call()
    assert sandbox.run_json("ingest")["files"] == 3
    raise_parser_version(sandbox, "claude-code")
    result = sandbox.run_json("ingest")
    assert (result["files"], result["calls"]) == (2, 0)
    assert sandbox.run_json("ingest")["files"] == 0


def test_reading_starts_at_the_beginning_of_the_source(sandbox, repository):
    client = register_database_client(sandbox)
    client.append_call(repository, "call")
    sandbox.run_cli("ingest")
    raise_parser_version(sandbox, client.name)
    assert sandbox.get_stored_calls() == {"call"}
    assert client.read_message_ids == ["call", "call"]


@pytest.mark.parametrize(
    "sample_name",
    ["claude-code/side-calls", "claude-code/subagents", "codex/legacy", "codex/compaction"],
)
def test_reading_again_changes_no_call_and_no_overhead(sandbox, repository, sample_name):
    install_sample(sandbox, sample_name, repository)
    expected_report = sandbox.run_json("report", "--by", "session,agent,model")
    expected_calls = load_stored_calls(sandbox)
    raise_parser_version(sandbox, sample_name.partition("/")[0])
    assert sandbox.run_json("ingest")["files"] > 0
    assert sandbox.run_json("report", "--by", "session,agent,model") == expected_report
    assert load_stored_calls(sandbox) == expected_calls


def test_reading_again_keeps_stored_prices(sandbox, repository):
    append_million_token_call(sandbox, repository)
    assert get_reported_cost(sandbox) == ReportedCost(25)
    sandbox.run_git("config", "meter-rate.claude-opus-4-8.output", "1")
    raise_parser_version(sandbox, "claude-code")
    append_million_token_call(sandbox, repository)
    assert get_reported_cost(sandbox) == ReportedCost(25 + 1)


def test_calls_of_a_deleted_source_stay_stored(sandbox, repository):
    sandbox.append_call(repository, "deleted")
    sandbox.append_call(repository, "present", session=SESSION_2)
    sandbox.run_cli("ingest")
    sandbox.get_transcript_path().unlink()
    raise_parser_version(sandbox, "claude-code")
    assert sandbox.get_stored_calls() == {"deleted", "present"}


def test_reading_again_stores_no_call_from_outside_consent(sandbox, repository):
    sandbox.append_call(repository, "before off")
    sandbox.run_cli("off")
    sandbox.append_call(repository, "while off")
    sandbox.run_cli("on", "--no-hooks")
    sandbox.run_cli("ingest")
    raise_parser_version(sandbox, "claude-code")
    assert sandbox.get_stored_calls() == {"before off"}
