"""The branch that a call is stored with."""

import shutil

import pytest

from tests.support.clones import add_submodule, add_worktree
from tests.support.rollouts import Rollout
from tests.support.transcripts import SESSION_2

USER_RECORD_FIELDS = {"type": "user", "message": {"content": "cd"}}


@pytest.mark.parametrize("recorded_branch", ["HEAD", "", None])
def test_reflog_supplies_branch_when_call_records_none(
    sandbox, append_branch_call, recorded_branch
):
    append_branch_call("initial", recorded_branch)
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_git("commit", "--allow-empty", "-m", "one")
    append_branch_call("after_switch", recorded_branch)
    sandbox.run_git("tag", "v1")
    sandbox.run_git("checkout", "v1")
    append_branch_call("detached", recorded_branch)
    sandbox.run_git("switch", "main")
    sandbox.run_git("commit", "--allow-empty", "-m", "two")
    append_branch_call("back_on_main", recorded_branch)
    editor = "sequence.editor=sed -i.old 1s/pick/edit/"
    sandbox.run_git("-c", editor, "rebase", "-i", "main", "feat")
    append_branch_call("during_rebase", recorded_branch)
    if recorded_branch == "HEAD":  # one case reads the reflog while the rebase is in progress
        sandbox.run_cli("ingest")
    sandbox.run_git("rebase", "--continue")
    append_branch_call("after_rebase", recorded_branch)
    assert sandbox.get_calls_by("branch") == {
        "main": {"initial", "back_on_main"},
        "feat": {"after_switch", "during_rebase", "after_rebase"},
        None: {"detached"},
    }


def test_last_checkout_within_one_second_wins(sandbox, repository):
    sandbox.freeze_clock()
    sandbox.run_git("switch", "-c", "zebra")
    sandbox.run_git("switch", "--detach")
    sandbox.run_git("switch", "-c", "ant")
    sandbox.append_call(repository, "call", branch="HEAD")
    assert sandbox.get_calls_by("branch") == {"ant": {"call"}}


def test_branch_recorded_after_visit_to_other_repository_is_not_stored(sandbox, repository):
    other = sandbox.create_repository("other")
    sandbox.append_call(repository, "before_visit", branch="recorded")
    sandbox.append_call(other, branch="secret-name", **USER_RECORD_FIELDS)
    sandbox.append_call(repository, "after_visit", branch="secret-name")
    assert sandbox.get_calls_by("branch") == {"recorded": {"before_visit"}, "main": {"after_visit"}}
    assert b"secret-name" not in sandbox.read_data_directory_bytes()


def test_branch_recorded_after_visit_to_plain_directory_is_stored(sandbox, repository):
    sandbox.append_call(sandbox.home, output=0, session=SESSION_2)
    sandbox.append_call(repository, "after_visit", branch="recorded", session=SESSION_2)
    assert sandbox.get_calls_by("branch") == {"recorded": {"after_visit"}}


def test_removed_worktree_uses_initial_branch_of_thread(sandbox, repository):
    worktree = add_worktree(sandbox, repository)
    sandbox.run_cli("status")  # records the worktree
    Rollout(sandbox, worktree).append_call("call")
    sandbox.run_git("worktree", "remove", worktree)
    assert sandbox.get_calls_by("branch") == {"first": {"call"}}


def test_initial_branch_of_thread_in_submodule_is_not_stored(sandbox, repository):
    submodule = add_submodule(sandbox, repository)
    shutil.rmtree(repository / ".git/logs")
    Rollout(sandbox, submodule).append_call("call")
    assert sandbox.get_calls_by("branch") == {None: {"call"}}
