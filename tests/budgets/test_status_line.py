"""The figures and the text of the status line."""

import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from gitmeter.model.budgets import Budget, BudgetUsage, CostScope, ScopeCost
from gitmeter.model.declarations import Binding, BindingSource
from gitmeter.operations import scope_costs, status_line_files
from gitmeter.operations.status_line import StatusLine
from gitmeter.output.status_line import render_status_line
from tests.support.budgets import append_agent_call
from tests.support.transcripts import SESSION_2


def forbid_queries(sandbox):
    sandbox.monkeypatch.setattr(scope_costs, "load_usage_records", None)


def test_line_shows_task_budget_session_and_today(sandbox, repository, status_line, spend_dollars):
    spend_dollars(13.78, session=SESSION_2)
    sandbox.advance_clock(86_400)
    spend_dollars(4.68, "main", session=SESSION_2)
    sandbox.run_cli("budget", "20")
    spend_dollars(0.4)
    append_agent_call(sandbox, repository, 0.02)
    expected = "login (ABC-1) $14.20 of $20 · session $0.42 · today $5.10"
    assert status_line.read_settled_output() == expected
    forbid_queries(sandbox)
    assert status_line.read_output() == expected
    assert status_line.pending_ingests == []


def test_other_budgets_have_fields_of_their_own(sandbox, status_line, spend_dollars):
    spend_dollars(1)
    sandbox.run_cli("task", "signup", "--ticket", "ABC-1")
    spend_dollars(2)
    spend_dollars(1, model="unknown-model")
    sandbox.run_cli("budget", "9", "--ticket", "ABC-1")
    sandbox.run_cli("budget", "5", "--period", "day")
    sandbox.monkeypatch.setenv("COLUMNS", "120")
    assert status_line.read_output() == (
        "signup (ABC-1) $2.00+ · ticket $3.00+ of $9 · session $3.00+ · today $3.00+ of $5"
    )
    sandbox.monkeypatch.setenv("COLUMNS", "50")
    assert status_line.read_output() == "signup (ABC-1) $2.00+ · ticket $3.00+ of $9"


def test_growing_transcript_starts_one_ingest_at_a_time(sandbox, status_line, spend_dollars):
    status_line.read_settled_output()
    with sandbox.monkeypatch.context() as patch:
        patch.setattr(scope_costs, "load_usage_records", None)
        for _ in range(3):
            spend_dollars(1)
            assert "$0.00" in status_line.read_output()
    assert len(status_line.pending_ingests) == 1
    status_line.finish_ingests()
    assert "session $3.00" in status_line.read_output()


def test_killed_ingest_is_replaced_after_its_lease(sandbox, status_line, spend_dollars):
    spend_dollars(1)
    status_line.read_output()
    status_line.pending_ingests.clear()
    for path in (sandbox.data_directory / status_line_files.DIRECTORY_NAME).iterdir():
        os.utime(path, (0, 0))
    assert "session $1.00" in status_line.read_settled_output()


def test_one_session_updates_the_figures_of_another(sandbox, status_line, spend_dollars):
    status_line.read_settled_output(session=SESSION_2)
    spend_dollars(2)
    status_line.read_settled_output()
    forbid_queries(sandbox)
    expected = "login (ABC-1) $2.00 · session $0.00 · today $2.00"
    assert status_line.read_output(session=SESSION_2) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["task", "signup"], "signup $0.00 ·"),
        (["task", "signin", "--amend"], "signin"),
        (["task", "--none"], "no task (declared none) · session $3.00"),
        (["task", "spike", "--session", SESSION_2], "login (ABC-1) $1.00 ·"),
        (["reassign", "--session", SESSION_2, "--to", "spike"], "login (ABC-1) $1.00 ·"),
        (["budget", "7"], "login (ABC-1) $7.00 of $7 ·"),
    ],
)
def test_first_run_after_a_change_is_right(
    sandbox, status_line, spend_dollars, arguments, expected
):
    spend_dollars(4, session=SESSION_2)
    sandbox.run_cli("ingest")
    spend_dollars(1)
    spend_dollars(2, "feat" if arguments[-1] in ("7", "--none") else "main")
    status_line.read_settled_output()
    sandbox.run_cli(*arguments)
    assert status_line.read_output().startswith(expected)


