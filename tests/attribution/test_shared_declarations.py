"""One declaration in several sessions or clones, and one clone in several data directories."""

import json

import pytest

from tests.support.clones import create_second_clone
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3

IN_SESSION_1 = {"CLAUDE_CODE_SESSION_ID": SESSION_1}
HOUR_SECONDS = 3600


def test_teammate_follows_lead_until_it_declares(sandbox, append_branch_call):
    config_path = sandbox.claude_directory / "teams" / "crew" / "config.json"
    config_path.parent.mkdir(parents=True)
    config_path.write_text(json.dumps({"leadSessionId": SESSION_1}))
    sandbox.run_cli("task", "branch task")
    sandbox.run_cli("task", "lead task", env=IN_SESSION_1)
    append_branch_call("inherited", "main", session=SESSION_2, teamName="crew")
    sandbox.run_cli("task", "own task", env={"CLAUDE_CODE_SESSION_ID": SESSION_2})
    append_branch_call("own", "main", session=SESSION_2, teamName="crew")
    assert sandbox.get_calls_by("task") == {"lead task": {"inherited"}, "own task": {"own"}}
    assert sandbox.get_calls_by("task", "--task", "lead task") == {"lead task": {"inherited"}}


@pytest.fixture(params=["on before task", "on after task"])
def second_clone(sandbox, repository, request):
    """Return a second clone in which SESSION_1 has declared the same task as in the first."""
    second = create_second_clone(sandbox, repository)
    if request.param == "on before task":
        sandbox.run_cli("on", "--no-hooks", cwd=second)
    for path in (repository, second):
        sandbox.run_cli("on", "--no-hooks", cwd=path)
        sandbox.run_git("switch", "-c", "feat", cwd=path)
        sandbox.run_cli("task", "login", env=IN_SESSION_1, cwd=path)
    sandbox.advance_clock()
    sandbox.append_call(repository, "first", branch="feat", session=SESSION_2)
    sandbox.append_call(second, "second", branch="feat", session=SESSION_3)
    return second


def test_two_clones_share_one_declaration(sandbox, second_clone):
    assert sandbox.get_calls_by("task") == {"login": {"first", "second"}}
    (declaration,) = sandbox.run_json("task")["declarations"]
    branch_bindings = [b for b in declaration["bindings"] if b["source"] == "branch"]
    assert [binding["until"] for binding in branch_bindings] == [None, None]
    sandbox.run_cli("task", "sign-in", "--amend")
    assert sandbox.run_git("config", "branch.feat.meterTask", cwd=second_clone) == "sign-in"
    sandbox.delete_ledger_and_backup()
    sandbox.run_cli("ingest", cwd=second_clone)
    assert sandbox.get_calls_by("task") == {"sign-in": {"first", "second"}}
    assert len(sandbox.run_json("task")["declarations"]) == 1


def test_shared_declaration_outlasts_its_first_clone(sandbox, second_clone):
    sandbox.run_cli("forget", "--yes")
    assert sandbox.get_calls_by("task", cwd=second_clone) == {"login": {"second"}}


@pytest.mark.parametrize("is_declared_before_correction", [False, True])
def test_declaration_holds_after_clock_is_corrected(sandbox, is_declared_before_correction):
    path = sandbox.create_repository("acme")
    sandbox.advance_clock(HOUR_SECONDS)
    sandbox.run_cli("on", "--no-hooks", cwd=path)
    if is_declared_before_correction:
        sandbox.run_cli("task", "login", cwd=path)
    sandbox.advance_clock(-HOUR_SECONDS)
    sandbox.run_cli(*(["status"] if is_declared_before_correction else ["task", "login"]), cwd=path)
    sandbox.append_call(path, "call")
    assert sandbox.get_calls_by("task", cwd=path) == {"login": {"call"}}


def test_clock_that_is_briefly_behind_moves_no_call(sandbox, append_branch_call):
    sandbox.advance_clock(2 * HOUR_SECONDS)
    append_branch_call("before", "main")
    sandbox.run_cli("ingest")
    sandbox.run_cli("task", "login")
    sandbox.advance_clock(-HOUR_SECONDS)
    sandbox.run_cli("status")
    sandbox.advance_clock(HOUR_SECONDS)
    append_branch_call("after", "main")
    assert sandbox.get_calls_by("task") == {None: {"before"}, "login": {"after"}}


@pytest.fixture(params=["same path", "other path"])
def run_in_container(sandbox, repository, request):
    """Return a function that runs the CLI with another data directory, which has consent too."""
    mount_path = repository if request.param == "same path" else sandbox.root / "mount"

    def run_cli(*args):
        repository.rename(mount_path)
        try:
            return sandbox.run_cli(*args, env={"GITMETER_HOME": sandbox.root / "container"})
        finally:
            mount_path.rename(repository)

    run_cli("on", "--no-hooks")
    sandbox.run_git("switch", "-c", "feat")
    return run_cli


def test_host_and_container_keep_their_own_bindings(sandbox, repository, run_in_container):
    sandbox.run_cli("task", "host task", "--ticket", "H:1 %20")
    run_in_container("task", "container task")
    sandbox.advance_clock()
    sandbox.run_git("branch", "-m", "renamed")
    for _ in range(2):
        assert sandbox.run_json("status")["task"] == "host task"
        assert json.loads(run_in_container("status", "--json"))["task"] == "container task"
    config = (repository / ".git/config").read_text()
    sandbox.delete_ledger_and_backup()
    assert sandbox.run_json("status")["ticket"] == "H:1 %20"
    run_in_container("status")
    assert (repository / ".git/config").read_text() == config


@pytest.mark.parametrize("args", [["undo"], ["forget", "--yes"]])
def test_container_removes_only_its_own_binding(sandbox, run_in_container, args):
    sandbox.run_cli("task", "host task")
    run_in_container("task", "container task")
    run_in_container(*args)
    assert sandbox.run_json("status")["task"] == "host task"
    assert "container" not in sandbox.run_git("config", "--get-regexp", "^branch")


def test_stamp_replaced_by_older_release_does_not_end_binding(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "host task")
    now_ms = sandbox.get_time_ms()
    sandbox.run_git("config", "branch.feat.meterStamp", f"abc {now_ms} 0 {now_ms} feat")
    sandbox.run_cli("ingest")
    append_branch_call("call", "feat")
    assert sandbox.get_calls_by("task") == {"host task": {"call"}}
