"""`doctor` and `doctor --repair`."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.transcripts import SESSION_2

CHECK_KINDS = ["consent", "hooks", "clients", "ledger", "backup", "ingest", "prices"]


def list_problem_kinds(sandbox, *args, **options):
    result = sandbox.run_cli_unchecked("doctor", "--json", *args, **options)
    problems = json.loads(result.stdout)["problems"]
    assert result.exit_code == int(bool(problems))
    assert all(problem.keys() == {"kind", "message"} for problem in problems)
    return [problem["kind"] for problem in problems]


@pytest.fixture
def used_repository(sandbox, repository):
    """A clone with hooks, one call only in the backup, and one call only in a transcript."""
    sandbox.run_cli("on")
    sandbox.run_cli("task", "login")
    sandbox.append_call(repository, "expired")
    sandbox.run_cli("ingest")
    sandbox.get_transcript_path().unlink()
    sandbox.append_call(repository, "after_backup", session=SESSION_2)
    sandbox.run_cli("ingest")
    return repository


def corrupt_ledger(path, fault):
    data = path.read_bytes()
    if fault == "calls":
        with closing(sqlite3.connect(path)) as ledger, ledger:
            ledger.execute("UPDATE segment_calls SET encoded_calls = x'00'")
        return
    contents = {
        "empty": b"",
        "garbage": b"junk" * 999,
        "truncated": data[:20_000],
        "pages": data[:40_000] + b"\xff" * (len(data) - 40_000),
    }
    path.write_bytes(contents[fault])


def test_healthy_installation_has_a_line_for_each_check(sandbox, used_repository):
    lines = sandbox.run_cli("doctor", env={"COLUMNS": 500}).splitlines()
    assert [line.split()[:2] for line in lines] == [["ok", f"{kind}:"] for kind in CHECK_KINDS]


@pytest.mark.parametrize("args", [[], ["--repair"]])
def test_unmeasured_clone_is_a_problem_and_nothing_is_stored(sandbox, args):
    assert list_problem_kinds(sandbox, *args, cwd=sandbox.create_repository("new")) == ["consent"]
    assert not sandbox.data_directory.exists()


def test_doctor_works_outside_a_repository(sandbox, used_repository):
    assert list_problem_kinds(sandbox, cwd=sandbox.root) == []


def test_lost_key_is_a_consent_problem(sandbox, used_repository):
    sandbox.key_path.unlink()
    assert (
        list_problem_kinds(sandbox) == list_problem_kinds(sandbox, cwd=sandbox.root) == ["consent"]
    )


def test_other_clone_signed_with_a_lost_key_is_a_consent_problem(sandbox, used_repository):
    sandbox.run_cli("on", cwd=(other := sandbox.create_repository("other")))
    sandbox.key_path.unlink()
    sandbox.run_cli("on")
    assert list_problem_kinds(sandbox) == ["consent"]
    sandbox.run_cli("on", cwd=other)
    assert list_problem_kinds(sandbox) == []


@pytest.mark.parametrize("fault", ["empty", "garbage", "truncated", "pages", "calls"])
def test_repair_restores_a_corrupt_ledger_and_keeps_the_file(sandbox, used_repository, fault):
    corrupt_ledger(sandbox.ledger_path, fault)
    corrupt_data = sandbox.ledger_path.read_bytes()
    assert list_problem_kinds(sandbox) == ["ledger"]
    assert sandbox.ledger_path.read_bytes() == corrupt_data
    assert list_problem_kinds(sandbox, "--repair") == []
    assert sandbox.get_calls_by("task") == {"login": {"expired", "after_backup"}}
    (kept_path,) = sandbox.data_directory.glob("corrupt-*-ledger.sqlite")
    assert kept_path.read_bytes() == corrupt_data


def test_missing_ledger_is_a_problem_until_repaired(sandbox, used_repository):
    sandbox.ledger_path.unlink()
    assert list_problem_kinds(sandbox) == ["ledger"]
    assert list_problem_kinds(sandbox, "--repair") == []
    assert sandbox.get_stored_calls() == {"expired", "after_backup"}


def test_repair_without_a_usable_backup_reads_the_transcripts(sandbox, used_repository):
    for filename in ("ledger.sqlite", "backup.sqlite"):
        corrupt_ledger(sandbox.data_directory / filename, "garbage")
    assert list_problem_kinds(sandbox) == ["ledger", "backup"]
    assert list_problem_kinds(sandbox, "--repair") == []
    assert sandbox.get_calls_by("task") == {"login": {"after_backup"}}


def test_repair_leaves_a_newer_ledger_unchanged(sandbox, used_repository):
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    data = sandbox.ledger_path.read_bytes()
    assert "newer gitmeter" in sandbox.run_cli_expecting_error("doctor", "--repair")
    assert sandbox.ledger_path.read_bytes() == data


@pytest.mark.parametrize("fault", ["missing", "corrupt"])
def test_repair_replaces_a_bad_backup(sandbox, used_repository, fault):
    backup_path = sandbox.data_directory / "backup.sqlite"
    backup_path.unlink() if fault == "missing" else corrupt_ledger(backup_path, "pages")
    assert list_problem_kinds(sandbox) == ["backup"]
    assert list_problem_kinds(sandbox, "--repair") == []


def test_repair_reinstalls_removed_hooks(sandbox, used_repository):
    shutil.rmtree(used_repository / ".claude")
    assert list_problem_kinds(sandbox) == list_problem_kinds(sandbox) == ["hooks"]
    assert list_problem_kinds(sandbox, "--repair") == []
    assert (used_repository / ".claude/settings.local.json").exists()


def test_disabled_hooks_are_a_problem_that_repair_leaves_to_the_user(sandbox, used_repository):
    (sandbox.claude_directory / "settings.json").write_text('{"disableAllHooks": true}')
    assert list_problem_kinds(sandbox, "--repair") == ["hooks"]
    assert "Reinstalled" not in sandbox.run_cli_unchecked("doctor", "--repair").stdout


def test_overdue_ingest_is_a_problem_until_one_runs(sandbox, used_repository):
    sandbox.advance_clock(20 * 86_400)
    assert list_problem_kinds(sandbox) == ["ingest"]
    sandbox.run_cli("ingest")
    assert list_problem_kinds(sandbox) == []


def test_unpriced_model_is_a_problem_until_it_has_a_rate(sandbox, used_repository):
    sandbox.append_call(used_repository, model="house", session=SESSION_2)
    sandbox.run_cli("ingest")
    assert "Calls to house have no price" in sandbox.run_cli_unchecked("doctor").stdout
    for counter in ("input", "output"):
        sandbox.run_git("config", f"meter-rate.house.{counter}", "3")
    assert list_problem_kinds(sandbox, "--repair") == []
