"""`forget` erases a clone's data, including its bytes on disk, and nothing else."""

import os
import shutil
import struct

import pytest

from gitmeter.core.hashing import compute_digest
from tests.support.transcripts import SESSION_2

SECRET_SESSION = "SECRET-session"
SECRET_FIELDS = {"branch": "SECRET-branch", "model": "SECRET-model", "tools": ["SECRET-tool"]}


def read_git_config(repository):
    return (repository / ".git/config").read_text()


@pytest.fixture
def secret_clone(sandbox, repository):
    """Make the current directory a second measured clone, in which every name has SECRET in it."""
    path = sandbox.create_repository("SECRET-clone")
    shutil.copy(path / ".git/config", sandbox.root / "original-config")
    os.chdir(path)
    sandbox.run_cli("on", "--as", "SECRET-name")
    sandbox.run_git("switch", "-c", "SECRET-branch")
    sandbox.run_cli("task", "SECRET-task", env={"CLAUDE_CODE_SESSION_ID": SECRET_SESSION})
    sandbox.append_call(path, "secret", session=SECRET_SESSION, **SECRET_FIELDS)
    sandbox.append_call(repository, "other clone", session=SESSION_2)
    assert sandbox.get_stored_calls() == {"secret", "other clone"}
    return path


def test_forget_without_yes_only_previews(sandbox, repository, secret_clone):
    assert sandbox.run_cli("forget") == (
        f"Would erase {secret_clone}: 1 call, 1 declaration, its git keys and hooks.\n"
        f"Still stored: {repository}\nNothing was changed; add --yes to erase.\n"
    )
    assert sandbox.get_stored_calls() == {"secret", "other clone"}


def test_forget_leaves_no_bytes_of_the_clone(sandbox, repository, secret_clone):
    assert f"Still stored: {repository}" in sandbox.run_cli("forget", "--yes")
    assert b"SECRET" not in sandbox.read_data_directory_bytes()
    assert read_git_config(secret_clone) == (sandbox.root / "original-config").read_text()


def test_restored_git_config_revives_neither_consent_nor_tasks(sandbox, secret_clone):
    consented_config = read_git_config(secret_clone)
    sandbox.run_cli("forget", "--yes")
    (secret_clone / ".git/config").write_text(consented_config)
    sandbox.get_transcript_path(SECRET_SESSION).touch()
    sandbox.append_call(secret_clone, "after restore")
    assert sandbox.get_stored_calls() == {"other clone"}
    assert sandbox.run_json("status")["cause"] == "seal"
    sandbox.run_cli("on")
    sandbox.append_call(secret_clone, "after on", session=SECRET_SESSION, **SECRET_FIELDS)
    assert sandbox.get_calls_by("task") == {None: {"after on"}}


def test_forget_erases_only_the_call_keys_of_the_clone(sandbox, repository):
    other_repository = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other_repository)
    record = sandbox.append_call(other_repository, output=1, message_number=1)
    key_bytes = struct.pack("q", compute_digest(f"{record['message']['id']}:{record['requestId']}"))
    assert sandbox.get_stored_output() == 1
    retained_record = sandbox.append_call(repository, output=2, session=SESSION_2)
    sandbox.append_call(other_repository, output=4, message_number=1)
    assert sandbox.get_stored_output() == 2 + 4
    assert key_bytes in sandbox.read_data_directory_bytes()
    sandbox.run_cli("forget", other_repository, "--yes")
    sandbox.append_record(retained_record, session="copy")
    assert sandbox.get_stored_output() == 2
    assert key_bytes not in sandbox.read_data_directory_bytes()


def test_forget_rejects_a_path_with_no_stored_data(sandbox, repository):
    message = sandbox.run_cli_expecting_error("forget", sandbox.root / "typo", "--yes")
    assert "Nothing is stored" in message


def test_forgetting_a_deleted_nested_clone_spares_the_outer_clone(sandbox, repository):
    nested_path = sandbox.create_repository("acme/nested")
    sandbox.run_cli("on", cwd=nested_path)
    shutil.rmtree(nested_path)
    assert f"Erased {nested_path}: 0 calls" in sandbox.run_cli("forget", nested_path, "--yes")
    assert sandbox.run_json("status")["measured"]
    assert "Erased the ledger and the key" in sandbox.run_cli("forget", "--yes")


def test_forgetting_the_last_clone_deletes_the_ledger_and_the_key(sandbox, repository):
    assert "Erased the ledger and the key" in sandbox.run_cli("forget", "--yes")
    assert list(sandbox.data_directory.iterdir()) == []


def test_forget_all_removes_the_hooks_and_git_keys_of_other_clones(sandbox, repository):
    other_repository = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other_repository)
    sandbox.run_cli("forget", "--all", "--yes")
    assert not (other_repository / ".claude").exists()
    assert "meter" not in read_git_config(other_repository)


def test_forget_all_deletes_a_corrupt_ledger(sandbox, repository):
    sandbox.run_cli("on")
    sandbox.ledger_path.write_text("not a database")
    sandbox.run_cli("forget", "--all", "--yes")
    assert list(sandbox.data_directory.iterdir()) == []
    assert "meter" not in read_git_config(repository)
