"""The consent of a clone covers its worktrees."""

import pytest

from tests.support.clones import add_worktree
from tests.support.transcripts import SESSION_2, append_to_file


@pytest.fixture
def bare_worktrees(sandbox):
    """Create two worktrees of a bare repository, and run `on` in the first."""
    bare = sandbox.root / "bare.git"
    sandbox.run_git("clone", "--bare", sandbox.create_repository("source"), bare)
    worktrees = [add_worktree(sandbox, bare, name) for name in ("one", "two")]
    sandbox.run_cli("on", cwd=worktrees[0])
    return worktrees


def test_linked_worktree_is_measured(sandbox, repository):
    worktree = add_worktree(sandbox, repository)
    sandbox.append_call(worktree, "call")
    assert sandbox.run_json("status", cwd=worktree)["measured"]
    assert sandbox.get_stored_calls() == {"call"}


def test_all_worktrees_of_bare_repository_are_measured(sandbox, bare_worktrees):
    for worktree in bare_worktrees:
        sandbox.append_call(worktree, worktree.name)
    assert sandbox.get_stored_calls() == {"one", "two"}


def test_bare_repository_gets_hooks_in_current_worktree_only(bare_worktrees):
    current_worktree, other_worktree = bare_worktrees
    assert (current_worktree / ".claude/settings.local.json").exists()
    assert not (other_worktree / ".claude").exists()


def test_call_in_bare_repository_directory_is_stored(sandbox):
    bare = sandbox.create_repository("bare.git", "--bare", commit=False)
    sandbox.run_cli("on", cwd=bare)
    sandbox.append_call(bare, "call")
    assert sandbox.get_stored_calls() == {"call"}


def test_removed_worktree_is_measured_until_its_path_is_reused(sandbox, repository):
    worktree = add_worktree(sandbox, repository)
    sandbox.run_cli("status")  # records the worktree
    sandbox.append_call(worktree, "root")
    sandbox.append_call(worktree / "src", "subdirectory")
    sandbox.append_call(worktree / "src", "subdirectory_of_unknown_session", session=SESSION_2)
    sandbox.run_git("worktree", "remove", worktree)
    assert sandbox.get_stored_calls() == {"root", "subdirectory"}
    sandbox.wait_for_later_birth_time()
    worktree.mkdir()
    sandbox.append_call(worktree, "plain_directory")
    assert sandbox.get_stored_calls() == {"root", "subdirectory"}


@pytest.mark.parametrize("is_removed", [False, True])
def test_earlier_calls_of_other_clone_at_worktree_path_are_rejected(
    sandbox, repository, is_removed
):
    other = sandbox.create_repository("other")
    worktree = add_worktree(sandbox, other)
    sandbox.append_call(worktree, "other_clone")
    sandbox.run_git("worktree", "remove", worktree, cwd=other)
    sandbox.wait_for_later_birth_time()
    add_worktree(sandbox, repository)
    sandbox.append_call(worktree, "measured_clone")
    if is_removed:
        sandbox.run_cli("task", "x")  # records the worktree without ingesting
        sandbox.run_git("worktree", "remove", worktree)
    assert sandbox.get_stored_calls() == {"measured_clone"}


def test_worktree_starts_at_birth_time_of_its_git_file(sandbox, repository):
    path = sandbox.root / "linked"
    path.mkdir()
    sandbox.wait_for_later_birth_time()
    sandbox.append_call(path, "plain_directory")
    sandbox.wait_for_later_birth_time()
    add_worktree(sandbox, repository, "linked")
    sandbox.append_call(path, "worktree")
    assert sandbox.get_stored_calls() == {"worktree"}


def test_call_in_dangling_worktree_is_rejected(sandbox, repository):
    append_to_file(sandbox.root / "dangling/.git", "gitdir: /nowhere\n")
    sandbox.append_call(sandbox.root / "dangling", "dangling")
    sandbox.append_call(repository, "measured")
    assert sandbox.get_stored_calls() == {"measured"}
