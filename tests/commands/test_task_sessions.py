"""`task` inside a session, or with --session."""

import pytest

from tests.support.clones import create_second_clone
from tests.support.transcripts import SESSION_1, SESSION_2

IN_SESSION_1 = {"CLAUDE_CODE_SESSION_ID": SESSION_1}


def test_session_binding_takes_precedence_over_branch_binding(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "branch task")
    append_branch_call("before", "feat")
    stdout = sandbox.run_cli("task", "session task", env=IN_SESSION_1)
    assert stdout == 'Declared "session task" for this session from now on.\n'
    append_branch_call("main_thread", "feat")
    append_branch_call("subagent", "other", isSidechain=True, agentId="a1")
    append_branch_call("other_session", "feat", session=SESSION_2)
    sandbox.run_cli("task", "next", env=IN_SESSION_1)
    append_branch_call("after_next", "feat")
    assert sandbox.get_calls_by("task") == {
        "branch task": {"before", "other_session"},
        "session task": {"main_thread", "subagent"},
        "next": {"after_next"},
    }
    assert sandbox.run_json("status", env=IN_SESSION_1)["task"] == "next"
    assert sandbox.run_json("status")["task"] == "branch task"


@pytest.mark.parametrize(
    "variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID"]
)
def test_session_declaration_also_binds_undeclared_branch(sandbox, append_branch_call, variable):
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("before", "feat")
    stdout = sandbox.run_cli("task", "login", env={variable: SESSION_1})
    assert "for this session from now on, and for branch feat from its start.\n" in stdout
    append_branch_call("after", "feat")
    append_branch_call("other_session", "feat", session=SESSION_2)
    expected = {"branch": {"before", "other_session"}, "session": {"after"}}
    assert sandbox.get_calls_by("source") == expected
    sandbox.run_cli("task", "sign-in", "--amend")  # both bindings refer to one declaration
    assert sandbox.get_calls_by("task") == {"sign-in": {"before", "after", "other_session"}}


def test_session_declaration_does_not_bind_shared_branch(sandbox, append_branch_call):
    sandbox.run_cli("task", "login", env=IN_SESSION_1)
    append_branch_call("own_session", "main")
    append_branch_call("other_session", "main", session=SESSION_2)
    assert sandbox.get_calls_by("task") == {"login": {"own_session"}, None: {"other_session"}}


def test_session_declaration_covers_clones_of_its_repository_only(sandbox, repository):
    paths = {
        "other_repository": sandbox.create_repository("other"),
        "second_clone": create_second_clone(sandbox, repository),
    }
    sandbox.run_cli("task", "login", env=IN_SESSION_1)
    for name, path in paths.items():
        sandbox.run_cli("on", cwd=path)
        sandbox.append_call(path, name)
    expected = {None: {"other_repository"}, "login": {"second_clone"}}
    assert sandbox.get_calls_by("task", "--all") == expected


def test_session_can_declare_on_detached_head(sandbox, append_branch_call):
    sandbox.run_git("switch", "--detach")
    sandbox.run_cli("task", "login", env=IN_SESSION_1)
    append_branch_call("call", "HEAD")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    assert sandbox.get_calls_by("branch") == {None: {"call"}}


def test_branch_option_does_not_bind_current_session(sandbox, append_branch_call):
    sandbox.run_git("branch", "feat")
    append_branch_call("on_feat", "feat")
    append_branch_call("main_before", "main")
    sandbox.run_cli("task", "login", "--branch", "feat", env=IN_SESSION_1)
    append_branch_call("main_after", "main")
    expected = {"login": {"on_feat"}, None: {"main_before", "main_after"}}
    assert sandbox.get_calls_by("task") == expected


def test_session_option_binds_whole_session_by_prefix(sandbox, append_branch_call):
    append_branch_call("selected", "main", session=SESSION_2)
    append_branch_call("other_before", "main")
    stdout = sandbox.run_cli("task", "spike", "--session", "2222")
    assert stdout.startswith('Declared "spike" for the whole of session 22222222.\n')
    append_branch_call("other_after", "main")
    expected = {"spike": {"selected"}, None: {"other_before", "other_after"}}
    assert sandbox.get_calls_by("task") == expected


def test_unknown_session_prefix_is_rejected(sandbox, repository):
    sandbox.append_call(repository)
    assert "No stored session" in sandbox.run_cli_expecting_error("task", "x", "--session", "9")


def test_ambiguous_session_prefix_is_rejected(sandbox, repository):
    for session in (SESSION_2, "2222ffff"):
        sandbox.append_call(repository, session=session)
    sandbox.run_cli("ingest")
    assert "2 sessions" in sandbox.run_cli_expecting_error("task", "x", "--session", "2222")
