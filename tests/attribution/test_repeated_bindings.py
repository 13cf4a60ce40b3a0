"""Declarations that are repeated or shared, and names and keys that are replaced."""

import pytest

from tests.support.hooks import HookClient
from tests.support.transcripts import SESSION_1, SESSION_2


@pytest.mark.parametrize(
    ("options", "environment", "expected_name"),
    [
        (["--session", SESSION_1], {}, f"session {SESSION_1[:8]}"),
        ([], {"CLAUDE_CODE_SESSION_ID": SESSION_1}, "this session"),
    ],
)
def test_repeated_session_declaration_changes_nothing(
    sandbox, repository, options, environment, expected_name
):
    sandbox.run_cli("task", "login", *options, env=environment)
    expected_declarations = sandbox.run_json("task", "list")["declarations"]
    stdout = sandbox.run_cli("task", "login", *options, env=environment)
    assert f"{expected_name}, as before" in stdout
    assert sandbox.run_json("task", "list")["declarations"] == expected_declarations


@pytest.mark.parametrize("delay_seconds", [0, 5])
def test_new_worktree_of_the_same_name_does_not_keep_the_task(sandbox, repository, delay_seconds):
    worktree = sandbox.root / "linked"

    def append_worktree_call(name):
        sandbox.advance_clock()
        sandbox.append_call(worktree, name, branch="HEAD", session=name)
        sandbox.advance_clock()

    sandbox.freeze_clock()
    sandbox.run_git("worktree", "add", "--detach", worktree)
    sandbox.advance_clock(delay_seconds)
    sandbox.run_cli("task", "review", cwd=worktree)
    append_worktree_call("old")
    sandbox.run_cli("ingest")
    sandbox.run_git("worktree", "remove", worktree)
    sandbox.run_git("worktree", "add", "--detach", worktree)
    append_worktree_call("new")
    sandbox.run_git("commit", "--allow-empty", "-m", "later", cwd=worktree)
    assert sandbox.get_calls_by("task") == {"review": {"old"}, None: {"new"}}


def test_terminal_declaration_ends_every_session_of_the_branch(sandbox, repository):
    sandbox.run_git("switch", "-c", "feat")
    for session in (SESSION_1, SESSION_2):
        sandbox.run_cli("task", "mine", env={"CLAUDE_CODE_SESSION_ID": session})
    sandbox.run_cli("task", "new")
    client = HookClient(sandbox, repository)
    for session in (SESSION_1, SESSION_2):
        assert '"new"' in client.submit_prompt(session=session)


def test_replaced_key_leaves_one_stamp_and_the_task(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login")
    sandbox.key_path.unlink()
    sandbox.run_cli("on", "--no-hooks")
    sandbox.run_git("branch", "-m", "renamed")
    append_branch_call("call", "renamed")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    assert (
        len(sandbox.run_git("config", "--get-all", "branch.renamed.meterStamp").splitlines()) == 1
    )


def test_deleted_branch_of_a_detached_head_does_not_bind_a_new_one(sandbox, append_branch_call):
    sandbox.run_git("switch", "--detach")
    sandbox.run_cli("task", "build")
    sandbox.advance_clock()
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("inherited", "feat")
    sandbox.run_git("switch", "main")
    sandbox.run_git("branch", "-D", "feat")
    sandbox.run_cli("ingest")
    sandbox.advance_clock()
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("new", "feat")
    assert sandbox.get_calls_by("task") == {"build": {"inherited"}, None: {"new"}}


def test_pattern_in_an_included_file_is_found_when_the_file_gains_it(sandbox, append_branch_call):
    (path := sandbox.home / "included").touch()
    sandbox.run_git("config", "--global", "include.path", path.name)
    append_branch_call("call", "ABC-1")
    assert sandbox.get_calls_by("ticket") == {None: {"call"}}
    path.write_text("[meter]\nticketPattern = ABC-1\n")
    assert sandbox.get_calls_by("ticket") == {"ABC-1": {"call"}}
