"""Calls follow their commit when it is rewritten."""

import os

import pytest

from tests.git.test_repository_formats import get_git_version
from tests.support.clones import add_worktree
from tests.support.commits import Project


def run_failing_git(run_command, *args):
    with pytest.raises(AssertionError, match=r"(?i)could not apply"):
        run_command(*args)


def test_amend_takes_the_old_and_the_new_calls(project):
    project.commit_call("first")
    project.commit_call("second", "--amend", "-m", "reworded")
    amended = project.commit_call("third", "--amend", "--no-edit")
    assert project.get_calls_by_commit() == {amended: {"first", "second", "third"}}


@pytest.mark.parametrize(
    "command",
    ["rebase main", "rebase --apply main", "rebase -r main", "pull --rebase . main"],
)
@pytest.mark.parametrize("is_detached", [False, True])
def test_calls_follow_a_rebase(feature, command, is_detached):
    feature.commit_call("first")
    feature.commit_call("second")
    feature.append_call("pending")
    if is_detached:
        feature.run_git("switch", "--detach")
    feature.run_git(*command.split())
    assert feature.get_calls_by_commit() == {
        feature.get_hash("HEAD~"): {"first"},
        feature.get_hash(): {"second"},
        None: {"pending"},
    }


def test_rebase_of_a_detached_head_ends_at_its_last_step(feature):
    feature.commit_call("first")
    feature.run_git("switch", "--detach")
    feature.run_git("rebase", "main")
    feature.create_commit("squashed")
    feature.run_git("reset", "--soft", "main")
    feature.run_git("commit", "-m", "all")
    squashed = feature.get_hash()
    feature.run_git("switch", "main")
    feature.run_git("pull", "--ff-only", ".", squashed)
    assert feature.get_calls_by_commit() == {squashed: {"first"}}


def test_calls_follow_a_rebase_from_another_branch_that_is_then_deleted(feature):
    feature.commit_call("work")
    feature.run_git("switch", "main")
    feature.run_git("rebase", "main", "feat")
    feature.run_git("switch", "main")
    feature.run_git("merge", "feat")
    feature.run_git("branch", "-d", "feat")
    assert feature.get_calls_by_commit() == {feature.get_hash(): {"work"}}


@pytest.mark.parametrize("base", ["main", "HEAD~5"])
def test_interactive_rebase_reorders_rewords_folds_and_drops(feature, base):
    a, b, c, dropped, e = map(feature.commit_call, "abcde")
    feature.sandbox.monkeypatch.setenv("GIT_EDITOR", "echo replaced >")
    feature.run_interactive_rebase(base, [f"pick {a}", f"fixup {e}", f"reword {c}", f"squash {b}"])
    assert feature.get_calls_by_commit() == {
        feature.get_hash("HEAD~"): {"a", "e"},
        feature.get_hash(): {"b", "c"},
        dropped: {"d"},
    }


@pytest.mark.parametrize("is_worktree_removed", [False, True])
def test_autosquash_in_a_linked_worktree_after_a_rename(sandbox, project, is_worktree_removed):
    linked = Project(sandbox, add_worktree(sandbox, project.path))
    project.create_commit("upstream")
    first, second = linked.commit_call("first"), linked.commit_call("second")
    linked.commit_call("fixup", "--fixup", first)
    linked.commit_call("squash", "--squash", second)
    sandbox.run_cli("ingest")
    linked.run_git("branch", "-m", "feat")
    linked.run_git("rebase", "-i", "--autosquash", "main")
    if is_worktree_removed:
        project.run_git("worktree", "remove", linked.path)
    assert project.get_calls_by_commit("--commits", "main..feat") == {
        project.get_hash("feat~"): {"first", "fixup"},
        project.get_hash("feat"): {"second", "squash"},
    }


