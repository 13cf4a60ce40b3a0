"""After a command is killed at any point, totals are exact and consent has held."""

import os
import signal

import pytest

from gitmeter.ledger.backup import is_database_intact
from gitmeter.statements import clone_files
from tests.support.datasets import BULK_CALL_COUNT, append_bulk_calls
from tests.support.interruption import iterate_interrupted_runs
from tests.support.teams import TeamMember, create_remote, list_statement_refs
from tests.support.transcripts import SESSION_1, SESSION_2

pytestmark = pytest.mark.processes

LATE_SESSION = "late"
# Every point from the write of the git config to the commit of the ledger, which can then differ.
CONFIG_WRITE = {"first_operation": "chmod", "operation_count": 4}


@pytest.mark.parametrize(
    ("signal_number", "expected_exit_code"),
    [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)],
    ids=["SIGKILL", "SIGINT"],
)
def test_interrupted_ingest_loses_and_repeats_no_call(
    sandbox, repository, signal_number, expected_exit_code
):
    sandbox.run_cli("ingest")
    append_bulk_calls(sandbox, repository)
    exit_codes = set()
    for process in iterate_interrupted_runs(
        sandbox, "ingest", repository=repository, signal_number=signal_number
    ):
        exit_codes.add(process.returncode)
        assert sandbox.get_stored_output() == BULK_CALL_COUNT
    assert exit_codes - {0} == {expected_exit_code}


def test_killed_on_grants_consent_completely_or_not_at_all(sandbox, repository):
    sandbox.run_cli("off")
    sandbox.append_call(repository, "while off")
    sandbox.wait_for_later_birth_time()
    for _ in iterate_interrupted_runs(sandbox, "on", repository=repository):
        is_measured = sandbox.run_json("status")["measured"]
        sandbox.append_call(repository, "after on", session=LATE_SESSION)
        assert sandbox.get_stored_calls() == ({"after on"} if is_measured else set())
        sandbox.get_transcript_path(LATE_SESSION).unlink()
        sandbox.run_cli("on")
        assert sandbox.run_json("status")["measured"]


def test_killed_off_keeps_earlier_calls_and_can_be_repeated(sandbox, repository):
    sandbox.append_call(repository, "before off")
    for _ in iterate_interrupted_runs(sandbox, "off", repository=repository):
        assert sandbox.get_stored_calls() == {"before off"}
        is_open_in_config = " open " in (repository / ".git/config").read_text()
        assert is_open_in_config or not sandbox.run_json("status")["measured"]
        sandbox.run_cli("off")
        sandbox.append_call(repository, "after off", session=LATE_SESSION)
        assert sandbox.get_stored_calls() == {"before off"}
        sandbox.get_transcript_path(LATE_SESSION).unlink()


def test_killed_task_declares_completely_or_not_at_all(sandbox, repository):
    sandbox.run_git("switch", "-c", "feat")
    sandbox.append_call(repository, "call", branch="feat")
    command = ("task", "login", "--ticket", "A-1")
    for _ in iterate_interrupted_runs(sandbox, *command, repository=repository):
        (row,) = sandbox.run_json("report", "--by", "task,ticket")["rows"]
        assert (row["task"], row["ticket"]) in [("login", "A-1"), (None, None)]
        assert sandbox.calls.decode_names(row) == {"call"}


def test_killed_forget_spares_other_clones_and_can_be_repeated(sandbox, repository):
    other_repository = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other_repository)
    sandbox.append_call(repository, "forgotten")
    sandbox.append_call(other_repository, "other clone", session="other")
    sandbox.run_cli("ingest")
    for _ in iterate_interrupted_runs(sandbox, "forget", "--yes", repository=repository):
        assert "other clone" in sandbox.get_stored_calls()
        sandbox.run_cli_unchecked("forget", "--yes")
        assert sandbox.get_stored_calls() == {"other clone"}
        assert not sandbox.run_json("status")["measured"]
        assert SESSION_1.encode() not in sandbox.read_data_directory_bytes()


@pytest.fixture
def declared_call(sandbox, repository):
    """One stored call, named `call`, on the branch feat of the task login (A-1)."""
    sandbox.run_git("switch", "-c", "feat")
    sandbox.append_call(repository, "call", branch="feat")
    sandbox.run_cli("task", "login", "--ticket", "A-1")
    sandbox.run_cli("ingest")


