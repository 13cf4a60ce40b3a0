"""Calls keep their branch when the reflog is incomplete, or HEAD is detached by a bisection."""

import time

import pytest

from tests.support.rollouts import FORK_THREAD_ID, Rollout


def expire_unreachable_entries(sandbox):
    time.sleep(0.1)  # the new reflog file must be later than the first
    sandbox.run_git("reflog", "expire", "--expire-unreachable=all", "--all")


def commit_and_leave(sandbox, branch, *switch_args):
    sandbox.run_git("commit", "--allow-empty", "-m", branch)
    sandbox.run_git("switch", *switch_args)
    sandbox.run_git("branch", "-D", branch)


@pytest.mark.parametrize("is_entry_expired", [False, True])
@pytest.mark.parametrize("next_branch", ["main", "payments"])
def test_initial_branch_wins_in_gap(sandbox, repository, is_entry_expired, next_branch):
    sandbox.run_git("branch", "payments")
    sandbox.run_git("switch", "-c", "first")
    if is_entry_expired:
        sandbox.run_git("commit", "--allow-empty", "-m", "earlier")
        sandbox.run_git("switch", "main")
        sandbox.run_git("reflog", "delete", "HEAD@{2}")
        sandbox.run_git("switch", "first")
    Rollout(sandbox, repository).append_call("call")
    commit_and_leave(sandbox, "first", next_branch)
    expire_unreachable_entries(sandbox)
    assert sandbox.get_calls_by("branch") == {"first": {"call"}}


def test_thread_follows_checkouts_on_both_sides_of_gap(sandbox, repository):
    sandbox.run_git("switch", "-c", "first")
    rollout = Rollout(sandbox, repository)
    rollout.append_call("initial")
    sandbox.run_git("switch", "-c", "login")
    rollout.append_call("in_gap")
    commit_and_leave(sandbox, "login", "-c", "payments", "main")
    sandbox.advance_clock()
    sandbox.run_git("commit", "--allow-empty", "-m", "payments")
    rollout.append_call("after_commit")
    expire_unreachable_entries(sandbox)
    expected = {"first": {"initial"}, "login": {"in_gap"}, "payments": {"after_commit"}}
    assert sandbox.get_calls_by("branch") == expected


def test_thread_that_starts_late_in_gap_keeps_its_branch(sandbox, repository):
    sandbox.run_git("branch", "first")
    sandbox.run_git("switch", "-c", "login")
    commit_and_leave(sandbox, "login", "first")
    Rollout(sandbox, repository, FORK_THREAD_ID).append_call("call")
    expire_unreachable_entries(sandbox)
    assert sandbox.get_calls_by("branch") == {"first": {"call"}}


@pytest.mark.parametrize("names", [["b"], ["b", "c"]])
def test_branch_renamed_and_deleted_before_ingest_keeps_task(sandbox, append_branch_call, names):
    sandbox.run_git("switch", "-c", "a")
    sandbox.run_cli("task", "login")
    append_branch_call("a", "a")
    for name in names:
        sandbox.run_git("branch", "-m", name)
        append_branch_call(name, name)
    commit_and_leave(sandbox, names[-1], "main")
    sandbox.advance_clock()
    sandbox.run_git("switch", "-c", names[-1])
    append_branch_call("recreated", names[-1])
    assert sandbox.get_calls_by("task") == {"login": {"a", *names}, None: {"recreated"}}


@pytest.fixture
def declared_branch(sandbox, repository):
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login")
    for number in range(6):
        sandbox.run_git("commit", "--allow-empty", "-m", number)


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize("step_count", [1, 2])
def test_calls_during_bisection_belong_to_its_branch(
    sandbox, declared_branch, append_branch_call, is_finished, step_count
):
    sandbox.run_git("bisect", "start", "HEAD", "main")
    for _ in range(step_count - 1):
        sandbox.run_git("bisect", "good")
    append_branch_call("call", "HEAD")
    if is_finished:
        sandbox.run_git("bisect", "reset")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}


def test_declaration_during_bisection_binds_its_branch(sandbox, declared_branch):
    sandbox.run_git("bisect", "start", "HEAD", "main")
    assert "for branch feat" in sandbox.run_cli("task", "hunt")


def test_checkout_of_commit_id_is_no_bisection(sandbox, declared_branch, append_branch_call):
    sandbox.run_git("checkout", sandbox.run_git("rev-parse", "HEAD~2"))
    append_branch_call("call", "HEAD")
    sandbox.run_git("switch", "feat")
    assert sandbox.get_calls_by("task") == {None: {"call"}}


def test_detached_declaration_is_no_bisection(sandbox, declared_branch, append_branch_call):
    sandbox.run_git("bisect", "start", "HEAD", "main")
    sandbox.run_git("bisect", "reset")
    sandbox.advance_clock()
    sandbox.run_git("checkout", sandbox.run_git("rev-parse", "HEAD~2"))
    sandbox.run_cli("task", "build")
    append_branch_call("call", "HEAD")
    sandbox.run_git("switch", "feat")
    assert sandbox.get_calls_by("task") == {"build": {"call"}}
