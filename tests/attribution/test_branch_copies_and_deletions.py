"""A binding passes neither to a copy of its branch nor to a new branch of the same name."""

import pytest

from tests.support.transcripts import parse_timestamp


@pytest.mark.parametrize("is_deletion_ingested", [False, True])
def test_recreated_branch_starts_without_task(sandbox, append_branch_call, is_deletion_ingested):
    sandbox.run_git("branch", "feat")
    sandbox.run_cli("task", "old", "--branch", "feat")
    append_branch_call("deleted", "feat")
    sandbox.run_git("branch", "-D", "feat")
    if is_deletion_ingested:
        sandbox.run_cli("ingest")
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("recreated", "feat")
    assert sandbox.get_calls_by("task") == {"old": {"deleted"}, None: {"recreated"}}
    sandbox.run_cli("task", "new")
    assert sandbox.get_calls_by("task") == {"old": {"deleted"}, "new": {"recreated"}}


@pytest.mark.parametrize(
    ("is_ingested", "expected"),
    [
        (True, {"old": {"first", "last"}, None: {"other_branch", "recreated"}}),
        (False, {None: {"first", "last", "other_branch", "recreated"}}),
    ],
)
def test_branch_recreated_within_one_second_keeps_task_for_ingested_calls_only(
    sandbox, repository, is_ingested, expected
):
    sandbox.freeze_clock()
    sandbox.run_git("branch", "feat")
    sandbox.run_cli("task", "old", "--branch", "feat")
    sandbox.append_call(repository, "first", branch="feat")
    last_ms = parse_timestamp(sandbox.append_call(repository, "last", branch="feat")["timestamp"])
    sandbox.append_call(repository, "other_branch", branch="another", time_ms=last_ms + 60_000)
    if is_ingested:
        sandbox.run_cli("ingest")
    sandbox.run_git("branch", "-D", "feat")
    sandbox.run_git("branch", "feat")
    sandbox.advance_clock()
    sandbox.append_call(repository, "recreated", branch="feat", time_ms=last_ms + 1)
    assert sandbox.get_calls_by("task") == expected


def test_binding_ends_when_ref_is_deleted_and_config_keys_remain(sandbox, append_branch_call):
    sandbox.run_git("branch", "a")
    sandbox.run_cli("task", "login", "--branch", "a")
    append_branch_call("before", "a")
    sandbox.run_git("update-ref", "-d", "refs/heads/a")
    sandbox.run_cli("task", "other")
    append_branch_call("after", "a")
    assert sandbox.get_calls_by("task") == {"login": {"before"}, None: {"after"}}


def test_copied_branch_starts_without_task(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "a")
    sandbox.run_cli("task", "login")
    append_branch_call("before_copy", "a")
    sandbox.run_git("branch", "-c", "b")
    sandbox.run_git("switch", "b")
    append_branch_call("on_copy", "b")
    append_branch_call("after_copy", "a")
    sandbox.run_git("branch", "-D", "a")
    original_calls = {"before_copy", "after_copy"}
    assert sandbox.get_calls_by("task") == {"login": original_calls, None: {"on_copy"}}
    assert "login" not in sandbox.run_git("config", "--list")
    sandbox.run_cli("task", "copy")
    assert sandbox.get_calls_by("task") == {"login": original_calls, "copy": {"on_copy"}}


def test_copy_and_reused_name_get_no_task_without_reflogs(sandbox, append_branch_call):
    sandbox.run_git("config", "core.logAllRefUpdates", "false")
    sandbox.run_git("branch", "a")
    sandbox.run_cli("task", "login", "--branch", "a")
    sandbox.run_git("branch", "-c", "a", "copy")
    append_branch_call("on_copy", "copy")
    assert sandbox.get_calls_by("task") == {None: {"on_copy"}}
    sandbox.run_git("branch", "-m", "a", "b")
    sandbox.run_git("branch", "a")
    sandbox.run_cli("ingest")
    append_branch_call("reused_name", "a")
    append_branch_call("renamed", "b")
    assert sandbox.get_calls_by("task") == {None: {"on_copy", "reused_name"}, "login": {"renamed"}}