def get_consistent_task(sandbox):
    """Return the task of `declared_call`, and assert that its branch has that task too."""
    ((task, names),) = sandbox.get_calls_by("task").items()
    assert names == {"call"}
    assert sandbox.run_json("status")["task"] == task
    assert sandbox.run_git("config", "branch.feat.meterTask") == task
    return task


def test_killed_reassign_renames_completely_or_not_at_all(sandbox, repository, declared_call):
    command = ("reassign", "--task", "login", "--to", "search")
    for _ in iterate_interrupted_runs(sandbox, *command, repository=repository, **CONFIG_WRITE):
        if get_consistent_task(sandbox) == "login":
            sandbox.run_cli(*command)
        assert get_consistent_task(sandbox) == "search"
        sandbox.run_cli("undo")
        assert get_consistent_task(sandbox) == "login"


def test_killed_undo_reverts_completely_or_not_at_all(sandbox, repository, declared_call):
    sandbox.run_cli("reassign", "--task", "login", "--to", "search")
    for _ in iterate_interrupted_runs(sandbox, "undo", repository=repository, **CONFIG_WRITE):
        if get_consistent_task(sandbox) == "search":
            sandbox.run_cli("undo")
        assert get_consistent_task(sandbox) == "login"
        sandbox.run_cli("undo")
        assert sandbox.get_calls_by("task") == {None: {"call"}}


def test_killed_budget_leaves_the_old_or_the_new_budget(sandbox, repository, declared_call):
    sandbox.run_cli("budget", "30", "--stop")
    expected_budgets = [sandbox.run_json("budget")]
    sandbox.run_cli("budget", "20")
    expected_budgets.append(sandbox.run_json("budget"))
    for _ in iterate_interrupted_runs(sandbox, "budget", "30", "--stop", repository=repository):
        assert sandbox.run_json("budget") in expected_budgets
        assert get_consistent_task(sandbox) == "login"


def test_killed_sync_publishes_all_or_nothing_and_counts_once(sandbox, monkeypatch):
    remote = create_remote(sandbox)
    reader = TeamMember(sandbox, remote, "reader", is_measured=False)
    sandbox.run_git("clone", remote, clone := sandbox.root / "clone")
    monkeypatch.chdir(clone)
    sandbox.run_cli("on", "--as", "Dev", "--no-hooks")
    sandbox.append_call(clone, "call")
    directories = [remote / "refs", clone / ".git/refs", reader.clone / ".git/refs"]
    directories.append(clone / ".git" / clone_files.DIRECTORY_NAME)
    for _ in iterate_interrupted_runs(sandbox, "sync", repository=clone, directories=directories):
        assert reader.fetch_calls_by("person") in ({}, {"Dev": {"call"}})
        sandbox.run_cli("sync")
        assert reader.fetch_calls_by("person") == {"Dev": {"call"}}
        assert sandbox.get_calls_by("person", "--team") == {"Dev": {"call"}}
        assert len(list_statement_refs(sandbox, remote)) == 1


@pytest.fixture
def expired_call(sandbox, repository, declared_call):
    """`declared_call` is in the ledger and the backup only, and `recent` only in a transcript."""
    sandbox.get_transcript_path().unlink()
    sandbox.append_call(repository, "recent", branch="feat", session=SESSION_2)


def test_killed_repair_loses_no_call_and_keeps_the_corrupt_file(sandbox, repository, expired_call):
    sandbox.ledger_path.write_bytes(corrupt_data := b"junk" * 999)
    for _ in iterate_interrupted_runs(sandbox, "doctor", "--repair", repository=repository):
        sandbox.run_cli("doctor", "--repair")
        assert sandbox.get_calls_by("task") == {"login": {"call", "recent"}}
        (kept_path,) = sandbox.data_directory.glob("corrupt-*")
        assert kept_path.read_bytes() == corrupt_data


def test_killed_backup_leaves_a_backup_that_restores_the_ledger(sandbox, repository, expired_call):
    backup_path = sandbox.data_directory / "backup.sqlite"
    os.utime(backup_path, (0, 0))  # so that the ingest replaces it
    runs = iterate_interrupted_runs(
        sandbox, "ingest", repository=repository, first_operation="backup"
    )
    for _ in runs:
        assert is_database_intact(str(backup_path))
        sandbox.ledger_path.unlink()
        assert sandbox.get_calls_by("task") == {"login": {"call", "recent"}}
