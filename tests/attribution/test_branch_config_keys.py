"""Synchronisation between branch bindings and the `branch.<name>.meter*` config keys."""

import pytest


def test_manually_set_task_key_declares_nothing(sandbox, append_branch_call):
    sandbox.run_git("config", "branch.main.meterTask", "manual")
    append_branch_call("before", "main")
    assert sandbox.get_calls_by("task") == {None: {"before"}}
    sandbox.run_cli("task", "login")
    append_branch_call("after", "main")
    assert sandbox.get_calls_by("task") == {None: {"before"}, "login": {"after"}}


def test_unsetting_task_key_ends_binding(sandbox, append_branch_call):
    sandbox.run_cli("task", "login")
    append_branch_call("before", "main")
    sandbox.run_git("config", "--unset", "branch.main.meterTask")
    sandbox.run_cli("ingest")
    append_branch_call("after", "main")
    assert sandbox.get_calls_by("task") == {"login": {"before"}, None: {"after"}}


@pytest.mark.parametrize("task_args", [["login", "--ticket", "A-1"], ["login"], ["--none"]])
def test_new_ledger_restores_branch_bindings_from_config(
    sandbox, repository, append_branch_call, task_args
):
    append_branch_call("previous_branch", "feat")
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("bound", "feat")
    sandbox.run_cli("task", *task_args)
    report = sandbox.run_json("report", "--by", "task,ticket")
    row_calls = [sandbox.calls.decode_names(row) for row in report["rows"]]
    assert row_calls == [{"bound"}, {"previous_branch"}]
    config = (repository / ".git/config").read_text()
    sandbox.delete_ledger_and_backup()
    assert sandbox.run_json("report", "--by", "task,ticket")["rows"] == report["rows"]
    assert (repository / ".git/config").read_text() == config


def test_keys_stamped_by_other_clone_are_ignored_and_preserved(sandbox, append_branch_call):
    now_ms = sandbox.get_time_ms()
    sandbox.run_git("branch", "foreign")
    sandbox.run_git("config", "branch.foreign.meterTask", "foreign task")
    sandbox.run_git("config", "branch.foreign.meterStamp", f"abc {now_ms} 0 {now_ms} foreign")
    sandbox.run_cli("task", "login")
    append_branch_call("call", "foreign")
    assert sandbox.get_calls_by("task") == {None: {"call"}}
    assert sandbox.run_git("config", "branch.foreign.meterTask") == "foreign task"


def test_extra_stamps_on_bound_branch_are_removed(sandbox, append_branch_call):
    key = "branch.main.meterStamp"
    sandbox.run_cli("task", "login")
    own_stamp = sandbox.run_git("config", key)
    sandbox.run_git("config", "--add", key, "malformed")
    sandbox.run_git("config", "--add", key, f"abc {sandbox.get_time_ms()} 0 0 main")
    append_branch_call("call", "main")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    assert sandbox.run_git("config", "--get-all", key) == own_stamp


def test_restored_config_does_not_restore_erased_declaration(
    sandbox, repository, append_branch_call
):
    sandbox.run_cli("on", cwd=sandbox.create_repository("other"))
    sandbox.run_cli("task", "login")
    config = (repository / ".git/config").read_bytes()
    sandbox.run_cli("forget", "--yes")
    (repository / ".git/config").write_bytes(config)
    sandbox.run_cli("on")
    append_branch_call("call", "main")
    assert sandbox.get_calls_by("task") == {None: {"call"}}
