"""Consent belongs to one clone at one path."""

import os
import shutil

from tests.support.clones import copy_clone, delete_clone, get_unmeasured_cause
from tests.support.transcripts import parse_timestamp


def test_git_clone_does_not_inherit_consent(sandbox, repository):
    clone = sandbox.root / "teammate"
    sandbox.run_git("clone", repository, clone)
    sandbox.append_call(clone)
    assert get_unmeasured_cause(sandbox, clone) == "never"
    assert sandbox.get_stored_calls() == set()


def test_copy_inherits_neither_consent_nor_task(sandbox, repository):
    sandbox.run_cli("task", "login")
    copy = copy_clone(repository, sandbox.root / "copy")
    sandbox.append_call(copy, "copy_before_on")
    assert get_unmeasured_cause(sandbox, copy) == "copied"
    sandbox.run_cli("on", cwd=copy)
    sandbox.append_call(copy, "copy_after_on")
    sandbox.append_call(repository, "original")
    assert sandbox.get_calls_by("task") == {None: {"copy_after_on"}, "login": {"original"}}


def test_copy_at_path_of_original_is_not_measured(sandbox, repository):
    sandbox.append_call(repository, "original")
    sandbox.wait_for_later_birth_time()
    copy = copy_clone(repository, sandbox.root / "copy")
    delete_clone(sandbox, repository)
    copy.rename(repository)
    sandbox.append_call(repository, "copy")
    assert sandbox.get_stored_calls() == {"original"}
    assert get_unmeasured_cause(sandbox, repository) == "copied"


def test_older_clone_at_same_path_ends_consent_after_last_stored_call(sandbox):
    older_clone = sandbox.create_repository("older")
    sandbox.wait_for_later_birth_time()
    path = sandbox.create_repository("acme")
    sandbox.run_cli("on", cwd=path)
    record = sandbox.append_call(path, "measured_clone")
    assert sandbox.get_stored_calls() == {"measured_clone"}
    shutil.rmtree(path)
    older_clone.rename(path)
    sandbox.append_call(path, "older_clone")
    assert sandbox.get_stored_calls() == {"measured_clone"}
    sandbox.run_cli("on", cwd=path)
    gaps = sandbox.run_json("report", "--all", cwd=path)["period"]["unmeasured"]
    assert parse_timestamp(gaps[0]["since"]) == parse_timestamp(record["timestamp"]) + 1


def test_moved_clone_needs_on_and_keeps_task_and_person(sandbox, repository):
    sandbox.run_cli("on", "--as", "Zoë")
    sandbox.run_cli("task", "login")
    sandbox.append_call(repository, "before_move")
    moved = repository.rename(sandbox.root / "moved")
    sandbox.append_call(moved, "before_on")
    assert get_unmeasured_cause(sandbox, moved) == "moved"
    sandbox.run_cli("on", cwd=moved)
    sandbox.append_call(moved, "after_on")
    assert sandbox.get_calls_by("task", cwd=moved) == {"login": {"before_move", "after_on"}}
    assert sandbox.get_calls_by("person", cwd=moved) == {"Zoë": {"before_move", "after_on"}}


def test_on_after_move_closes_interval_of_previous_path(sandbox, repository):
    sandbox.append_call(repository, "before_move")
    moved = repository.rename(sandbox.root / "moved")
    sandbox.run_cli("on", cwd=moved)
    sandbox.append_call(moved, "after_on")
    sandbox.run_cli("ingest")
    moved.rename(repository)
    sandbox.append_call(repository, "moved_back")
    assert sandbox.get_stored_calls() == {"before_move", "after_on"}


def test_off_after_move_closes_interval_of_previous_path(sandbox, repository):
    moved = repository.rename(sandbox.root / "moved")
    sandbox.run_cli("off", cwd=moved)
    moved.rename(repository)
    sandbox.append_call(repository)
    assert sandbox.get_stored_calls() == set()


def test_clone_that_returns_to_its_path_is_measured(sandbox, repository):
    moved = repository.rename(sandbox.root / "moved")
    assert sandbox.get_stored_calls() == set()
    moved.rename(repository)
    sandbox.append_call(repository, "after_return")
    assert sandbox.get_stored_calls() == {"after_return"}


def test_clone_that_returns_after_being_replaced_gets_no_call_from_its_absence(sandbox, repository):
    os.chdir(sandbox.root)
    moved = repository.rename(sandbox.root / "moved")
    sandbox.run_cli("ingest")
    sandbox.append_call(repository, "while_missing")
    sandbox.wait_for_later_birth_time()
    sandbox.create_repository("acme")
    sandbox.run_cli("ingest")
    shutil.rmtree(repository)
    moved.rename(repository)
    sandbox.wait_for_later_birth_time()
    sandbox.append_call(repository, "after_return")
    assert sandbox.get_stored_calls() == {"after_return"}
    assert sandbox.run_json("status", cwd=repository)["measured"]
