"""`reassign` moves the calls that `report` shows, and nothing else moves them again."""

import pytest

from tests.support.clones import create_second_clone
from tests.support.hints import run_hint
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3, format_timestamp


@pytest.fixture
def login_calls(sandbox, append_branch_call):
    """Append "on_main" without a task, and "on_feat" for "login" with the ticket ABC-31."""
    append_branch_call("on_main", "main")
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login", "--ticket", "ABC-31")
    append_branch_call("on_feat", "feat")


def test_unattributed_calls_are_claimed_but_later_ones_are_not(
    sandbox, login_calls, append_branch_call
):
    stdout = sandbox.run_cli("reassign", "--unattributed", "--branch", "main", "--to", "chores")
    assert stdout == 'Moved 1 call ($0.01) to "chores":\n  1 call ($0.01) from unattributed\n'
    append_branch_call("later", "main")
    expected = {"chores": {"on_main"}, "login": {"on_feat"}, None: {"later"}}
    assert sandbox.get_calls_by("task") == expected
    assert sandbox.get_calls_by("source")["reassigned"] == {"on_main"}


def test_ticket_filter_alone_renames_declaration(sandbox, login_calls, append_branch_call):
    document = sandbox.run_json("reassign", "--ticket", "abc-31", "--to-ticket", "ABC-13")
    assert sandbox.calls.decode_names(document["totals"]) == {"on_feat"}
    assert document["renamed_declarations"] == 1
    append_branch_call("later", "feat")
    assert sandbox.get_calls_by("ticket", "--task", "login") == {"ABC-13": {"on_feat", "later"}}
    assert sandbox.run_git("config", "branch.feat.meterTicket") == "ABC-13"


def test_session_is_split_at_local_time(sandbox, append_branch_call):
    sandbox.run_cli("task", "login")
    append_branch_call("before", "main")
    split_time = format_timestamp(sandbox.get_time_ms())[:19]
    append_branch_call("after", "main")
    append_branch_call("other_session", "main", session=SESSION_2)
    sandbox.run_cli("reassign", "--session", "1111", "--since", split_time, "--to", "payments")
    expected = {"login": {"before", "other_session"}, "payments": {"after"}}
    assert sandbox.get_calls_by("task") == expected


def test_later_declarations_do_not_change_what_was_matched(sandbox, login_calls):
    sandbox.run_cli("reassign", "--branch", "feat", "--to-ticket", "X-1")
    sandbox.run_cli("reassign", "--unattributed", "--to", "chores")
    assert "did not change 1 reassigned call" in sandbox.run_cli("task", "other", "--amend")
    sandbox.run_cli("task", "session task", "--session", SESSION_1)
    assert sandbox.get_calls_by("task") == {"login": {"on_feat"}, "chores": {"on_main"}}


def test_late_call_is_matched_against_attribution_of_that_time(sandbox, repository, login_calls):
    matching = sandbox.build_call(repository, "late", branch="feat", session=SESSION_2)
    other = sandbox.build_call(repository, "late_other", branch="feat", session=SESSION_3)
    sandbox.run_cli("task", "spike", "--session", SESSION_3)
    sandbox.run_cli("reassign", "--task", "login", "--branch", "HEAD", "--to", "moved")
    sandbox.run_cli("task", "renamed", "--amend")
    sandbox.run_cli("task", "login", "--session", SESSION_3, "--amend")
    sandbox.append_record(matching, SESSION_2)
    sandbox.append_record(other, SESSION_3)
    expected = {"moved": {"on_feat", "late"}, "login": {"late_other"}, None: {"on_main"}}
    assert sandbox.get_calls_by("task") == expected


def test_call_dated_in_future_is_moved(sandbox, repository):
    sandbox.append_call(repository, "call", time_ms=sandbox.get_time_ms() + 60_000)
    sandbox.run_cli("reassign", "--branch", "main", "--to", "chores")
    assert sandbox.get_calls_by("task") == {"chores": {"call"}}


def test_task_takes_its_ticket_only_if_it_has_one(sandbox, login_calls):
    assert sandbox.run_json("reassign", "--unattributed", "--to", "login")["ticket"] == "ABC-31"
    sandbox.run_cli("reassign", "--branch", "main", "--to-ticket", "ABC-2")
    stdout = sandbox.run_cli("reassign", "--branch", "main", "--to", "login")
    assert "the task has several (ABC-2, ABC-31)" in stdout
    assert sandbox.get_calls_by("ticket") == {None: {"on_main"}, "ABC-31": {"on_feat"}}


def test_to_none_gives_declared_none(sandbox, login_calls):
    sandbox.run_cli("reassign", "--period", "2d", "--to-none")
    (row,) = sandbox.run_json("report", "--by", "task,source")["rows"]
    assert (row["task"], row["reason"], row["source"]) == (None, "declared-none", "reassigned")