def test_first_run_after_repricing_is_right(sandbox, status_line, spend_dollars):
    spend_dollars(25)
    status_line.read_settled_output()
    sandbox.run_git("config", "--global", "meter-rate.claude-opus-4-8.output", "2")
    sandbox.run_cli("ingest", "--reprice")
    assert status_line.read_output() == "login (ABC-1) $2.00 · session $2.00 · today $2.00"


def test_today_is_zero_after_midnight(sandbox, status_line, spend_dollars):
    spend_dollars(2)
    assert status_line.read_settled_output().endswith("today $2.00")
    sandbox.advance_clock(86_400)
    assert status_line.read_output() == "login (ABC-1) $2.00 · session $2.00 · today $0.00"


def test_branch_without_task_says_how_to_declare(sandbox, status_line, spend_dollars):
    spend_dollars(2)
    status_line.read_settled_output()
    sandbox.run_git("switch", "main")
    assert status_line.read_output() == "no task (/meter task NAME) · session $2.00 · today $2.00"
    assert sandbox.run_cli("statusline") == "no task (git meter task NAME)\n"


def test_command_prints_branch_task_without_payload(sandbox, status_line, spend_dollars):
    spend_dollars(2)
    sandbox.run_cli("budget", "20")
    assert sandbox.run_cli("statusline") == "login (ABC-1) $2.00 of $20\n"
    assert sandbox.run_cli("statusline", cwd=sandbox.root) == ""
    assert sandbox.run_cli("statusline", cwd=sandbox.create_repository("other")) == ""
    assert status_line.pending_ingests == []
    payload = io.BytesIO(status_line.encode_payload().encode())
    sandbox.monkeypatch.setattr("sys.stdin", io.TextIOWrapper(payload))
    assert sandbox.run_cli("statusline").endswith("of $20 · session $2.00 · today $2.00\n")


def test_clone_that_is_off_shows_no_figures(sandbox, status_line):
    status_line.read_settled_output()
    sandbox.run_cli("off")
    assert status_line.read_output().startswith("gitmeter: not measured here")


@pytest.mark.parametrize("payload", ["", "{", "[]", '{"session_id": 1, "cwd": []}', "\0"])
def test_malformed_payload_shows_the_branch_task(status_line, payload):
    assert status_line.read_output(payload) == "login (ABC-1) $0.00"


def test_corrupt_ledger_is_named_and_exits_0(sandbox, status_line):
    sandbox.ledger_path.write_text("not a database" * 100)
    assert status_line.read_output() == "gitmeter: no figures; see `git meter status`"
    assert sandbox.run_cli("statusline") == ""


def test_forget_removes_the_files_of_the_status_line(sandbox, status_line):
    status_line.read_output()
    sandbox.run_cli("forget", "--yes")
    status_line.finish_ingests()
    status_line.read_output()
    assert list(sandbox.data_directory.iterdir()) == []


@given(st.text("ab 漢é\u0301🙂\x1b\n\u202e", min_size=1, max_size=200), st.integers(1, 120))
def test_line_is_printable_and_fits_any_width(task, width):
    binding = Binding(BindingSource.BRANCH, "feat", "", 0, 1, 1, None, 0, task, "ABC-1")
    spent = ScopeCost(14_200_000_000_000, False, 0, 1)
    usage = BudgetUsage(Budget(CostScope("period", "week"), 20 * 10**12, False), spent)
    text = render_status_line(StatusLine(binding, spent, spent, spent, [usage]), True, width)
    assert text.isprintable()
    assert cell_len(text) <= width
    assert width < 9 or "$14.20" in text
