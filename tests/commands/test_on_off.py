"""`on` and `off` delimit the calls that are stored."""

import os
import time

from tests.support.clones import get_unmeasured_cause, read_interval_setting
from tests.support.transcripts import parse_timestamp

DAY_SECONDS = 86_400


def test_only_calls_inside_consent_intervals_are_stored(sandbox):
    path = sandbox.create_repository("acme")
    sandbox.append_call(path, "before_on")
    sandbox.run_cli("on", cwd=path)
    sandbox.append_call(path, "first_interval")
    sandbox.run_cli("off", cwd=path)
    sandbox.append_call(path, "after_off")
    assert get_unmeasured_cause(sandbox, path) == "off"
    sandbox.run_cli("on", cwd=path)
    sandbox.append_call(path, "second_interval")
    assert sandbox.get_stored_calls() == {"first_interval", "second_interval"}


def test_interval_includes_its_start_and_excludes_its_end(sandbox, repository):
    start_ms = parse_timestamp(sandbox.run_json("status")["since"])
    sandbox.run_cli("off")
    end_ms = int(read_interval_setting(sandbox).end)
    sandbox.append_call(repository, "before_start", time_ms=start_ms - 1)
    sandbox.append_call(repository, "at_start", time_ms=start_ms)
    sandbox.append_call(repository, "before_end", time_ms=end_ms - 1)
    sandbox.append_call(repository, "at_end", time_ms=end_ms)
    assert sandbox.get_stored_calls() == {"at_start", "before_end"}


def test_repeated_on_keeps_interval_and_person(sandbox, repository):
    since = sandbox.run_json("status")["since"]
    sandbox.run_cli("on", "--as", " Zoë ")
    sandbox.run_cli("on")
    sandbox.append_call(repository, "call")
    assert sandbox.run_json("status")["since"] == since
    assert sandbox.get_calls_by("person") == {"Zoë": {"call"}}


def test_anonymous_removes_person_from_stored_calls(sandbox, repository):
    sandbox.run_cli("on", "--as", "Zoë")
    sandbox.append_call(repository, "call")
    sandbox.run_cli("ingest")
    sandbox.run_cli("on", "--anonymous")
    assert sandbox.get_calls_by("person") == {None: {"call"}}


def test_no_command_writes_anything_before_first_on(sandbox):
    path = sandbox.create_repository("acme")
    sandbox.append_call(path)
    for command in ("status", "report", "log", "tools", "ingest", "off", "task"):
        sandbox.run_cli(command, cwd=path)
    assert "git meter on" in sandbox.run_cli_expecting_error("task", "login", cwd=path)
    assert get_unmeasured_cause(sandbox, path) == "never"
    assert not sandbox.data_directory.exists()
    assert "meter" not in (path / ".git/config").read_text()


def test_source_modified_over_a_day_before_first_on_is_skipped(sandbox, repository):
    sandbox.append_call(repository, "call")
    os.utime(sandbox.get_transcript_path(), (0, time.time() - 1.01 * DAY_SECONDS))
    assert sandbox.get_stored_calls() == set()
    os.utime(sandbox.get_transcript_path(), (0, time.time() - 0.99 * DAY_SECONDS))
    assert sandbox.get_stored_calls() == {"call"}


def test_response_that_completes_after_off_is_removed(sandbox, repository):
    sandbox.append_call(repository, output=1, message_number=7)
    sandbox.append_call(repository, "completed_before_off")
    sandbox.run_cli("off")
    assert sandbox.get_stored_totals()["calls"] == 2
    sandbox.append_call(repository, output=100, message_number=7)
    sandbox.append_call(repository, "completed_before_off")
    assert sandbox.get_stored_calls() == {"completed_before_off"}


def test_on_records_client_directory_from_environment(sandbox):
    path = sandbox.create_repository("acme")
    sandbox.claude_directory = sandbox.root / "second"
    sandbox.run_cli("on", cwd=path, env={"CLAUDE_CONFIG_DIR": sandbox.claude_directory})
    sandbox.append_call(path, "call")
    assert sandbox.get_stored_calls() == {"call"}
