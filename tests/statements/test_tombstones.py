"""`forget` leaves a tombstone, which the next `sync` publishes."""

import shlex
import shutil

import pytest

from gitmeter.statements.clone_files import DIRECTORY_NAME
from tests.support.teams import TeamMember, list_statement_refs, read_remote_statements


@pytest.mark.parametrize("is_deleted", [False, True])
def test_forgotten_clone_leaves_the_ref_and_older_statements(remote, developer, reader, is_deleted):
    second_clone = developer.create_second_clone(remote)
    developer.append_call("second", second_clone)
    developer.run_cli("sync")
    old_path = developer.export_statement("old.json")
    if is_deleted:
        shutil.rmtree(second_clone)
    assert "git meter sync" in developer.run_cli_unchecked("forget", second_clone, "--yes").stderr
    assert developer.run_json("sync")["totals"]["calls"] == 1
    assert reader.fetch_calls_by("person", "--with", old_path) == {"Dév": {"developer"}}


def test_last_clone_retracts_its_rows_after_the_ledger_is_gone(sandbox, remote, developer, reader):
    job = TeamMember(sandbox, remote, "job", "CI")
    job.environment["GITMETER_KEY"] = developer.run_cli("key", "export")
    job.append_call("job")
    for member in (developer, job):
        member.run_cli("sync")
    developer.run_cli("forget", "--yes")
    assert "Removed the forgotten rows" in developer.run_cli("sync")
    assert list(developer.data_directory.iterdir()) == []
    assert list((developer.clone / ".git" / DIRECTORY_NAME).glob("[cf]*")) == []
    assert "Nothing was pushed" in developer.run_cli("sync")
    job.run_cli("sync")  # whose local ref still has the rows
    assert "Dév" not in read_remote_statements(sandbox, remote)
    assert reader.fetch_calls_by("person") == {"CI": {"job"}}


def test_clone_that_is_on_again_starts_anew(sandbox, remote, developer, reader):
    developer.run_cli("sync")
    developer.run_cli("forget", "--yes")
    developer.run_cli("on", "--as", "New", "--no-hooks")
    developer.append_call("later")
    developer.run_cli("sync")
    assert "login" not in read_remote_statements(sandbox, remote)
    assert reader.fetch_calls_by("person") == {"New": {"later"}}


def test_tombstone_reaches_rows_under_a_lost_key(developer, reader):
    developer.run_cli("sync")
    (developer.data_directory / "key").unlink()
    developer.run_cli("on", "--no-hooks")
    developer.run_cli("forget", "--yes")
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person") == {}


@pytest.mark.parametrize("is_key_lost", [False, True])
def test_clone_that_a_lost_ledger_shared_is_retracted(developer, reader, is_key_lost):
    developer.run_cli("sync")
    developer.delete_ledger()
    if is_key_lost:
        shutil.rmtree(developer.data_directory)
    developer.run_cli("forget", "--yes")
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person") == {}


def test_restored_ledger_does_not_hide_later_calls_behind_a_tombstone(developer, reader):
    developer.run_cli("sync")
    saved_directory = shutil.copytree(developer.data_directory, developer.home / "saved")
    developer.run_cli("forget", "--yes")
    developer.run_cli("sync")
    shutil.copytree(saved_directory, developer.data_directory, dirs_exist_ok=True)
    developer.run_cli("on", "--no-hooks")
    developer.append_call("later")
    developer.run_cli("sync")
    assert "later" in reader.fetch_calls_by("person")["Dév"]


def test_deleted_last_clone_gets_the_command_that_deletes_the_ref(
    sandbox, remote, developer, reader
):
    developer.run_cli("sync")
    shutil.rmtree(developer.clone)
    notices = developer.run_cli_unchecked("forget", "--all", "--yes", cwd=sandbox.root).stderr
    reader.run_git(*shlex.split(notices.split("`")[1])[1:])
    assert list_statement_refs(sandbox, remote) == []


def test_clone_that_was_never_shared_leaves_nothing(sandbox, remote, developer):
    assert developer.run_cli_unchecked("forget", "--yes").stderr == ""
    assert not (developer.clone / ".git" / DIRECTORY_NAME).exists()
    developer.run_cli("sync")
    assert list_statement_refs(sandbox, remote) == []
