"""`task` on a detached HEAD."""

import pytest

from tests.support.clones import add_worktree
from tests.support.hooks import HookClient
from tests.support.transcripts import SESSION_2


@pytest.fixture
def detached_task(sandbox, append_branch_call):
    sandbox.run_git("switch", "--detach")
    append_branch_call("before", "HEAD")
    sandbox.run_cli("task", "build")
    append_branch_call("bound", "HEAD")


@pytest.mark.parametrize("is_ingested_between", [False, True])
def test_binding_lasts_until_branch_is_checked_out(
    sandbox, detached_task, append_branch_call, is_ingested_between
):
    sandbox.run_git("commit", "--allow-empty", "-m", "one")
    sandbox.run_git("checkout", "HEAD~1")
    append_branch_call("other_commit", "HEAD")
    sandbox.run_git("switch", "main")
    append_branch_call("on_main", "main")
    if is_ingested_between:
        sandbox.run_cli("ingest")
    sandbox.run_git("switch", "--detach")
    append_branch_call("detached_again", "HEAD")
    expected = {"build": {"bound", "other_commit"}, None: {"before", "on_main", "detached_again"}}
    assert sandbox.get_calls_by("task") == expected
    assert sandbox.get_calls_by("task", "--task", "build") == {"build": expected["build"]}


def test_status_and_list_show_binding(sandbox, detached_task):
    assert sandbox.run_json("status")["task"] == "build"
    assert sandbox.run_cli("task", "list").endswith('"build": detached HEAD\n')


def test_binding_is_limited_to_its_worktree(sandbox, repository, detached_task):
    worktree = add_worktree(sandbox, repository)
    sandbox.run_git("switch", "--detach", cwd=worktree)
    sandbox.advance_clock()
    sandbox.append_call(worktree, "undeclared", branch="HEAD", session=SESSION_2)
    sandbox.run_cli("task", "review", cwd=worktree)
    sandbox.append_call(worktree, "declared", branch="HEAD", session=SESSION_2)
    expected = {"build": {"bound"}, "review": {"declared"}, None: {"before", "undeclared"}}
    assert sandbox.get_calls_by("task") == expected


@pytest.mark.parametrize(
    ("commands", "is_inherited"),
    [
        (["switch -c feat"], True),
        (["commit --allow-empty -m one", "checkout -b feat"], True),
        (["branch feat", "switch main", "switch feat"], True),
        (["switch -c first", "branch -m feat"], True),
        (["switch -c feat main"], False),
        (["switch main", "switch -c feat"], False),
    ],
)
def test_only_branch_created_from_there_inherits(
    sandbox, detached_task, append_branch_call, commands, is_inherited
):
    for command in commands:
        sandbox.run_git(*command.split())
        sandbox.advance_clock()
    append_branch_call("on_feat", "feat")
    assert ("on_feat" in sandbox.get_calls_by("task")["build"]) is is_inherited


def test_inheriting_branch_is_not_asked_for_task(sandbox, repository, detached_task):
    sandbox.run_git("switch", "-c", "feat")
    assert HookClient(sandbox, repository).submit_prompt() is None
    assert sandbox.run_git("config", "branch.feat.meterTask") == "build"


def test_branch_deleted_before_ingest_inherits(sandbox, detached_task, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("on_feat", "feat")
    sandbox.run_git("switch", "main")
    sandbox.run_git("branch", "-D", "feat")
    assert sandbox.get_calls_by("task")["build"] == {"bound", "on_feat"}


def test_checkouts_earlier_in_same_second_do_not_end_binding(sandbox, repository):
    sandbox.freeze_clock()
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_git("switch", "--detach")
    sandbox.run_cli("task", "build")
    sandbox.append_call(repository, "bound", branch="HEAD")
    sandbox.advance_clock()
    sandbox.run_git("switch", "feat")
    sandbox.append_call(repository, "on_feat", branch="feat")
    assert sandbox.get_calls_by("task") == {"build": {"bound"}, None: {"on_feat"}}


def test_branch_created_from_another_in_same_second_does_not_inherit(
    sandbox, detached_task, append_branch_call
):
    sandbox.freeze_clock()
    sandbox.run_git("switch", "main")
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("on_feat", "feat")
    assert sandbox.get_calls_by("task")["build"] == {"bound"}
