"""A source that cannot be read never stops the others, and is never blamed on the ledger."""

import errno
import json
import sqlite3

import pytest

from gitmeter.clients.protocol import SourceError
from tests.support.database_client import register_database_client
from tests.support.limits import set_limits


def build_sqlite_error(message, error_code):
    error = sqlite3.DatabaseError(message)
    error.sqlite_errorcode = error_code
    return error


ERRORS = {
    "SourceError": SourceError("unknown schema"),
    "OSError": OSError(errno.EACCES, "Permission denied"),
    "corrupt database": build_sqlite_error("disk image is malformed", sqlite3.SQLITE_CORRUPT),
    "missing table": build_sqlite_error("no such table: messages", sqlite3.SQLITE_ERROR),
    "bug": KeyError("tokens"),
}


@pytest.fixture
def client(sandbox, repository, monkeypatch):
    """A database client with one call, and a Claude Code transcript with another."""
    monkeypatch.delenv("GITMETER_DEBUG")  # with it, a parser's bug is raised
    client = register_database_client(sandbox)
    client.append_call(repository, "database")
    sandbox.append_call(repository, "transcript")
    return client


def inject_error(monkeypatch, client, method_name, error):
    def raise_error(*_arguments):
        raise error

    monkeypatch.setattr(client, method_name, raise_error)


def assert_only_the_database_is_skipped(sandbox, client, *command):
    result = sandbox.run_cli_unchecked(*command, "--json")
    assert result.exit_code == 0, result.stderr
    assert sandbox.calls.decode_names(json.loads(result.stdout)["totals"]) == {"transcript"}
    assert client.path.parent.name in result.stderr
    assert "ledger" not in result.stderr.replace(str(sandbox.root), "")


@pytest.mark.parametrize("error", ERRORS.values(), ids=ERRORS)
@pytest.mark.parametrize("method_name", ["list_sources", "read_source"])
def test_failing_source_is_skipped_and_read_once_it_recovers(
    sandbox, client, monkeypatch, method_name, error
):
    with monkeypatch.context() as patch:
        inject_error(patch, client, method_name, error)
        assert_only_the_database_is_skipped(sandbox, client, "report")
    assert sandbox.get_stored_calls() == {"transcript", "database"}


@pytest.mark.processes
@pytest.mark.parametrize("error", ERRORS.values(), ids=ERRORS)
def test_source_that_fails_in_a_worker_process_is_skipped(sandbox, client, monkeypatch, error):
    set_limits(monkeypatch.setattr, job_bytes=1000)
    inject_error(monkeypatch, client, "read_source", error)
    assert_only_the_database_is_skipped(sandbox, client, "report")


@pytest.mark.parametrize("error", ERRORS.values(), ids=ERRORS)
def test_scan_skips_a_failing_source(sandbox, client, monkeypatch, error):
    inject_error(monkeypatch, client, "read_source", error)
    paths = (client.path, sandbox.get_transcript_path())
    assert_only_the_database_is_skipped(sandbox, client, "scan", *paths)


def test_corrupt_database_is_skipped(sandbox, client):
    client.path.write_bytes(b"junk" * 999)
    assert_only_the_database_is_skipped(sandbox, client, "report")


def test_corrupt_database_does_not_stop_show_for_another_client(sandbox, client):
    client.path.write_bytes(b"junk" * 999)
    (session,) = sandbox.run_json("show", "1111")["sessions"]
    assert sandbox.calls.decode_names(session) == {"transcript"}


@pytest.mark.parametrize("error", ERRORS.values(), ids=ERRORS)
def test_scan_of_a_directory_skips_a_source_that_cannot_be_identified(
    sandbox, client, monkeypatch, error
):
    inject_error(monkeypatch, client, "identify_source", error)
    assert_only_the_database_is_skipped(sandbox, client, "scan", sandbox.home)


def test_doctor_names_an_unreadable_source(sandbox, client, monkeypatch):
    inject_error(monkeypatch, client, "read_source", ERRORS["SourceError"])
    problems = json.loads(sandbox.run_cli_unchecked("doctor", "--json").stdout)["problems"]
    [message] = [problem["message"] for problem in problems if problem["kind"] == "clients"]
    assert f"{client.path} cannot be read (unknown schema)" in message
