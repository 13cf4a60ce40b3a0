"""`undo` reverts one `task` or `reassign` at a time."""

from tests.support.hooks import HookClient
from tests.support.transcripts import SESSION_1, SESSION_2


def test_each_undo_reverts_one_action_and_names_it(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("call", "feat")
    sandbox.run_cli("task", "first")
    sandbox.run_cli("task", "first")  # changes nothing, so there is nothing to revert
    sandbox.run_cli("task", "second", "--amend")
    sandbox.run_cli("reassign", "--task", "second", "--to", "third")
    for description, expected_task in (
        ('reassignment to "third"', "second"),
        ('amendment from "first" to "second"', "first"),
        ('declaration of "first" for branch feat', None),
    ):
        assert sandbox.run_cli("undo").startswith(f"Reverted the {description}, made on")
        assert sandbox.get_calls_by("task") == {expected_task: {"call"}}
        assert sandbox.run_json("status")["task"] == expected_task
    assert "branch.feat" not in sandbox.run_git("config", "--list")
    assert sandbox.run_json("task", "list")["declarations"] == []
    assert "Nothing to undo" in sandbox.run_cli_expecting_error("undo")


def test_renamed_branch_gets_earlier_task_back(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "a")
    sandbox.run_cli("task", "first")
    sandbox.run_cli("task", "second")
    append_branch_call("old_name", "a")
    sandbox.run_git("branch", "-m", "b")
    append_branch_call("new_name", "b")
    assert 'from "second" to "first"' in sandbox.run_cli("undo")
    assert sandbox.get_calls_by("task") == {"first": {"old_name", "new_name"}}
    assert sandbox.run_git("config", "branch.b.meterTask") == "first"
    sandbox.run_cli("undo")
    assert sandbox.get_calls_by("task") == {None: {"old_name", "new_name"}}


def test_carry_gets_earlier_task_back(sandbox, repository):
    client = HookClient(sandbox, repository)
    client.submit_command("/meter task first")
    client.submit_command("/meter task second")
    client.switch_session(SESSION_1, SESSION_2)
    sandbox.append_call(repository, "carried", session=SESSION_2)
    sandbox.run_cli("undo")
    assert sandbox.get_calls_by("task") == {"first": {"carried"}}


def test_undo_is_limited_to_this_repository(sandbox, repository):
    other = sandbox.create_repository("other")
    sandbox.run_cli("on", "--no-hooks", cwd=other)
    sandbox.append_call(repository, "here")
    sandbox.append_call(other, "there", session=SESSION_2)
    sandbox.run_cli("reassign", "--all", "--unattributed", "--to", "chores")
    sandbox.run_cli("undo")
    assert sandbox.get_calls_by("task", "--all") == {None: {"here", "there"}}

    sandbox.run_cli("reassign", "--all", "--unattributed", "--to", "chores")
    sandbox.run_cli("task", "later", cwd=other)
    assert "still applies in 1 other repository" in sandbox.run_cli("undo")
    assert sandbox.get_calls_by("task", "--all") == {None: {"here"}, "chores": {"there"}}
    assert "Nothing to undo" in sandbox.run_cli_expecting_error("undo")
    assert sandbox.run_json("undo", cwd=other)["reverted"]["task"] == "later"
    assert sandbox.run_json("undo", cwd=other)["totals"]["calls"] == 1


def test_undo_changes_nothing_while_config_is_locked(sandbox, repository, append_branch_call):
    sandbox.run_cli("task", "login")
    append_branch_call("call", "main")
    (repository / ".git/config.lock").touch()
    assert "locked" in sandbox.run_cli_expecting_error("undo")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
