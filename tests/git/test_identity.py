"""The file system identity of a clone, with and without birth times."""

import subprocess

import pytest

from gitmeter.git import identity
from tests.support.clones import copy_clone, get_unmeasured_cause


def change_device_number(monkeypatch):
    """Give every identity another device number, as a reboot can."""
    identity_class = identity.FileIdentity

    def create_identity(*args, **fields):
        return identity_class(*args, **fields)._replace(device=-1)

    monkeypatch.setattr(identity, "FileIdentity", create_identity)


@pytest.fixture
def clone_without_birth_time(sandbox, monkeypatch):
    monkeypatch.setattr(identity, "read_birth_ns", lambda path, stat: None)
    path = sandbox.create_repository("acme")
    sandbox.run_cli("on", cwd=path)
    return path


def test_birth_time_equals_that_of_stat(sandbox):
    process = subprocess.run(["stat", "-c", "%W", sandbox.root], capture_output=True, text=True)
    if not process.stdout.strip().isdecimal():
        pytest.skip("needs GNU stat")
    assert identity.read_birth_ms(sandbox.root) // 1000 == int(process.stdout)


def test_new_device_number_keeps_consent(sandbox, repository, monkeypatch):
    if identity.read_identity(repository / ".git").birth_ns is None:
        pytest.skip("the file system records no birth times")
    change_device_number(monkeypatch)
    sandbox.append_call(repository, "call")
    assert sandbox.get_stored_calls() == {"call"}


def test_new_device_number_ends_consent_without_birth_time(
    sandbox, clone_without_birth_time, monkeypatch
):
    sandbox.append_call(clone_without_birth_time, "before")
    assert sandbox.get_stored_calls() == {"before"}
    change_device_number(monkeypatch)
    sandbox.append_call(clone_without_birth_time, "after")
    assert sandbox.get_stored_calls() == {"before"}


def test_copy_is_detected_without_birth_time(sandbox, clone_without_birth_time):
    sandbox.append_call(clone_without_birth_time, "original")
    sandbox.append_call(copy_clone(clone_without_birth_time, sandbox.root / "copy"), "copy")
    assert sandbox.get_stored_calls() == {"original"}


def test_move_is_detected_without_birth_time(sandbox, clone_without_birth_time):
    moved = clone_without_birth_time.rename(sandbox.root / "moved")
    assert get_unmeasured_cause(sandbox, moved) == "moved"


def test_reused_inode_is_not_move_without_birth_time(sandbox, monkeypatch):
    monkeypatch.setattr(identity.FileIdentity, "file_id", "reused inode")
    monkeypatch.setattr(identity, "read_birth_ns", lambda path, stat: None)
    sandbox.run_cli("on", cwd=sandbox.create_repository("first"))
    assert get_unmeasured_cause(sandbox, sandbox.create_repository("second")) == "never"
