"""A ledger that is read-only, corrupt, or from a newer version."""

import sqlite3
from contextlib import closing

import pytest

from gitmeter.ledger.connection import FORMAT_VERSION
from tests.support.datasets import BULK_CALL_COUNT, append_bulk_calls

PAGE_BYTES = 4096


def set_format_version(path, format_version):
    with closing(sqlite3.connect(path)) as ledger:
        ledger.execute(f"PRAGMA user_version = {format_version}")


def overwrite_file(path):
    path.write_bytes(b"junk" * 999)


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:9000])


def overwrite_pages_after_the_first(path):
    content = path.read_bytes()
    path.write_bytes(content[:PAGE_BYTES] + b"\xff" * (len(content) - PAGE_BYTES))


def clear_format_version(path):
    set_format_version(path, 0)


def raise_format_version(path):
    set_format_version(path, FORMAT_VERSION + 1)


@pytest.mark.parametrize(
    ("modify_ledger", "expected_message"),
    [
        (overwrite_file, "is corrupt"),
        (truncate_file, "is corrupt"),
        (overwrite_pages_after_the_first, "is corrupt"),
        (clear_format_version, "is corrupt"),
        (raise_format_version, "newer gitmeter"),
    ],
)
def test_unusable_ledger_is_rejected_and_not_modified(
    sandbox, repository, modify_ledger, expected_message
):
    append_bulk_calls(sandbox, repository)
    sandbox.run_cli("ingest")
    valid_content = sandbox.ledger_path.read_bytes()
    modify_ledger(sandbox.ledger_path)
    modified_content = sandbox.ledger_path.read_bytes()
    for command in ("report", "status", "ingest", "on", "forget", "off"):
        assert expected_message in sandbox.run_cli_expecting_error(command), command
    assert sandbox.ledger_path.read_bytes() == modified_content
    sandbox.ledger_path.write_bytes(valid_content)
    assert sandbox.get_stored_output() == BULK_CALL_COUNT
    assert not sandbox.run_json("status")["measured"]  # `off` withdrew consent in git config


def test_read_only_ledger_serves_reports_and_loses_no_call(sandbox, repository, monkeypatch):
    connect = sqlite3.connect

    def connect_read_only(path, **options):
        return connect(path if ":" in path else f"file:{path}?mode=ro", uri=True, **options)

    sandbox.append_call(repository, "stored")
    assert sandbox.get_stored_calls() == {"stored"}
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_read_only)  # file modes do not apply to root
        assert sandbox.get_stored_calls() == {"stored"}
        sandbox.append_call(repository, "pending")
        assert "cannot be written" in sandbox.run_cli_expecting_error("ingest")
        assert "cannot be written" in sandbox.run_cli_expecting_error("off")
    assert sandbox.get_stored_calls() == {"stored", "pending"}
    assert not sandbox.run_json("status")["measured"]
