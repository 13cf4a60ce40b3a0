"""Calls whose directory is gone: what stores them, what does not, and when they are read again."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.hooks import HookClient
from tests.support.ledgers import query_ledger
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.rollouts import THREAD_ID, Rollout
from tests.support.transcripts import SESSION_1, SESSION_2, append_to_file, encode_line


def append_codex_call(sandbox, directory, name, branch):
    rollout = Rollout(sandbox, directory)
    rollout.path.write_text(rollout.path.read_text().replace('"first"', f'"{branch}"'))
    rollout.append_call(name)


def commit_directory(sandbox, directory):
    append_to_file(directory / "file", "content\n")
    sandbox.run_git("add", ".", cwd=directory)
    sandbox.run_git("commit", "-m", "Add a file", cwd=directory)


def count_read_sources(sandbox):
    result = sandbox.run_json("ingest", cwd=sandbox.root)
    assert result["postponed"] == 0
    return result["files"]


def append_subagent_call(sandbox, directory, name=None, agent_id="a1", **fields):
    record = sandbox.build_call(directory, name, isSidechain=True, agentId=agent_id, **fields)
    path = sandbox.get_transcript_path().with_suffix("") / f"subagents/agent-{agent_id}.jsonl"
    append_to_file(path, encode_line(record))


@pytest.mark.parametrize("is_branch_deleted", [False, True])
@pytest.mark.parametrize("is_committed_first", [False, True])
def test_directory_that_exists_only_on_a_branch(
    sandbox, repository, is_committed_first, is_branch_deleted
):
    directory = repository / "packages/billing"
    sandbox.run_git("switch", "-c", "billing")
    if is_committed_first:
        commit_directory(sandbox, directory)
    append_codex_call(sandbox, directory, "call", "billing")
    if not is_committed_first:
        commit_directory(sandbox, directory)
    sandbox.run_git("switch", "main")
    if is_branch_deleted:
        sandbox.run_git("branch", "-D", "billing")
    assert not directory.exists()
    assert sandbox.get_calls_by("branch") == {"billing": {"call"}}


@pytest.mark.parametrize("is_ingested_in_between", [False, True])
def test_call_in_a_subdirectory_before_the_clone_is_moved(
    sandbox, repository, is_ingested_in_between
):
    commit_directory(sandbox, repository / "billing")
    sandbox.append_call(repository / "billing", "tracked")
    sandbox.append_call(repository / "vendor/other", "untracked", session=SESSION_2)
    sandbox.wait_for_later_birth_time()
    moved = repository.rename(sandbox.root / "moved")
    if is_ingested_in_between:
        assert sandbox.get_stored_calls() == set()
    sandbox.run_cli("on", "--no-hooks", cwd=moved)
    assert sandbox.get_stored_calls() == {"tracked"}


def test_submodule_that_exists_only_on_a_branch(sandbox, repository):
    library = repository / "lib"
    sandbox.run_git("switch", "-c", "billing")
    sandbox.append_call(library, "in an earlier, separate clone", session=SESSION_2)
    sandbox.advance_clock()
    sandbox.run_git("submodule", "add", sandbox.create_repository("library"), "lib")
    sandbox.run_git("commit", "-m", "Add a submodule")
    append_codex_call(sandbox, library, "call", "main")
    sandbox.run_git("switch", "--recurse-submodules", "main")
    assert not library.exists()
    assert sandbox.get_calls_by("branch") == {"billing": {"call"}}


def test_directory_comes_back_after_off(sandbox, repository):
    sandbox.append_call(repository / "stashed", "before off")
    sandbox.run_cli("off")
    (repository / "stashed").mkdir()
    sandbox.append_call(repository / "stashed", "after off", session=SESSION_2)
    assert sandbox.get_stored_calls() == {"before off"}


def test_untracked_directory_that_comes_back(sandbox, repository):
    sandbox.append_call(repository / "PRIVATE/b", "call", session="PRIVATE", branch="PRIVATE")
    assert sandbox.get_stored_calls() == set()
    assert b"PRIVATE" not in sandbox.read_data_directory_bytes()
    (repository / "PRIVATE/b").mkdir(parents=True)
    assert sandbox.get_stored_calls() == {"call"}
    assert count_read_sources(sandbox) == 0


def test_directory_that_becomes_a_nested_repository(sandbox, repository):
    (directory := repository / "library").mkdir()
    sandbox.wait_for_later_birth_time()
    sandbox.append_call(directory, "before")
    sandbox.wait_for_later_birth_time()
    sandbox.create_repository("acme/library")
    sandbox.append_call(directory, "after")
    assert sandbox.get_stored_calls() == {"before"}


def test_nested_repository_keeps_its_calls_after_its_git_directory_is_deleted(sandbox, repository):
    nested = sandbox.create_repository("acme/library")
    sandbox.append_call(nested, "nested")
    assert sandbox.get_stored_calls() == set()
    shutil.rmtree(nested / ".git")
    sandbox.append_call(nested, "outer")
    path = sandbox.get_transcript_path()
    path.rename(path.with_name("renamed.jsonl"))
    assert sandbox.get_stored_calls() == {"outer"}


@pytest.mark.parametrize("fate", ["commit", "git move", "rename", "delete", "hook", "command"])
def test_worktree_that_leaves_between_two_ingests(sandbox, repository, fate):
    worktree = sandbox.root / "linked"
    sandbox.run_git("worktree", "add", "-b", "feature", worktree)
    if fate == "hook":
        HookClient(sandbox, worktree).submit_prompt()
    append_codex_call(sandbox, worktree, "call", "feature")
    match fate:
        case "commit":
            commit_directory(sandbox, worktree)
        case "git move":
            sandbox.wait_for_later_birth_time()
            sandbox.run_git("worktree", "move", worktree, sandbox.root / "moved")
        case "rename":
            worktree.rename(sandbox.root / "moved")
        case "delete":
            shutil.rmtree(worktree)
        case "command":
            sandbox.run_cli("task", "x", cwd=worktree, env={"CODEX_THREAD_ID": THREAD_ID})
    if worktree.exists():
        sandbox.run_git("worktree", "remove", worktree)
    assert sandbox.get_calls_by("branch") == {"feature": {"call"}}


def test_command_of_the_session_covers_its_earlier_calls_in_that_directory(sandbox, repository):
    (directory := repository / "build").mkdir()
    sandbox.append_call(repository / "other", "other directory")
    sandbox.append_call(directory, "call")
    sandbox.append_call(directory, "other session", session=SESSION_2)
    sandbox.run_cli("task", "x", cwd=directory, env={"CLAUDE_CODE_SESSION_ID": SESSION_1})
    directory.rmdir()
    assert sandbox.get_stored_calls() == {"call"}


def test_clone_that_is_unmounted_at_two_ingests(sandbox):
    repository = sandbox.create_repository("drive/acme")
    (repository / "src").mkdir()
    sandbox.run_cli("on", "--no-hooks", cwd=repository)
    drive, unmounted = sandbox.root / "drive", sandbox.root / "unmounted"
    for name in ("first", "second"):
        sandbox.append_call(repository / "src", name, session=name)
        sandbox.append_call(repository, f"{name} root", session=f"{name}-root")
        drive.rename(unmounted)
        assert count_read_sources(sandbox) >= 2
        assert count_read_sources(sandbox) == 0
        assert sandbox.get_stored_calls() == {"first root"}
        unmounted.rename(drive)
    assert sandbox.get_stored_calls() == {"first", "first root", "second", "second root"}


@pytest.mark.parametrize("path", ["unmeasured", "acme/unmeasured"])
@pytest.mark.parametrize("holder", ["main worktree", "linked worktree", "none", "removed before"])
def test_deleted_clone_of_the_same_origin_stores_nothing(sandbox, repository, path, holder):
    linked, unmeasured = sandbox.root / "linked", sandbox.root / path
    sandbox.advance_clock()
    if holder in ("main worktree", "none"):
        sandbox.run_git("switch", "-c", "feature")
        commit_directory(sandbox, repository / "src")
    else:
        sandbox.run_git("worktree", "add", "-b", "feature", linked)
        commit_directory(sandbox, linked / "src")
    if holder == "none":
        sandbox.run_git("switch", "main")
    elif holder == "removed before":
        sandbox.run_git("worktree", "remove", linked)
        sandbox.advance_clock(3600)
    sandbox.run_git("clone", "-b", "feature", repository, unmeasured)
    append_codex_call(sandbox, unmeasured / "src", "codex", "feature")
    sandbox.append_call(unmeasured, "claude", branch="feature")
    commit_directory(sandbox, unmeasured)
    if holder == "none":
        sandbox.run_git("push", "origin", "feature", cwd=unmeasured)
    shutil.rmtree(unmeasured)
    HookClient(sandbox, repository).send_event("SessionStart", source="resume")
    assert sandbox.get_stored_calls() == set()


def test_removed_worktree_does_not_own_its_path_afterwards(sandbox, repository):
    sandbox.run_git("worktree", "add", linked := sandbox.root / "linked")
    sandbox.run_cli("ingest")
    sandbox.run_git("worktree", "remove", linked)
    sandbox.run_cli("ingest")
    sandbox.append_call(linked, "in a deleted clone")
    assert sandbox.get_stored_calls() == set()


def test_deferred_source_is_not_read_again_for_unrelated_changes(sandbox, repository):
    sandbox.append_call(repository / "gone", "below", session="below")
    sandbox.append_call(sandbox.root / "gone", "outside")
    sandbox.append_call(repository, "judged now")
    assert sandbox.get_stored_calls() == {"judged now"}
    commit_directory(sandbox, repository / "src")
    sandbox.run_git("worktree", "add", sandbox.root / "linked")
    sandbox.run_cli("task", "x", env={"CLAUDE_CODE_SESSION_ID": SESSION_2})
    sandbox.run_cli("on", cwd=sandbox.create_repository("other"))
    assert count_read_sources(sandbox) == 0
    assert sandbox.run_cli_unchecked("report").stderr == ""


def test_overhead_waits_for_a_deferred_call(sandbox, repository):
    sandbox.append_record({"type": "api-request"})
    start_ms = sandbox.get_time_ms()
    append_subagent_call(sandbox, repository / "gone", output=20)
    sandbox.append_call(repository, output=1)
    usage = {"claude-opus-4-8": {"outputTokens": 321}}
    sandbox.append_record({"type": "cost-state", "startTime": start_ms, "modelUsage": usage})
    assert sandbox.get_output_by("agent") == {"main": 1}
    assert query_ledger(sandbox, "SELECT * FROM cumulative_usages") == []
    (repository / "gone").mkdir()
    assert sandbox.get_output_by("agent") == {"main": 1, "subagent": 20, "overhead": 300}


@SANDBOX_SETTINGS
@given(
    directories=st.lists(st.sampled_from(["root", "gone", "outside"]), min_size=3, max_size=5),
    data=st.data(),
)
def test_result_is_independent_of_file_order_and_ingest_times(sandbox, directories, data):
    sandbox = create_example_sandbox(sandbox)
    repository = create_measured_repository(sandbox)
    paths = {"root": repository, "gone": repository / "gone", "outside": sandbox.root / "outside"}
    times_ms = [sandbox.get_time_ms() for _ in directories]
    for index in data.draw(st.permutations(range(len(directories)))):
        file_name = data.draw(st.sampled_from("abc"))
        append_subagent_call(
            sandbox, paths[directories[index]], str(index), file_name, time_ms=times_ms[index]
        )
        if data.draw(st.booleans()):
            sandbox.run_cli("ingest")
    os.chdir(sandbox.root)
    assert sandbox.get_stored_calls() == {
        str(index)
        for index, name in enumerate(directories)
        if name != "outside" and "root" in directories[: index + 1]
    }


@pytest.mark.parametrize("branch", ["feature", "develop"])
def test_commit_of_a_removed_worktree_covers_no_call_after_the_removal(sandbox, repository, branch):
    sandbox.run_git("worktree", "add", "-b", branch, linked := sandbox.root / "linked")
    commit_directory(sandbox, linked)
    sandbox.append_call(linked, "in the worktree", branch=branch)
    sandbox.wait_for_later_birth_time()
    sandbox.run_git("worktree", "remove", linked)
    sandbox.wait_for_later_birth_time()
    sandbox.append_call(sandbox.root / "deleted", "in a clone", branch=branch, session=SESSION_2)
    assert sandbox.get_stored_calls() == ({"in the worktree"} if branch == "feature" else set())


def test_unreadable_clone_blocks_only_its_own_calls(sandbox, repository):
    sandbox.run_cli("on", "--no-hooks", cwd=(other := sandbox.create_repository("other")))
    sandbox.append_call(repository, "blocked")
    sandbox.append_call(other, "readable")
    config = (repository / ".git/config").read_text()
    (repository / ".git/config").write_text("[broken")
    assert sandbox.run_json("ingest", cwd=other)["postponed"] == 1
    assert sandbox.get_stored_calls() == {"readable"}
    (repository / ".git/config").write_text(config)
    assert sandbox.get_stored_calls() == {"blocked", "readable"}
