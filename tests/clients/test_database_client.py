"""The `Client` protocol is enough for a client whose source is a database."""

from typing import get_protocol_members

import pytest

from gitmeter.clients.protocol import Client
from tests.support.database_client import register_database_client


@pytest.fixture
def client(sandbox, repository):
    return register_database_client(sandbox)


def test_database_client_has_every_member_of_the_protocol(client):
    assert [name for name in get_protocol_members(Client) if not hasattr(client, name)] == []


def test_calls_are_reported_beside_those_of_other_clients(sandbox, repository, client):
    client.append_call(repository, "database")
    sandbox.append_call(repository, "transcript")
    expected = {"database": {"database"}, "claude-code": {"transcript"}}
    assert sandbox.get_calls_by("client") == expected
    assert sandbox.get_calls_by("branch", "--client", "database") == {"main": {"database"}}


def test_consent_applies_to_each_row_of_one_database(sandbox, repository, client):
    client.append_call(repository, "measured")
    client.append_call(sandbox.create_repository("other"), "unmeasured", session_id="ses_CANARY")
    sandbox.run_cli("off")
    client.append_call(repository, "after off")
    assert sandbox.get_stored_calls() == {"measured"}
    assert b"CANARY" not in sandbox.read_data_directory_bytes()


def test_reading_resumes_from_the_checkpoint_in_batches(sandbox, repository, client):
    client.rows_per_batch = 2
    names = ["a", "b", "c", "d", "e"]
    for name in names:
        client.append_call(repository, name)
    assert sandbox.get_stored_calls() == set(names)
    client.append_call(repository, "f")
    assert sandbox.get_stored_calls() == {*names, "f"}
    assert client.read_message_ids == [*names, "f"]


def test_updated_row_replaces_its_earlier_version(sandbox, repository, client):
    client.write_message(repository, "message", output=5)
    assert sandbox.get_stored_output() == 5
    client.write_message(repository, "message", output=80)
    totals = sandbox.get_stored_totals()
    assert (totals["calls"], totals["output"]) == (1, 80)


def test_task_declared_in_the_clients_shell_binds_its_session(sandbox, repository, client):
    sandbox.run_cli("task", "login", env={"DATABASE_CLIENT_SESSION_ID": "ses_1"})
    client.append_call(repository, "call")
    assert sandbox.get_calls_by("source") == {"session": {"call"}}


def test_scan_identifies_the_database(sandbox, client):
    client.append_call("/x", "call")
    assert sandbox.calls.decode_names(sandbox.run_json("scan", client.path)["totals"]) == {"call"}


def test_show_selects_one_session_of_the_database(sandbox, repository, client):
    client.append_call(repository, "first", session_id="ses_1", command="make")
    client.append_call(repository, "second", session_id="ses_2", command="make test")
    (session,) = sandbox.run_json("show", "ses_2")["sessions"]
    assert sandbox.calls.decode_names(session) == {"second"}
    assert (session["commands"], session["edit_ratio"]) == (["make test"], 1)
