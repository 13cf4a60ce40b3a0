"""`meter.ticketPattern` as a standing declaration."""

import pytest

from tests.support.clones import delete_clone
from tests.support.hooks import HookClient

PATTERN = "[A-Z]+-[0-9]+"
BRANCH = "feat/ABC-12-login"


@pytest.fixture
def matching_call(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", BRANCH)
    append_branch_call("call", BRANCH)
    assert sandbox.get_calls_by("task") == {None: {"call"}}


def test_pattern_gives_ticket_and_task_and_outlasts_clone(
    sandbox, repository, matching_call, append_branch_call
):
    append_branch_call("other", "main")
    sandbox.run_git("config", "meter.ticketPattern", PATTERN)
    assert sandbox.run_json("status")["source"] == "pattern"
    delete_clone(sandbox, repository)
    assert sandbox.get_calls_by("task") == {BRANCH: {"call"}, None: {"other"}}
    assert sandbox.get_calls_by("source", "--ticket", "abc-12") == {"pattern": {"call"}}


@pytest.mark.parametrize("is_included", [False, True])
def test_changes_of_global_pattern_are_followed(sandbox, matching_call, is_included):
    scope = ["--file", sandbox.home / "included"] if is_included else ["--global"]
    sandbox.run_git("config", "--global", "include.path", "included")
    sandbox.run_cli("ingest")
    for pattern, expected_ticket in ((PATTERN, "ABC-12"), ("[0-9]*", "12"), ("", None)):
        sandbox.run_git("config", *scope, "meter.ticketPattern", pattern)
        assert sandbox.get_calls_by("ticket", cwd=sandbox.root) == {expected_ticket: {"call"}}


def test_one_off_pattern_is_not_stored(sandbox, matching_call):
    sandbox.run_git("config", "core.x", "y")
    sandbox.run_cli("ingest", env={"GIT_CONFIG_PARAMETERS": f"'meter.ticketPattern={PATTERN}'"})
    assert sandbox.get_calls_by("task") == {None: {"call"}}


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["login"], ("login", "ABC-12")),
        (["login", "--ticket", "X-1"], ("login", "X-1")),
        (["--amend", "--ticket", "X-1"], (BRANCH, "X-1")),
        (["--none"], (None, None)),
    ],
)
def test_declaration_replaces_pattern_and_takes_its_ticket(sandbox, matching_call, args, expected):
    sandbox.run_git("config", "meter.ticketPattern", PATTERN)
    assert f'1 call ($0.01) from "{BRANCH}" (ABC-12)' in sandbox.run_cli("task", *args)
    (row,) = sandbox.run_json("report", "--by", "task,ticket,source")["rows"]
    assert (row["task"], row["ticket"], row["source"]) == (*expected, "branch")


def test_hook_does_not_ask_and_switches_to_other_ticket(sandbox, repository):
    client = HookClient(sandbox, repository)
    sandbox.run_git("config", "--global", "meter.ticketPattern", PATTERN)
    sandbox.run_git("switch", "-c", BRANCH)
    assert client.submit_prompt() is None
    client.submit_command("/meter task login")
    sandbox.run_git("switch", "-c", "ABC-12-tests")
    assert client.submit_prompt() is None
    sandbox.run_git("switch", "-c", "ABC-13")
    assert "ABC-13" in client.submit_prompt()


def test_moved_call_does_not_follow_pattern(sandbox, matching_call):
    sandbox.run_git("config", "meter.ticketPattern", PATTERN)
    sandbox.run_cli("reassign", "--ticket", "ABC-12", "--to-ticket", "ABC-21")
    sandbox.run_git("config", "--unset", "meter.ticketPattern")
    assert sandbox.get_calls_by("task", "--ticket", "ABC-21") == {BRANCH: {"call"}}


@pytest.mark.parametrize("pattern", ["[A-Z", "*", "[[:digit:]]+", "a{99999999999}"])
def test_invalid_pattern_is_an_error_except_in_hooks(sandbox, repository, matching_call, pattern):
    sandbox.run_git("config", "meter.ticketPattern", pattern)
    for args in (["report"], ["task", "login"]):
        assert f'Invalid meter.ticketPattern "{pattern}"' in sandbox.run_cli_expecting_error(*args)
    assert "has no task" in HookClient(sandbox, repository).submit_prompt()
