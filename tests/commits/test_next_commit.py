"""Which commit takes a new call."""

import pytest

from tests.support.clones import add_worktree, create_second_clone, delete_clone
from tests.support.commits import Project
from tests.support.transcripts import SESSION_1, SESSION_2


def test_call_belongs_to_the_next_commit_on_its_branch(feature):
    feature.append_call("on main", SESSION_2, branch="main")
    first, second = feature.commit_call("first"), feature.commit_call("second")
    feature.append_call("pending")
    expected = {first: {"first"}, second: {"second"}, None: {"on main", "pending"}}
    assert feature.get_calls_by_commit() == expected


def test_call_in_the_second_of_a_commit_belongs_to_it(sandbox, project):
    commit = project.create_commit("work")
    commit_ms = int(project.run_git("log", "-1", "--format=%ct")) * 1000
    project.append_call("same second", time_ms=commit_ms + 999)
    project.append_call("next second", time_ms=commit_ms + 1000)
    assert project.get_calls_by_commit() == {commit: {"same second"}, None: {"next second"}}


def test_merges_cherry_picks_and_reverts_take_no_call(feature):
    feature.append_call("work")
    feature.run_git("cherry-pick", "main")
    feature.run_git("revert", "HEAD")
    feature.run_git("merge", "--no-ff", "--no-commit", "main")
    feature.run_git("commit", "--no-edit")
    assert feature.get_calls_by_commit() == {None: {"work"}}


def test_initial_commit_takes_calls(sandbox):
    project = Project(sandbox, sandbox.create_repository("fresh", commit=False))
    sandbox.run_cli("on", "--no-hooks", cwd=project.path)
    commit = project.commit_call("work")
    assert project.get_calls_by_commit() == {commit: {"work"}}


def test_branch_that_a_session_creates_takes_only_its_earlier_calls(project):
    on_main = project.commit_call("committed")
    project.append_call("plan")
    project.append_call("other session", SESSION_2)
    project.run_git("switch", "-c", "feat")
    on_feat = project.commit_call("build")
    project.run_git("switch", "main")
    later = project.create_commit("later")
    expected = {on_main: {"committed"}, on_feat: {"plan", "build"}, later: {"other session"}}
    assert project.get_calls_by_commit() == expected
    assert project.get_calls_by_commit("--commits", "main..feat") == {on_feat: {"plan", "build"}}
    assert project.get_calls_by_commit("--commits", "feat..main") == {later: {"other session"}}


def test_session_can_create_a_branch_and_commit_in_one_step(project):
    project.append_call("work")
    project.run_git("switch", "-c", "feat")
    commit = project.create_commit("work")
    project.append_call("summary")
    assert project.get_calls_by_commit() == {commit: {"work"}, None: {"summary"}}


def test_existing_branch_takes_no_call_of_another_branch(project):
    project.run_git("branch", "feat")
    project.append_call("on main")
    project.run_git("switch", "feat")
    commit = project.commit_call("on feat")
    assert project.get_calls_by_commit() == {commit: {"on feat"}, None: {"on main"}}


def test_branch_of_another_session_takes_no_earlier_call_of_a_visitor(sandbox, project):
    project.append_call("before")
    linked = Project(sandbox, add_worktree(sandbox, project.path))
    commit = linked.commit_call("linked", session=SESSION_2)
    project.append_call("after")
    linked.append_call("review", SESSION_1)
    expected = {commit: {"linked"}, None: {"before", "after", "review"}}
    assert project.get_calls_by_commit() == expected


@pytest.mark.parametrize("ingests_early", [True, False])
def test_deleted_branch_keeps_its_commits_and_a_new_one_starts_empty(feature, ingests_early):
    old = feature.commit_call("old")
    feature.append_call("abandoned")
    if ingests_early:
        feature.sandbox.run_cli("ingest")
    feature.run_git("switch", "main")
    feature.run_git("merge", "--squash", "feat")
    feature.run_git("commit", "-m", "squashed")
    hashes = []
    for name in ("second", "third"):
        feature.run_git("branch", "-D", "feat")
        feature.run_git("switch", "-c", "feat")
        hashes.append(feature.commit_call(name, session=SESSION_2))
        feature.run_git("switch", "main")
    expected = {old: {"old"}, None: {"abandoned"}, hashes[0]: {"second"}, hashes[1]: {"third"}}
    assert feature.get_calls_by_commit() == expected


@pytest.mark.parametrize("is_deleted", [True, False])
def test_calls_follow_a_renamed_branch(feature, is_deleted):
    feature.append_call("old name")
    feature.run_git("branch", "-m", "renamed")
    commit = feature.commit_call("new name", session=SESSION_2)
    feature.run_git("switch", "-c", "feat", "main")
    if is_deleted:
        feature.run_git("branch", "-D", "renamed")
    reused = feature.commit_call("reused name")
    expected = {commit: {"old name", "new name"}, reused: {"reused name"}}
    assert feature.get_calls_by_commit() == expected


def test_detached_worktrees_have_their_own_commits(sandbox, project):
    linked = Project(sandbox, add_worktree(sandbox, project.path))
    for worktree in (project, linked):
        worktree.run_git("switch", "--detach")
    project.append_call("main worktree", SESSION_2)
    in_linked = linked.commit_call("linked worktree")
    in_main = project.create_commit("main worktree")
    expected = {in_linked: {"linked worktree"}, in_main: {"main worktree"}}
    assert project.get_calls_by_commit() == expected


def test_commit_in_a_removed_worktree_is_found_without_a_new_call(sandbox, project):
    linked = Project(sandbox, add_worktree(sandbox, project.path))
    linked.append_call("work")
    assert project.get_calls_by_commit() == {None: {"work"}}
    commit = linked.create_commit("work")
    project.run_git("worktree", "remove", linked.path)
    assert project.get_calls_by_commit() == {commit: {"work"}}


def test_unusual_git_state_does_not_hide_commits(sandbox, project):
    (project.path / ".git/worktrees/stale").mkdir(parents=True)
    for key, value in [("color.ui", "always"), ("log.date", "relative"), ("log.follow", "true")]:
        project.run_git("config", key, value)
    project.run_git("switch", "-c", "fix/größe@2")
    project.run_git("tag", "fix/größe@2")
    commit = project.commit_call("work", "-m", "rebase (start): checkout\tmain")
    assert project.get_calls_by_commit() == {commit: {"work"}}


def test_commit_takes_no_call_of_another_clone_and_outlives_its_own(sandbox, project):
    second = Project(sandbox, create_second_clone(sandbox, project.path))
    sandbox.run_cli("on", "--no-hooks", cwd=second.path)
    project.append_call("first clone", SESSION_2)
    commit = second.commit_call("second clone")
    sandbox.run_cli("ingest")
    delete_clone(sandbox, second.path)
    assert project.get_calls_by_commit() == {commit: {"second clone"}, None: {"first clone"}}
