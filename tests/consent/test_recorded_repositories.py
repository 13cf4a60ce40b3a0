"""What a client records of a repository: it can rule a clone out, and never grants alone."""

import shutil

import pytest

from gitmeter.consent import path_conflicts
from tests.consent.test_shared_paths import MountPoint
from tests.support.hooks import HookClient
from tests.support.rollouts import FORK_THREAD_ID, THREAD_ID, build_usage
from tests.support.transcripts import (
    SESSION_2,
    SESSION_3,
    append_to_file,
    encode_line,
    format_timestamp,
)


def append_codex_call(sandbox, directory, name, thread_id=THREAD_ID):
    """Append a call of a new thread, which records the repository at `directory` as Codex does."""
    git = {
        "branch": sandbox.run_git("branch", "--show-current", cwd=directory) or None,
        "commit_hash": sandbox.run_git("rev-parse", "HEAD", cwd=directory),
        "repository_url": sandbox.run_git(
            "config", "--default=", "remote.origin.url", cwd=directory
        ),
    }
    lines = [
        ("session_meta", {"id": thread_id, "cwd": str(directory), "git": git}),
        (
            "token_usage_record",
            {
                "response_id": name,
                "usage": build_usage(1, sandbox.calls.register_call(name).output_count),
            },
        ),
    ]
    path = sandbox.codex_directory / f"sessions/2027/01/04/rollout-x-{thread_id}.jsonl"
    sandbox.wait_for_later_birth_time()
    for line_type, payload in lines:
        timestamp = format_timestamp(sandbox.get_time_ms())
        append_to_file(
            path, encode_line({"timestamp": timestamp, "type": line_type, "payload": payload})
        )
    sandbox.wait_for_later_birth_time()


def commit_and_remove_worktree(sandbox, worktree):
    sandbox.run_git("commit", "--allow-empty", "-m", "Work", cwd=worktree)
    sandbox.run_git("worktree", "remove", worktree)


@pytest.fixture(params=["renamed", "mounted"])
def mount_point(sandbox, monkeypatch, request):
    """Return a mount point with the measured repository `first`."""
    monkeypatch.setattr(path_conflicts, "is_mount_root", lambda path: request.param == "mounted")
    mount_point = MountPoint(sandbox)
    mount_point.mount_repository("first")
    sandbox.run_cli("on", cwd=mount_point.path)
    return mount_point


def test_repository_that_no_command_saw_at_the_path_stores_nothing(sandbox, mount_point):
    path = mount_point.path
    append_codex_call(sandbox, path, "codex")
    sandbox.append_call(path, "claude")
    mount_point.mount_repository("second")
    append_codex_call(sandbox, path, "other origin", FORK_THREAD_ID)
    sandbox.run_git("switch", "-c", "private", cwd=path)
    sandbox.append_call(path, "other branch", session=SESSION_2, branch="private")
    mount_point.mount_repository("first")
    assert sandbox.get_stored_calls() == {"codex", "claude"}


def test_changed_origin_and_deleted_branch_rule_out_nothing(sandbox, mount_point):
    path = mount_point.path
    sandbox.run_git("switch", "-c", "login", cwd=path)
    append_codex_call(sandbox, path, "codex")
    sandbox.append_call(path, "claude", branch="login")
    HookClient(sandbox, path).send_event("SessionStart", session=SESSION_3, source="startup")
    sandbox.append_call(path, "with a hook", session=SESSION_3, branch="unknown")
    sandbox.run_git("switch", "main", cwd=path)
    sandbox.run_git("branch", "-D", "login", cwd=path)
    sandbox.run_git("remote", "set-url", "origin", "host.example:renamed", cwd=path)
    mount_point.mount_repository("second")
    mount_point.mount_repository("first")
    assert sandbox.get_stored_calls() == {"codex", "claude", "with a hook"}


def test_later_stay_does_not_hide_the_one_in_which_a_session_resumed(sandbox, mount_point):
    HookClient(sandbox, mount_point.path).send_event("SessionStart", source="startup")
    sandbox.append_call(mount_point.path, "measured")
    mount_point.mount_repository("second")
    sandbox.run_cli("ingest")
    sandbox.append_call(mount_point.path, "resumed")
    for name in ("first", "second", "first"):
        mount_point.mount_repository(name)
        assert sandbox.get_stored_calls() == {"measured"}
    sandbox.append_call(sandbox.home, "makes the file be read again")
    assert sandbox.get_stored_calls() == {"measured"}


@pytest.mark.parametrize("branch", ["feature", "main"])
def test_removed_worktree_does_not_take_the_calls_of_another_origin(sandbox, repository, branch):
    worktree, other = sandbox.root / "worktree", sandbox.create_repository("other", "-b", branch)
    sandbox.run_git("remote", "add", "origin", "host.example:other", cwd=other)
    sandbox.run_git("switch", "-c", "parked")
    sandbox.advance_clock()
    sandbox.run_git("worktree", "add", "-B", branch, worktree)
    append_codex_call(sandbox, worktree, "worktree")
    append_codex_call(sandbox, other, "other", FORK_THREAD_ID)
    commit_and_remove_worktree(sandbox, worktree)
    shutil.rmtree(other)
    assert sandbox.get_calls_by("branch") == {branch: {"worktree"}}


@pytest.mark.parametrize("is_renamed_in_worktree", [False, True])
def test_branch_of_a_removed_worktree_is_renamed(sandbox, repository, is_renamed_in_worktree):
    worktree = sandbox.root / "worktree"
    sandbox.run_git("worktree", "add", "-b", "draft", worktree)
    sandbox.append_call(worktree, "call", branch="draft")
    if is_renamed_in_worktree:
        sandbox.run_git("branch", "-m", "draft", "login", cwd=worktree)
    commit_and_remove_worktree(sandbox, worktree)
    if not is_renamed_in_worktree:
        sandbox.run_git("branch", "-m", "draft", "login")
    assert sandbox.get_stored_calls() == {"call"}


def test_detached_worktree_is_moved(sandbox, repository):
    worktree = sandbox.root / "worktree"
    sandbox.run_git("worktree", "add", "--detach", worktree)
    append_codex_call(sandbox, worktree, "codex")
    sandbox.append_call(worktree, "claude", branch="HEAD")
    sandbox.append_call(sandbox.root / "deleted", "elsewhere", session=SESSION_2, branch="HEAD")
    sandbox.wait_for_later_birth_time()
    sandbox.run_git("worktree", "move", worktree, sandbox.root / "moved")
    sandbox.append_call(
        worktree,
        "after the move",
        session=SESSION_3,
        branch="HEAD",
        time_ms=sandbox.get_time_ms() + 1000,
    )
    assert sandbox.get_stored_calls() == {"codex", "claude"}