@pytest.mark.parametrize("resolution", ["rebase --continue", "commit --no-edit", "rebase --abort"])
def test_calls_follow_only_a_finished_rebase_with_a_conflict(feature, resolution):
    first = feature.commit_call("first")
    feature.stage_file("upstream", "ours")
    second = feature.commit_call("second")
    run_failing_git(feature.run_git, "rebase", "main")
    expected = {first: {"first"}, second: {"second"}}
    assert feature.get_calls_by_commit() == expected
    feature.stage_file("upstream", "both")
    feature.run_git(*resolution.split())
    if resolution.startswith("commit"):
        feature.run_git("rebase", "--continue")
    if "abort" not in resolution:
        expected = {feature.get_hash("HEAD~"): {"first"}, feature.get_hash(): {"second"}}
    assert feature.get_calls_by_commit() == expected


def test_fixup_with_a_conflict_is_followed(feature):
    first, dropped = feature.commit_call("first"), feature.commit_call("dropped")
    feature.stage_file("upstream", "ours")
    fixup = feature.commit_call("fixup")
    run_failing_git(feature.run_interactive_rebase, "main", [f"pick {first}", f"fixup {fixup}"])
    feature.stage_file("upstream", "both")
    feature.run_git("rebase", "--continue")
    expected = {feature.get_hash(): {"first", "fixup"}, dropped: {"dropped"}}
    assert feature.get_calls_by_commit() == expected


def test_amend_at_an_edit_stop_takes_new_calls(feature):
    first, second = feature.commit_call("first"), feature.commit_call("second")
    feature.run_interactive_rebase("main", [f"edit {first}", f"pick {second}"])
    feature.commit_call("edit", "--amend", "-m", "edited")
    feature.run_git("rebase", "--continue")
    expected = {feature.get_hash("HEAD~"): {"first", "edit"}, feature.get_hash(): {"second"}}
    assert feature.get_calls_by_commit() == expected


@pytest.mark.parametrize("ingests_early", [True, False])
def test_calls_return_when_a_reset_undoes_a_rebase(feature, ingests_early):
    first, second = feature.commit_call("first"), feature.commit_call("second")
    feature.run_git("rebase", "main")
    if ingests_early:
        feature.sandbox.run_cli("ingest")
    feature.run_git("reset", "--hard", "ORIG_HEAD")
    assert feature.get_calls_by_commit() == {first: {"first"}, second: {"second"}}


def test_soft_reset_squashes_and_hard_reset_drops(feature):
    for name in ("first", "second"):
        feature.commit_call(name)
    feature.run_git("reset", "--soft", "HEAD~2")
    feature.run_git("commit", "-m", "squashed")
    squashed, dropped = feature.get_hash(), feature.commit_call("dropped")
    feature.run_git("reset", "--hard", "HEAD~")
    last = feature.commit_call("last")
    expected = {squashed: {"first", "second"}, dropped: {"dropped"}, last: {"last"}}
    assert feature.get_calls_by_commit() == expected


@pytest.mark.parametrize("init_option", ["--object-format=sha256", "--ref-format=reftable"])
def test_rewrites_are_followed_in_format(sandbox, init_option):
    if "reftable" in init_option and get_git_version() < (2, 45):
        pytest.skip("reftable needs git 2.45")
    os.chdir(path := sandbox.create_repository("acme", init_option))
    sandbox.run_cli("on", "--no-hooks")
    project, linked = Project(sandbox, path), Project(sandbox, add_worktree(sandbox, path))
    upstream, first = project.commit_call("upstream"), linked.commit_call("first")
    assert project.get_calls_by_commit() == {upstream: {"upstream"}, first: {"first"}}
    second = linked.commit_call("second")
    linked.run_git("branch", "-m", "feat")
    linked.run_interactive_rebase("main", [f"pick {second}", f"fixup {first}"])
    expected = {upstream: {"upstream"}, linked.get_hash(): {"first", "second"}}
    assert project.get_calls_by_commit() == expected