def test_dry_run_changes_nothing(sandbox, login_calls):
    stdout = sandbox.run_cli("reassign", "--task", "login", "--to", "other", "--dry-run")
    assert stdout.startswith('Would move 1 call ($0.01) to "other":\n')
    assert sandbox.get_calls_by("task") == {None: {"on_main"}, "login": {"on_feat"}}
    assert 'declaration of "login"' in sandbox.run_cli("undo")


def test_person_is_resolved_to_clones(sandbox, repository, append_branch_call):
    second = create_second_clone(sandbox, repository)
    sandbox.run_cli("on", "--no-hooks", "--as", "first")
    sandbox.run_cli("on", "--no-hooks", "--as", "second", cwd=second)
    append_branch_call("in_first", "main")
    sandbox.append_call(second, "in_second", session=SESSION_2)
    sandbox.run_cli("reassign", "--person", "second", "--to", "chores")
    sandbox.run_cli("on", "--no-hooks", "--as", "second")
    assert sandbox.get_calls_by("task") == {None: {"in_first"}, "chores": {"in_second"}}


def test_commit_range_is_resolved_once_and_covers_late_calls(
    sandbox, repository, login_calls, append_branch_call
):
    """The session of "on_main" went on to create the branch, so that call is the commit's too."""
    late = sandbox.build_call(repository, "late", branch="feat", session=SESSION_2)
    sandbox.append_call(repository, "other", session=SESSION_3)
    sandbox.run_git("commit", "--allow-empty", "-m", "one")
    append_branch_call("next_commit", "feat")
    sandbox.run_cli("reassign", "--commits", "main..HEAD", "--to", "moved")
    sandbox.run_git("commit", "--allow-empty", "--amend", "-m", "two")
    sandbox.append_record(late, SESSION_2)
    moved = {"moved": {"on_main", "on_feat", "late"}}
    assert sandbox.get_calls_by("task") == moved | {"login": {"next_commit"}, None: {"other"}}
    assert sandbox.get_calls_by("task", "--task", "moved") == moved


def test_forgetting_clone_keeps_reassignment_of_other_and_erases_its_own(sandbox, repository):
    second = create_second_clone(sandbox, repository)
    sandbox.run_cli("on", "--no-hooks", cwd=second)
    sandbox.append_call(repository, "erased", branch="secret-branch")
    sandbox.append_call(second, "kept", session=SESSION_2)
    sandbox.run_cli("reassign", "--unattributed", "--to", "chores")
    sandbox.run_cli("reassign", "--branch", "secret-branch", "--to", "secret-task")
    sandbox.run_cli("forget", "--yes")
    assert sandbox.get_calls_by("task", cwd=second) == {"chores": {"kept"}}
    assert b"secret-" not in sandbox.read_data_directory_bytes()


def test_reassignment_survives_lost_ledger(sandbox, login_calls):
    sandbox.run_cli("reassign", "--unattributed", "--to", "chores")
    sandbox.ledger_path.unlink()
    assert sandbox.get_calls_by("task") == {"chores": {"on_main"}, "login": {"on_feat"}}


def test_no_match_exits_1_with_working_hint(sandbox, login_calls):
    message = sandbox.run_cli_expecting_error("reassign", "--task", "typo", "--to", "x")
    assert "login" in run_hint(sandbox, message)


@pytest.mark.parametrize(
    ("args", "expected_message"),
    [
        (["--to", "x"], "A filter is required"),
        (["--all", "--to", "x"], "A filter is required"),
        (["--unattributed"], "target is missing"),
        (["--unattributed", "--to", "x", "--to-none"], "--to-none takes no"),
        (["--unattributed", "--to", " "], "Invalid --to:"),
        (["--unattributed", "--to-ticket", "a\nb"], "Invalid --to-ticket:"),
        (["--unattributed", "--to", "x", "--to", "y"], "takes one value"),
    ],
)
def test_invalid_arguments_are_usage_errors(sandbox, args, expected_message):
    assert expected_message in sandbox.run_cli_expecting_error("reassign", *args, exit_code=2)


def test_unquoted_name_is_told_to_use_quotes(sandbox, repository):
    error = sandbox.run_cli_expecting_error(
        "reassign", "--unattributed", "--to", "fix", "the", "bug", exit_code=2
    )
    assert 'Unexpected argument "the bug". Put a value with spaces in quotes' in error


def test_hint_for_lost_ticket_names_that_ticket(sandbox, repository):
    sandbox.run_cli("task", "old", "--ticket", "#12")
    sandbox.append_call(repository)
    stdout = sandbox.run_cli("reassign", "--task", "old", "--to", "new", "--dry-run")
    assert "since \"new\" has none; to give one, add '--to-ticket=#12'." in stdout
