"""`task` outside a session, which binds a branch."""

import pytest


def test_first_declaration_covers_branch_and_later_one_only_future(sandbox, append_branch_call):
    append_branch_call("previous_branch", "feat")
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("before_first", "feat")
    stdout = sandbox.run_cli("task", "login", "--ticket", "ABC-1")
    assert stdout.startswith('Declared "login" (ABC-1) for branch feat from its start.\n')
    append_branch_call("after_first", "feat")
    stdout = sandbox.run_cli("task", "logout")
    assert stdout.startswith('Declared "logout" for branch feat from now on.\n')
    append_branch_call("after_second", "feat")
    assert sandbox.get_calls_by("task") == {
        None: {"previous_branch"},
        "login": {"before_first", "after_first"},
        "logout": {"after_second"},
    }
    assert sandbox.get_calls_by("ticket") == {
        None: {"previous_branch", "after_second"},
        "ABC-1": {"before_first", "after_first"},
    }
    assert sandbox.get_calls_by("source") == {
        None: {"previous_branch"},
        "branch": {"before_first", "after_first", "after_second"},
    }
    assert sandbox.run_git("config", "branch.feat.meterTask") == "logout"


@pytest.mark.parametrize("branch", ["main", "master", "trunk", "develop", "stable"])
def test_declaration_on_shared_branch_is_not_retroactive(sandbox, append_branch_call, branch):
    sandbox.run_git("switch", "-C", branch)
    sandbox.run_git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    append_branch_call("before", branch)
    assert sandbox.run_cli("task", "fix") == f'Declared "fix" for branch {branch} from now on.\n'
    append_branch_call("after", branch)
    assert sandbox.get_calls_by("task") == {None: {"before"}, "fix": {"after"}}


def test_unattributed_calls_have_reason(sandbox, append_branch_call):
    append_branch_call("undeclared", "main")
    sandbox.run_cli("task", "--none")
    append_branch_call("declared_none", "main")
    sandbox.run_cli("task", "chores")
    append_branch_call("attributed", "main")
    for axis in ("task", "ticket"):
        rows = sandbox.run_json("report", "--by", axis)["rows"]
        assert sandbox.calls.group_names(rows, "reason") == {
            "no-binding": {"undeclared"},
            "declared-none": {"declared_none"},
            None: {"attributed"},
        }
    assert sandbox.get_calls_by("task", "--unattributed") == {None: {"undeclared", "declared_none"}}


def test_after_off_declaration_needs_branch_option(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("before_off", "feat")
    sandbox.run_cli("off")
    assert "not measured" in sandbox.run_cli_expecting_error("task", "login")
    sandbox.run_cli("task", "login", "--branch", "feat")
    assert sandbox.get_calls_by("task") == {"login": {"before_off"}}


def test_unknown_branch_is_rejected(sandbox, append_branch_call):
    append_branch_call("call", "main")
    assert "no branch" in sandbox.run_cli_expecting_error("task", "x", "--branch", "typo")


def test_each_declaration_for_deleted_branch_covers_undeclared_calls(sandbox, append_branch_call):
    append_branch_call("earlier", "deleted")
    stdout = sandbox.run_cli("task", "first", "--branch", "deleted")
    assert stdout.startswith('Declared "first" for the deleted branch deleted.\n')
    append_branch_call("later", "deleted")
    assert sandbox.get_calls_by("task") == {"first": {"earlier"}, None: {"later"}}
    sandbox.run_cli("task", "second", "--branch", "deleted")
    sandbox.run_cli("task", "amended", "--branch", "deleted", "--amend")
    assert sandbox.get_calls_by("task") == {"first": {"earlier"}, "amended": {"later"}}


def test_declaration_for_deleted_branch_ends_at_its_last_call(sandbox, repository):
    last_call_ms = sandbox.get_time_ms() + 60_000
    sandbox.append_call(repository, "last", branch="deleted", time_ms=last_call_ms)
    sandbox.run_cli("task", "old", "--branch", "deleted")
    sandbox.append_call(repository, "later", branch="deleted", time_ms=last_call_ms + 1)
    assert sandbox.get_calls_by("task") == {"old": {"last"}, None: {"later"}}
