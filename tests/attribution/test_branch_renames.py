"""A binding follows its branch through renames."""

import pytest


@pytest.mark.parametrize("is_declared_before_rename", [True, False])
def test_renamed_branch_keeps_task(
    sandbox, repository, append_branch_call, is_declared_before_rename
):
    sandbox.run_git("switch", "-c", "a")
    if is_declared_before_rename:
        sandbox.run_cli("task", "login")
    append_branch_call("first_name", "a")
    sandbox.run_git("branch", "-m", "b")
    sandbox.append_call(repository, "stale_name", branch="a", time_ms=sandbox.get_time_ms() + 900)
    append_branch_call("second_name", "b")
    sandbox.run_git("branch", "-m", "c")
    append_branch_call("third_name", "c")
    sandbox.run_git("branch", "a")
    append_branch_call("first_name_reused", "a")
    append_branch_call("second_name_reused", "b")
    if not is_declared_before_rename:
        sandbox.run_cli("task", "login")
    assert sandbox.get_calls_by("task") == {
        "login": {"first_name", "stale_name", "second_name", "third_name"},
        None: {"first_name_reused", "second_name_reused"},
    }
    assert sandbox.run_git("config", "branch.c.meterStamp").endswith(" c")


def test_late_declaration_excludes_new_branch_with_previous_name(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "a")
    append_branch_call("renamed_branch", "a")
    sandbox.run_git("branch", "-m", "b")
    sandbox.advance_clock()
    sandbox.run_git("branch", "a")
    sandbox.run_cli("task", "second", "--branch", "a")
    append_branch_call("new_branch", "a")
    sandbox.run_cli("task", "first")
    assert sandbox.get_calls_by("task") == {"first": {"renamed_branch"}, "second": {"new_branch"}}


def test_name_reused_immediately_after_rename_keeps_its_own_task(
    sandbox, repository, append_branch_call
):
    sandbox.run_git("switch", "-c", "a")
    append_branch_call("renamed_branch", "a")
    sandbox.freeze_clock()
    sandbox.run_git("branch", "-m", "b")
    sandbox.run_git("branch", "a")
    sandbox.run_cli("task", "second", "--branch", "a")
    sandbox.append_call(repository, "new_branch", branch="a")
    sandbox.advance_clock()
    sandbox.run_cli("task", "first")
    assert sandbox.get_calls_by("task") == {"first": {"renamed_branch"}, "second": {"new_branch"}}


def test_declaration_excludes_calls_under_previous_shared_name(sandbox, append_branch_call):
    append_branch_call("shared_name", "main")
    sandbox.run_git("branch", "-m", "feat")
    append_branch_call("new_name", "feat")
    sandbox.run_cli("task", "login")
    assert sandbox.get_calls_by("task") == {None: {"shared_name"}, "login": {"new_name"}}


@pytest.mark.parametrize("source_task", ["source task", None])
def test_forced_rename_replaces_task_of_target(sandbox, append_branch_call, source_task):
    sandbox.run_git("branch", "b")
    sandbox.run_cli("task", "target task", "--branch", "b")
    sandbox.run_git("switch", "-c", "a")
    if source_task:
        sandbox.run_cli("task", source_task)
    append_branch_call("source", "a")
    append_branch_call("target", "b")
    sandbox.run_git("branch", "-M", "b")
    append_branch_call("after_rename", "b")
    expected = {source_task: {"source", "after_rename"}, "target task": {"target"}}
    assert sandbox.get_calls_by("task") == expected
    sandbox.run_cli("task", "next")
    assert sandbox.run_git("config", "--get-all", "branch.b.meterTask") == "next"


def test_branches_that_swap_names_keep_their_tasks(sandbox, append_branch_call):
    for branch in ("a", "b"):
        sandbox.run_git("branch", branch)
        sandbox.run_cli("task", f"task {branch}", "--branch", branch)
    append_branch_call("a_before", "a")
    append_branch_call("b_before", "b")
    for old_name, new_name in (("a", "temporary"), ("b", "a"), ("temporary", "b")):
        sandbox.run_git("branch", "-m", old_name, new_name)
    append_branch_call("a_after", "a")
    append_branch_call("b_after", "b")
    expected = {"task a": {"a_before", "b_after"}, "task b": {"b_before", "a_after"}}
    assert sandbox.get_calls_by("task") == expected


def test_rename_is_recorded_once_while_config_is_locked(sandbox, repository, append_branch_call):
    sandbox.run_git("switch", "-c", "a")
    sandbox.run_cli("task", "login")
    sandbox.advance_clock()
    sandbox.run_git("branch", "-m", "b")
    lock_path = repository / ".git/config.lock"
    lock_path.touch()
    append_branch_call("call", "b")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    lock_path.unlink()
    sandbox.run_git("config", "core.x", "y")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    assert len(sandbox.run_json("task")["declarations"][0]["bindings"]) == 2


def test_rename_is_followed_without_reflogs(sandbox, append_branch_call):
    sandbox.run_git("config", "core.logAllRefUpdates", "false")
    sandbox.run_git("branch", "a")
    append_branch_call("before_rename", "a")
    sandbox.run_cli("task", "old", "--branch", "a")
    sandbox.run_git("branch", "-c", "a", "copy")
    sandbox.run_git("branch", "-m", "a", "b")
    sandbox.run_git("branch", "-D", "copy")
    append_branch_call("after_rename", "b")
    sandbox.run_cli("ingest")
    sandbox.run_git("branch", "a")
    append_branch_call("new_branch", "a")
    sandbox.run_cli("task", "new", "--branch", "a")
    expected = {"old": {"before_rename", "after_rename"}, "new": {"new_branch"}}
    assert sandbox.get_calls_by("task") == expected
